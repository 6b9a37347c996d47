"""Brief definitions: a first sentence, and the parameters' names, types and short enums."""

from collections.abc import Callable, Container, Iterable
from typing import Any

from tooltax._util.text import compact_json, first_sentence, one_line
from tooltax.schema import (
    Json,
    RefResolver,
    Trail,
    dict_at,
    flat,
    list_at,
    own_choices,
    properties,
    required,
    union_branches,
)
from tooltax.surface.calls import REQUIRES_USER
from tooltax.surface.prose import Boilerplate, loses_prose, prose_of
from tooltax.surface.whole_definition import CHECKED, DESCRIBE_TOOL, takes_checked

_LEVELS = 2
_LONGEST_SENTENCE = 400
_LONGEST_ENUM = 200
_LEAST_SAVING = 3_000
"""The characters that a server must save, to be worth the turn that a first write then adds."""


def brief_definitions(
    definitions: Iterable[Json],
    *,
    whole: Container[str] = (),
    reads: Callable[[Json], bool] | None = None,
) -> dict[str, Json]:
    """Shorten those tools of one server for which it pays, and return them by name.

    `whole` names the tools to leave alone. `reads` says whether every call to a tool only reads;
    without it, the tool's own hint counts.
    """
    reads = reads or _hints_read_only
    shortened: dict[str, Json] = {}
    names: set[str] = set()
    saving = 0
    definitions = list(definitions)
    boilerplate = Boilerplate(map(_description, definitions))
    for definition in definitions:
        name = definition["name"]
        if name == DESCRIBE_TOOL["name"]:
            return {}
        if name in names:  # Either of the two may answer, so neither is shortened.
            shortened.pop(name, None)
        elif name not in whole and not takes_checked(definition) and not _asks_user(definition):
            short = brief_definition(definition, boilerplate, may_write=not reads(definition))
            saved = _size(definition) - _size(short)
            if saved > 0 and loses_prose(prose_of(definition), short.get("description", "")):
                shortened[name] = short
                saving += saved
        names.add(name)
    return shortened if saving >= _LEAST_SAVING else {}


def brief_definition(
    definition: Json, boilerplate: Boilerplate | None = None, *, may_write: bool
) -> Json:
    """Return one tool's brief definition. That of a tool which may write takes the check code."""
    short = {field: value for field, value in definition.items() if field != "outputSchema"}
    if description := _description(definition):
        description = boilerplate.purpose(description) if boilerplate else description
        short["description"] = one_line(first_sentence(description), _LONGEST_SENTENCE)
    schema = brief_schema(definition["inputSchema"])
    if may_write:
        schema["properties"] |= {CHECKED: {"type": "string"}}
    return short | {"inputSchema": schema}


def brief_schema(schema: Json) -> Json:
    """Return a schema without prose, two levels deep, that accepts all that `schema` accepts."""
    fields = _Shortener(schema).object_keywords(flat(schema), _LEVELS, ())
    return {"type": "object", "properties": {}} | fields


class _Shortener:
    """Only ever leaves out what a value must meet, so the result cannot refuse more."""

    def __init__(self, root: Json) -> None:
        self._resolver = RefResolver(root, max_characters=100_000, max_depth=8)

    def object_keywords(self, node: Json, levels: int, trail: Trail) -> Json:
        short: Json = {}
        named = properties(node)
        if named and levels:
            short["properties"] = {
                name: self._value(child, levels - 1, trail) for name, child in named.items()
            }
            if needed := [name for name in required(node) if name in named]:
                short["required"] = needed
        is_open = node.get("additionalProperties", False) is not False
        if is_open or "patternProperties" in node or (named and not levels):
            # Some clients and strict modes would otherwise let the model write no other key.
            short["additionalProperties"] = True
        return short

    def _value(self, node: Any, levels: int, trail: Trail) -> Json:
        if not isinstance(node, dict):
            return {}
        if isinstance(ref := node.get("$ref"), str):  # Draft-07 ignores what stands beside it.
            short = self._value(self._resolver.target(ref, trail), levels, (*trail, ref))
        else:
            short = self._own_keywords(node, levels, trail)
            for part in list_at(node, "allOf"):
                short = _both(short, self._value(part, levels, trail))
            if "properties" not in short:
                short = _both(short, self._union(node, levels, trail))
        if node.get("nullable") is True and "type" in short:
            short["nullable"] = True
        return short

    def _own_keywords(self, node: Json, levels: int, trail: Trail) -> Json:
        short: Json = {"type": node["type"]} if "type" in node else {}
        values = own_choices(node)
        if values and len(compact_json(values)) <= _LONGEST_ENUM:
            short["enum"] = values
        elif values and all(isinstance(value, str) for value in values):
            short.setdefault("type", "string")
        if "items" in node or "prefixItems" in node:
            items = None if "prefixItems" in node else node["items"]
            short["items"] = self._value(items, levels, trail)
        return short | self.object_keywords(node, levels, trail)

    def _union(self, node: Json, levels: int, trail: Trail) -> Json:
        branches = union_branches(node)
        # zod writes "optional" as a branch that nothing fits.
        shorts = [self._value(part, levels, trail) for part in branches if part != {"not": {}}]
        distinct = list({compact_json(short): short for short in shorts}.values())
        if not distinct or {} in distinct:
            return {}
        return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _both(first: Json, second: Json) -> Json:
    """Join two schemas that a value must both fit. Where they overlap, the first one is kept."""
    both = second | first
    if "properties" in first and "properties" in second:
        both["properties"] = second["properties"] | first["properties"]
        if needed := [*required(first), *required(second)]:
            both["required"] = list(dict.fromkeys(needed))
    return both


def _description(definition: Json) -> str:
    description = definition.get("description")
    return description if isinstance(description, str) else ""


def _hints_read_only(definition: Json) -> bool:
    return dict_at(definition, "annotations").get("readOnlyHint") is True


def _asks_user(definition: Json) -> bool:
    """Tell whether a client asks before each call, also before one that the check sends back."""
    return bool(dict_at(definition, "_meta").get(REQUIRES_USER))


def _size(definition: Json) -> int:
    """Count the characters that a model reads. Few clients show it an output schema."""
    return len(compact_json([definition.get("description"), definition["inputSchema"]]))
