"""The schema surgery that recuts share. Native schemas are never changed in place."""

from collections.abc import Iterable, Mapping
from typing import Any

from tooltax.schema.flatten import flattened
from tooltax.schema.traversal import (
    COMBINATORS,
    DEFINITION_KEYWORDS,
    Json,
    choices,
    effective,
    follow,
    properties,
    ref_path,
    required,
    rewrite,
)

SCALARS = ("string", "integer", "number", "boolean")

_MAX_INLINED = 200


def flat(schema: Json) -> Json:
    """One plain object, also where the root is a `$ref` or a union with a branch per operation."""
    if not any(keyword in schema for keyword in ("$ref", *COMBINATORS)):
        return schema
    plain = flattened(schema)
    # An enum at the root already bounds what the branches say of that parameter.
    enums = {name: node for name, node in properties(schema).items() if choices(node, schema)}
    return plain | {"properties": properties(plain) | enums}


def flat_parameters(schema: Json) -> dict[str, Json]:
    return {name: effective(node, schema) for name, node in properties(flat(schema)).items()}


def required_parameters(schema: Json) -> list[str]:
    return list(dict.fromkeys(required(flat(schema))))


def narrowed(node: Json, values: list[Any]) -> Json:
    """The parameter as a plain enum of these values."""
    gone = {*COMBINATORS, "const"} | ({"default"} if node.get("default") not in values else set())
    kind = {"type": "string"} if all(isinstance(value, str) for value in values) else {}
    return {key: value for key, value in node.items() if key not in gone} | kind | {"enum": values}


def edit_parameters(
    schema: Json, changes: Mapping[str, Json | None], needed: Iterable[str] = ()
) -> Json:
    """A flat schema with some parameters replaced, those set to None removed, and more required."""
    top = flat(schema)
    nodes = properties(top) | dict(changes)
    names = dict.fromkeys([*required_parameters(schema), *needed])
    edited = {key: value for key, value in top.items() if key != "required"}
    edited["properties"] = {name: node for name, node in nodes.items() if node is not None}
    if still_required := [name for name in names if nodes.get(name, {}) is not None]:
        edited["required"] = still_required
    # A reference into `properties` may lead to what has just been changed.
    return inlined(edited, schema, keep_definitions=True)


def inlined(node: Json, root: Json, *, keep_definitions: bool = False) -> Json:
    """`node` with references into `root` written out. Recursion ends in a bare type."""
    budget = _MAX_INLINED

    def expand(schema: Json, inside: tuple[Any, ...]) -> Json:
        def change(part: Json) -> Json:
            nonlocal budget
            steps = ref_path(part.get("$ref"))
            if "$ref" not in part or (
                keep_definitions and steps and steps[0] in DEFINITION_KEYWORDS
            ):
                return part
            ref = part.pop("$ref")
            target = follow(ref, root)
            if not isinstance(target, dict):
                return part
            budget -= 1
            if ref in inside or budget < 0 or len(inside) > 8:
                return ({"type": "object"} if target.get("type") == "object" else {}) | part
            own = {key: value for key, value in target.items() if key not in DEFINITION_KEYWORDS}
            return expand(own, (*inside, ref)) | part

        return rewrite(schema, change)

    return expand(node, ())
