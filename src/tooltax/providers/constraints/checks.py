"""Checks for what providers refuse in any mode. Where the evidence ends, a check is silent."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tooltax._util.text import one_line
from tooltax.providers.api import Api
from tooltax.schema import (
    COMBINATORS,
    DEFINITION_KEYWORDS,
    Json,
    Path,
    dict_at,
    follow,
    list_at,
    properties,
    ref_path,
    subschemas,
    walk,
)

if TYPE_CHECKING:
    import jsonschema_rs

OPENAI = frozenset({Api.OPENAI_CHAT, Api.OPENAI_RESPONSES})
PROPERTY_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")

TOOL_LIMITS = {api: api.spec.tool_limit for api in Api if api.spec.tool_limit}
# These test a value rather than describe it, and no report shows a provider looking inside.
CONDITIONS = ("not", "if", "then", "else", "contains", "dependencies", "dependentSchemas")
# In an escape or a character class, a parenthesis stands for itself.
_LITERAL_PARTS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?", re.DOTALL)
_LOOKAROUND = re.compile(r"\(\?<?[=!]")


class CheckedTool:
    """A definition under check. All checks share one walk of its schema."""

    def __init__(self, definition: Json) -> None:
        self.name: str = definition["name"]
        self.schema: Json = definition.get("inputSchema") or {}

    @cached_property
    def nodes(self) -> list[tuple[Path, Json]]:
        return list(walk(self.schema))

    def in_use(self, skipping: tuple[str, ...] = ()) -> list[tuple[Path, Json]]:
        """Return the schemas that the root leads to, also by `$ref`, but not by `skipping`."""
        found: dict[int, tuple[Path, Json]] = {}
        pending: list[tuple[Path, Json]] = [((), self.schema)]
        for path, node in pending:
            if id(node) in found:
                continue
            found[id(node)] = path, node
            for step, child in subschemas(node):
                if step[0] not in DEFINITION_KEYWORDS and step[0] not in skipping:
                    pending.append((path + step, child))
            if isinstance(target := follow(node.get("$ref"), self.schema), dict):
                pending.append((ref_path(node["$ref"]) or (), target))
        return list(found.values())


class ErrorAt(NamedTuple):
    path: Path = ()
    detail: str = ""
    only: frozenset[Api] | None = None
    """Set when fewer APIs refuse this than the constraint binds."""


Check = Callable[[Sequence[CheckedTool]], Iterable[tuple[int | None, ErrorAt]]]
"""A check gives each error with the position of its tool, or with None for the list as a whole."""


def each_tool(check: Callable[[CheckedTool], Iterable[ErrorAt]]) -> Check:
    def over_all(tools: Sequence[CheckedTool]) -> Iterator[tuple[int, ErrorAt]]:
        return ((index, error) for index, tool in enumerate(tools) for error in check(tool))

    return over_all


def has_type(node: Json, kind: str) -> bool:
    return node.get("type") == kind or kind in list_at(node, "type")


def root_combinator(tool: CheckedTool) -> Iterator[ErrorAt]:
    yield from (ErrorAt((key,), key) for key in COMBINATORS if key in tool.schema)
    yield from (ErrorAt((key,), key, OPENAI) for key in ("enum", "not") if key in tool.schema)


def root_type(tool: CheckedTool) -> Iterator[ErrorAt]:
    if tool.schema.get("type") != "object":
        # OpenAI reads an empty schema as "no parameters".
        yield ErrorAt(only=None if tool.schema else frozenset({Api.ANTHROPIC}))


def root_properties(tool: CheckedTool) -> Iterator[ErrorAt]:
    described_elsewhere = any(key in tool.schema for key in ("$ref", *COMBINATORS))
    if has_type(tool.schema, "object") and not ("properties" in tool.schema or described_elsewhere):
        yield ErrorAt()


def patterns(is_refused: Callable[[str], bool]) -> Check:
    """Build a check of every `pattern`, and of every key of `patternProperties`."""

    def check(tool: CheckedTool) -> Iterator[ErrorAt]:
        for path, node in tool.nodes:
            if isinstance(pattern := node.get("pattern"), str) and is_refused(pattern):
                yield ErrorAt((*path, "pattern"), one_line(pattern, 80))
            for key in filter(is_refused, dict_at(node, "patternProperties")):
                yield ErrorAt((*path, "patternProperties", key), one_line(key, 80))

    return each_tool(check)


@lru_cache(maxsize=1024)
def fails_in_python(pattern: str) -> bool:
    """Tell whether Python's `re`, with which OpenAI checks patterns, cannot compile this one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError):
        return True
    return False


