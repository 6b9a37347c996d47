"""One tool of one server, and the operations that it may dispatch to."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tooltax.catalog.canonical import canonical_definition, digest
from tooltax.schema import Json as Json, choices, declarations, dict_at

KEY_SEPARATOR = "__"
MAX_NESTING = 100
MAX_CHARACTERS = 1_000_000

_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":"), default=str
).encode
SELECTOR_NAMES = frozenset(
    {"action", "operation", "op", "command", "cmd", "method", "verb", "mode"}
)


@dataclass(frozen=True)
class Tool:
    """A tool, whose `definition` is in MCP's form, as the server sent it, and never changes."""

    server: str
    definition: Json

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Tool {self.key}>"

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @cached_property
    def key(self) -> str:
        return f"{self.server}{KEY_SEPARATOR}{self.name}"

    @property
    def description(self) -> str:
        return self.definition.get("description") or ""

    @property
    def input_schema(self) -> Json:
        return dict_at(self.definition, "inputSchema")

    @property
    def annotations(self) -> Json:
        return dict_at(self.definition, "annotations")

    @property
    def meta(self) -> Json:
        return dict_at(self.definition, "_meta")

    @property
    def read_only_hint(self) -> bool:
        return self.annotations.get("readOnlyHint") is True

    @property
    def destructive_hint(self) -> bool:
        """By the specification, a tool that writes is destructive unless it says otherwise."""
        return not self.read_only_hint and self.annotations.get("destructiveHint") is not False

    @cached_property
    def text(self) -> str:
        """The definition as compact JSON: far quicker to search or compare than to walk."""
        return _encode(self.definition)

    @cached_property
    def canonical(self) -> Json:
        return canonical_definition(self.definition)

    @cached_property
    def digest(self) -> str:
        """A digest that is equal for definitions that mean the same."""
        return digest(self.canonical)

    def changed(self, **fields: Any) -> "Tool":
        """Return a copy with these fields of its definition replaced."""
        return Tool(self.server, self.definition | fields)

    def with_description_cut(self, limit: int | None) -> "Tool":
        """Return the tool as a client with this limit on descriptions passes it on."""
        if limit is None or len(self.description) <= limit:
            return self
        return self.changed(description=self.description[:limit])


def definition_error(tool: Tool) -> str | None:
    """Say why this is no tool at all. An invalid schema is left for the audit to find."""
    definition: Any = tool.definition
    if not isinstance(definition, dict):
        return "it is not an object"
    if not isinstance(definition.get("name"), str) or not definition["name"]:
        return "it has no name"
    if not isinstance(definition.get("description"), str | None):
        return "its description is not text"
    if not isinstance(definition.get("inputSchema"), dict):
        return "its inputSchema is missing or not an object"
    if _nested_too_deeply(tool):
        return f"it is nested deeper than the limit of {MAX_NESTING} levels"
    if len(tool.text) > MAX_CHARACTERS:
        shown = [definition.get(field) for field in ("name", "description", "inputSchema")]
        if len(_encode(shown)) > MAX_CHARACTERS:
            return f"it is longer than the limit of {MAX_CHARACTERS:,} characters"
    return None


def finite(tool: Tool) -> Tool:
    """Drop NaN and Infinity, which Python writes and which spoil the whole list for a client.

    A tool that has neither is returned as it is.
    """
    if "NaN" not in tool.text and "Infinity" not in tool.text:
        return tool
    cleaned = Tool(tool.server, _finite_part(tool.definition))
    return tool if cleaned.text == tool.text else cleaned


def _finite_part(value: Any) -> Any:
    def kept(item: Any) -> bool:
        return not isinstance(item, float) or math.isfinite(item)

    if isinstance(value, dict):
        return {key: _finite_part(item) for key, item in value.items() if kept(item)}
    return list(map(_finite_part, filter(kept, value))) if isinstance(value, list) else value


def _nested_too_deeply(tool: Tool) -> bool:
    try:
        if tool.text.count("{") + tool.text.count("[") <= MAX_NESTING:
            return False
    except RecursionError:
        return True
    level: list[Any] = [tool.definition]
    for _ in range(MAX_NESTING):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True


class Selector(NamedTuple):
    """A parameter whose value picks what the tool does."""

    parameter: str
    operations: tuple[Any, ...]


def selectors(schema: Json, extra_names: Collection[str] = ()) -> list[Selector]:
    """Return the schema's selectors, the one with the most operations first."""
    names = SELECTOR_NAMES.union(name.lower() for name in extra_names)
    offered: dict[str, dict[str, Any]] = {}
    for name, node in declarations(schema):
        for value in choices(node, schema) if name.lower() in names else ():
            offered.setdefault(name, {})[repr(value)] = value
    found = [Selector(name, tuple(values.values())) for name, values in offered.items()]
    return sorted(found, key=lambda selector: -len(selector.operations))
