"""Reading and editing a tool's parameters as one flat object. No schema is changed in place."""

from collections.abc import Iterable, Mapping
from typing import Any

from tooltax.schema.flatten import flattened
from tooltax.schema.reading import choices, effective
from tooltax.schema.refs import inlined
from tooltax.schema.traversal import COMBINATORS, Json, properties, required

SCALARS = ("string", "integer", "number", "boolean")


def flat(schema: Json) -> Json:
    """Return the schema as one plain object, also if its root is a `$ref` or a union."""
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
    """Return the parameter as a plain enum of these values."""
    gone = {*COMBINATORS, "const"} | ({"default"} if node.get("default") not in values else set())
    kind = {"type": "string"} if all(isinstance(value, str) for value in values) else {}
    return {key: value for key, value in node.items() if key not in gone} | kind | {"enum": values}


def edit_parameters(
    schema: Json, changes: Mapping[str, Json | None], needed: Iterable[str] = ()
) -> Json:
    """Return a flat schema with parameters replaced (or removed, by None) and more required."""
    top = flat(schema)
    nodes = properties(top) | dict(changes)
    names = dict.fromkeys([*required_parameters(schema), *needed])
    edited = {key: value for key, value in top.items() if key != "required"}
    edited["properties"] = {name: node for name, node in nodes.items() if node is not None}
    if still_required := [name for name in names if nodes.get(name, {}) is not None]:
        edited["required"] = still_required
    # A reference into `properties` may lead to what has just been changed.
    return inlined(edited, schema, keep_definitions=True)