def has_lookaround(pattern: str) -> bool:
    return bool(_LOOKAROUND.search(_LITERAL_PARTS.sub("_", pattern)))


def lacks_items(node: Json) -> bool:
    return "items" not in node and has_type(node, "array")


def array_items(tool: CheckedTool) -> Iterator[ErrorAt]:
    if any(lacks_items(node) for _, node in tool.nodes):
        for path, node in tool.in_use(skipping=CONDITIONS):
            if lacks_items(node) and not any(key in node for key in ("$ref", *COMBINATORS)):
                yield ErrorAt(path)


def property_keys(tool: CheckedTool) -> Iterator[ErrorAt]:
    for key in properties(tool.schema):
        if not PROPERTY_KEY.fullmatch(key):
            yield ErrorAt(("properties", key), one_line(key, 80))


def invalid_schema(tool: CheckedTool) -> Iterator[ErrorAt]:
    return (ErrorAt(path, one_line(why, 160)) for path, why in invalid_parts(tool.schema).items())


def invalid_parts(schema: Json) -> dict[Path, str]:
    """Return what the 2020-12 metaschema rejects, whichever draft `$schema` names."""
    try:
        if _metaschema().is_valid(schema):
            return {}
        errors = list(_metaschema().iter_errors(schema))
    except ValueError:  # Half a surrogate pair, which cannot be passed to the validator.
        return {}
    return {tuple(map(str, error.instance_path)): error.message for error in errors}


@cache
def _metaschema() -> "jsonschema_rs.Validator":
    import jsonschema_rs

    reference = {"$ref": "https://json-schema.org/draft/2020-12/schema"}
    return jsonschema_rs.validator_for(reference, offline=True, validate_formats=False)


def dangling_test(tool: CheckedTool) -> Callable[[Json], bool]:
    """Build a test of whether a node's `$ref` certainly leads nowhere."""
    names: list[Any] = [node.get(key) for _, node in tool.nodes for key in ("$id", "id")]
    anchors = [node.get(key) for _, node in tool.nodes for key in ("$anchor", "$dynamicAnchor")]
    known = {f"#{anchor}" for anchor in anchors if isinstance(anchor, str)}
    has_base = any(isinstance(name, str) for name in names)
    # Inside a schema with an `$id` of its own, a pointer starts from that schema.
    rebased = any(isinstance(name, str) for name in names[2:])

    def dangles(node: Json) -> bool:
        if not isinstance(ref := node.get("$ref"), str) or rebased:
            return False
        if ref_path(ref) is None:
            return bool(ref) and ref not in known and not has_base
        return not isinstance(follow(ref, tool.schema), dict | bool)

    return dangles


def dangling_refs(tool: CheckedTool) -> Iterator[ErrorAt]:
    if any("$ref" in node for _, node in tool.nodes):
        dangles = dangling_test(tool)
        for path, node in tool.in_use():
            if dangles(node):
                yield ErrorAt((*path, "$ref"), one_line(node["$ref"], 120))


def name_characters(tool: CheckedTool) -> Iterator[ErrorAt]:
    if apis := [api for api in Api if not api.spec.name_pattern.fullmatch(tool.name)]:
        yield ErrorAt(only=frozenset(apis))


def name_length(tool: CheckedTool) -> Iterator[ErrorAt]:
    if apis := [api for api in Api if len(tool.name) > api.spec.name_limit]:
        yield ErrorAt(detail=f"{len(tool.name)} characters", only=frozenset(apis))


def duplicate_names(tools: Sequence[CheckedTool]) -> Iterator[tuple[int, ErrorAt]]:
    first: dict[str, int] = {}
    for index, tool in enumerate(tools):
        if first.setdefault(tool.name, index) != index:
            yield index, ErrorAt()


def tool_count(tools: Sequence[CheckedTool]) -> Iterator[tuple[None, ErrorAt]]:
    if apis := [api for api, limit in TOOL_LIMITS.items() if len(tools) > limit]:
        yield None, ErrorAt(detail=f"{len(tools):,} tools", only=frozenset(apis))
