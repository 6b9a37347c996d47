"""Checks for what providers refuse in any mode. Where the evidence ends, a check is silent."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line
from tooltax.providers.api import Api
from tooltax.providers.subject import Check, Fault, Subject, each_tool, has_type
from tooltax.schema import COMBINATORS, Json, Path, follow, properties, ref_path

if TYPE_CHECKING:
    import jsonschema_rs

OPENAI = frozenset({Api.OPENAI_CHAT, Api.OPENAI_RESPONSES})
PROPERTY_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")

_PLAIN_NAME = re.compile(r"[a-zA-Z0-9_-]+")
_GEMINI_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]*")
_NAME_PATTERNS = dict.fromkeys(Api, _PLAIN_NAME) | {Api.GEMINI: _GEMINI_NAME}
_NAME_LIMITS = dict.fromkeys(Api, 128) | {Api.OPENAI_CHAT: 64}
TOOL_LIMITS = {Api.OPENAI_CHAT: 128, Api.GEMINI: 512}
# These test a value rather than describe it, and no report shows a provider looking inside.
CONDITIONS = ("not", "if", "then", "else", "contains", "dependencies", "dependentSchemas")
# In an escape or a character class, a parenthesis stands for itself.
_LITERAL_PARTS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?", re.DOTALL)
_LOOKAROUND = re.compile(r"\(\?<?[=!]")


def root_combinator(tool: Subject) -> Iterator[Fault]:
    yield from (Fault((key,), key) for key in COMBINATORS if key in tool.schema)
    yield from (Fault((key,), key, OPENAI) for key in ("enum", "not") if key in tool.schema)


def root_type(tool: Subject) -> Iterator[Fault]:
    if tool.schema.get("type") != "object":
        # OpenAI reads an empty schema as "no parameters".
        yield Fault(only=None if tool.schema else frozenset({Api.ANTHROPIC}))


def root_properties(tool: Subject) -> Iterator[Fault]:
    described_elsewhere = any(key in tool.schema for key in ("$ref", *COMBINATORS))
    if has_type(tool.schema, "object") and not ("properties" in tool.schema or described_elsewhere):
        yield Fault()


def patterns(is_refused: Callable[[str], bool]) -> Check:
    """Build a check of every `pattern`, and of every key of `patternProperties`."""

    def check(tool: Subject) -> Iterator[Fault]:
        for path, node in tool.nodes:
            if isinstance(pattern := node.get("pattern"), str) and is_refused(pattern):
                yield Fault((*path, "pattern"), one_line(pattern, 80))
            if isinstance(by_pattern := node.get("patternProperties"), dict):
                for key in filter(is_refused, by_pattern):
                    yield Fault((*path, "patternProperties", key), one_line(key, 80))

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


def array_items(tool: Subject) -> Iterator[Fault]:
    if any(lacks_items(node) for _, node in tool.nodes):
        for path, node in tool.in_use(skipping=CONDITIONS):
            if lacks_items(node) and not any(key in node for key in ("$ref", *COMBINATORS)):
                yield Fault(path)


def property_keys(tool: Subject) -> Iterator[Fault]:
    for key in properties(tool.schema):
        if not PROPERTY_KEY.fullmatch(key):
            yield Fault(("properties", key), one_line(key, 80))


def invalid_schema(tool: Subject) -> Iterator[Fault]:
    return (Fault(path, one_line(why, 160)) for path, why in invalid_parts(tool.schema).items())


def invalid_parts(schema: Json) -> dict[Path, str]:
    """What the 2020-12 metaschema rejects, whichever draft `$schema` names."""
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


def dangling_test(tool: Subject) -> Callable[[Json], bool]:
    """Whether a node's `$ref` certainly leads nowhere."""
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


def dangling_refs(tool: Subject) -> Iterator[Fault]:
    if any("$ref" in node for _, node in tool.nodes):
        dangles = dangling_test(tool)
        for path, node in tool.in_use():
            if dangles(node):
                yield Fault((*path, "$ref"), one_line(node["$ref"], 120))


def name_characters(tool: Subject) -> Iterator[Fault]:
    if apis := [api for api, pattern in _NAME_PATTERNS.items() if not pattern.fullmatch(tool.name)]:
        yield Fault(only=frozenset(apis))


def name_length(tool: Subject) -> Iterator[Fault]:
    if apis := [api for api, limit in _NAME_LIMITS.items() if len(tool.name) > limit]:
        yield Fault(detail=f"{len(tool.name)} characters", only=frozenset(apis))


def duplicate_names(tools: Sequence[Subject]) -> Iterator[tuple[int, Fault]]:
    first: dict[str, int] = {}
    for index, tool in enumerate(tools):
        if first.setdefault(tool.name, index) != index:
            yield index, Fault()


def tool_count(tools: Sequence[Subject]) -> Iterator[tuple[None, Fault]]:
    if apis := [api for api, limit in TOOL_LIMITS.items() if len(tools) > limit]:
        yield None, Fault(detail=f"{len(tools):,} tools", only=frozenset(apis))
