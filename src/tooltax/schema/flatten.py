"""A tool's parameters as one flat object, to read and to edit. No schema is changed in place."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tooltax._util.text import compact_json
from tooltax.schema.reading import choices, effective
from tooltax.schema.refs import RefResolver, Trail, inlined
from tooltax.schema.traversal import COMBINATORS, Json, list_at, properties, required

SCALARS = ("string", "integer", "number", "boolean")
_MAX_BRANCHES = 400  # Joining branches takes quadratic time.
_DISSOLVED = ("$ref", *COMBINATORS, "enum", "not", "unevaluatedProperties")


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


@dataclass
class _Shape:
    """All that an object may hold, and what it must."""

    properties: Json = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    takes_other_keys: bool = False
    """Whether it gives a meaning to keys that it does not name."""


def flattened(schema: Json) -> Json:
    """Return a plain object that takes every call that `schema` takes.

    Its description says which parameters go together.
    """
    shape = _Reader(schema).shape(schema, ("#",))
    flat = {key: value for key, value in schema.items() if key not in _DISSOLVED}
    flat |= {"type": "object", "properties": shape.properties}
    if shape.required:
        flat["required"] = shape.required
    if shape.hints:
        own = flat.get("description")
        flat["description"] = " ".join([own, *shape.hints] if isinstance(own, str) else shape.hints)
    return flat


class _Reader:
    def __init__(self, root: Json) -> None:
        self._resolver = RefResolver(root)
        self._budget = _MAX_BRANCHES

    def shape(self, node: Any, trail: Trail) -> _Shape:
        self._budget -= 1
        if not isinstance(node, dict):
            return _Shape()
        if self._budget < 0:
            return _Shape(takes_other_keys=True)
        open_ended = "patternProperties" in node or bool(node.get("additionalProperties"))
        shape = _Shape(dict(properties(node)), required(node), [], open_ended)
        if isinstance(ref := node.get("$ref"), str) and ref not in trail:
            target = self._resolver.target(ref, trail)
            unknown = _Shape(takes_other_keys=True)
            _demand(shape, unknown if target is None else self.shape(target, (*trail, ref)))
        trail = (*trail, "")
        for part in list_at(node, "allOf"):
            _demand(shape, self.shape(part, trail))
        for keyword in ("anyOf", "oneOf"):
            branches = [branch for branch in list_at(node, keyword) if _may_be_object(branch)]
            if branches:
                _demand(shape, _either([self.shape(branch, trail) for branch in branches], shape))
        return shape


def _may_be_object(node: Any) -> bool:
    if not isinstance(node, dict):
        return node is True
    return node != {"not": {}} and "object" in (
        list_at(node, "type") or [node.get("type", "object")]
    )


def _demand(shape: _Shape, also: _Shape) -> None:
    for key, child in also.properties.items():
        shape.properties[key] = _joined("allOf", [shape.properties.get(key) or child, child])
    shape.required = list(dict.fromkeys(shape.required + also.required))
    shape.hints += also.hints
    shape.takes_other_keys |= also.takes_other_keys


def _either(branches: list[_Shape], base: _Shape) -> _Shape:
    merged = _Shape(takes_other_keys=any(branch.takes_other_keys for branch in branches))
    for key in dict.fromkeys(key for branch in branches for key in branch.properties):
        variants = [branch.properties[key] for branch in branches if key in branch.properties]
        silent = [branch for branch in branches if key not in branch.properties]
        # A branch that knows the key and says nothing of its value takes any value.
        if silent and base.properties.get(key):
            continue
        if any(b.takes_other_keys or key in b.required or key in base.properties for b in silent):
            variants.append({})
        merged.properties[key] = _joined("anyOf", variants)
    needs = [set(branch.required) for branch in branches]
    always = set.intersection(*needs)
    merged.required = [key for key in branches[0].required if key in always]
    cases = dict.fromkeys(_case(branch, always) for branch in branches)
    if len(cases) > 1 and "" not in cases:
        merged.hints.append(f"Give one of: {'; '.join(cases)}.")
    return merged


def _case(branch: _Shape, always: set[str]) -> str:
    fixed = {
        key: f"{key}={compact_json(child['const'])}"
        for key, child in branch.properties.items()
        if isinstance(child, dict) and "const" in child
    }
    own = [key for key in branch.required if key not in always and key not in fixed]
    return " + ".join([*fixed.values(), *own])


def _joined(keyword: str, schemas: list[Any]) -> Any:
    distinct = list({compact_json(schema): schema for schema in schemas}.values())
    return distinct[0] if len(distinct) == 1 else {keyword: distinct}
