"""Checks that hold only on request: strict modes, and Gemini's older `parameters` field."""

import re
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from tooltax.providers.constraints.checks import (
    CONDITIONS,
    Check,
    CheckedTool,
    ErrorAt,
    each_tool,
    has_type,
    lacks_items,
)
from tooltax.providers.gemini.spec import GEMINI_KEYWORDS
from tooltax.schema import (
    DEFINITION_KEYWORDS,
    Json,
    Path,
    follow,
    list_at,
    properties,
    required,
    subschemas,
)

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems"),
)
_GEMINI_KEY = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}")


def keywords(*refused: str) -> Check:
    def check(tool: CheckedTool) -> Iterator[ErrorAt]:
        for path, node in tool.in_use():
            yield from (ErrorAt((*path, key), key) for key in refused if key in node)

    return each_tool(check)


def anthropic_bounds(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in tool.in_use():
        refused = _BOUNDS if node.get("minItems") in (None, 0, 1) else (*_BOUNDS, "minItems")
        yield from (ErrorAt((*path, key), key) for key in refused if key in node)


def open_objects(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in tool.in_use():
        if has_type(node, "object") and node.get("additionalProperties") is not False:
            yield ErrorAt(path)


def optional_properties(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in tool.in_use():
        yield from (ErrorAt((*path, "properties", key)) for key in _optional(node))


def openai_size(tool: CheckedTool) -> Iterator[ErrorAt]:
    nodes = tool.in_use()
    yield from _over(sum(len(properties(node)) for _, node in nodes), 5000, "properties")
    yield from _over(sum(len(list_at(node, "enum")) for _, node in nodes), 1000, "enum values")
    yield from _over(max(path.count("properties") for path, _ in nodes), 10, "levels")


def anthropic_size(tools: Sequence[CheckedTool]) -> Iterator[tuple[None, ErrorAt]]:
    nodes = [node for tool in tools for _, node in tool.in_use()]
    unions = [child for node in nodes for child in properties(node).values() if _is_union(child)]
    errors = [
        *_over(len(tools), 20, "tools"),
        *_over(sum(len(_optional(node)) for node in nodes), 24, "optional parameters"),
        *_over(len(unions), 16, "parameters with union types"),
    ]
    return ((None, error) for error in errors)


def recursion(tool: CheckedTool) -> Iterator[ErrorAt]:
    nodes = tool.in_use()
    leads_to = {
        id(node): [
            id(follow(node.get("$ref"), tool.schema)),
            *(id(child) for step, child in subschemas(node) if step[0] not in DEFINITION_KEYWORDS),
        ]
        for _, node in nodes
    }
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError as error:
        cycle = set(error.args[1])
        yield from (
            ErrorAt((*at, "$ref")) for at, node in nodes if id(node) in cycle and "$ref" in node
        )


def gemini_subset(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in tool.in_use():
        yield from (ErrorAt((*path, key), key[:80]) for key in node if key not in GEMINI_KEYWORDS)
        if isinstance(node.get("type"), list):
            yield ErrorAt((*path, "type"), "a list of types")
        if lacks_items(node):
            yield ErrorAt(path, "an array without items")
        if not all(isinstance(value, str | None) for value in list_at(node, "enum")):
            yield ErrorAt((*path, "enum"), "a value that is not a string")


def empty_enum_values(tool: CheckedTool) -> Iterator[ErrorAt]:
    return (ErrorAt((*path, "enum")) for path, _ in _described(tool, has_empty_choice))


def undefined_required(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in _described(tool, undefined_names):
        yield ErrorAt((*path, "required"), ", ".join(undefined_names(node)))


def misplaced_object_keywords(tool: CheckedTool) -> Iterator[ErrorAt]:
    for path, node in _described(tool, misplaced_keywords):
        yield from (ErrorAt((*path, key), key) for key in misplaced_keywords(node))


def has_empty_choice(node: Json) -> bool:
    return "enum" in node and "" in list_at(node, "enum")


def undefined_names(node: Json) -> list[str]:
    """List the names in `required` that the node's own `properties` lacks."""
    return [name for name in required(node) if name not in properties(node)]


def misplaced_keywords(node: Json) -> list[str]:
    """List the keywords for objects on a node that does not say that it is one."""
    keys: list[str] = [key for key in ("properties", "required") if key in node]
    return keys if keys and not has_type(node, "object") else []


def _described(tool: CheckedTool, test: Callable[[Json], object]) -> list[tuple[Path, Json]]:
    """Find the schemas that describe a value and pass `test`."""
    if not any(test(node) for _, node in tool.nodes):
        return []
    return [(path, node) for path, node in tool.in_use(skipping=CONDITIONS) if test(node)]


def gemini_keys(tool: CheckedTool) -> Iterator[ErrorAt]:
    for key in properties(tool.schema):
        if not _GEMINI_KEY.fullmatch(key):
            yield ErrorAt(("properties", key))


def _optional(node: Json) -> list[str]:
    needed = set(required(node))
    return [key for key in properties(node) if key not in needed]


def _is_union(node: object) -> bool:
    return isinstance(node, dict) and ("anyOf" in node or len(list_at(node, "type")) > 1)


def _over(amount: int, limit: int, what: str) -> Iterator[ErrorAt]:
    if amount > limit:
        yield ErrorAt(detail=f"{amount:,} {what}, over the limit of {limit:,}")
