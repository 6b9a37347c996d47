"""Repairs. Each returns a new schema that takes every call that the old one took.

A repaired schema may take more: calls are validated against the server's own.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from tooltax.providers.constraints.checks import (
    PROPERTY_KEY,
    CheckedTool,
    dangling_test,
    invalid_parts,
    lacks_items,
)
from tooltax.providers.constraints.opt_in import (
    has_empty_choice,
    misplaced_keywords,
    undefined_names,
)
from tooltax.providers.names import fit_names
from tooltax.schema import (
    COMBINATORS,
    DEFINITION_KEYWORDS,
    Json,
    Path,
    dict_at,
    flattened,
    follow,
    properties,
    ref_path,
    required,
    rewrite,
    walk,
)

_TYPE_SLIPS = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "dict": "object",
    "list": "array",
    "tuple": "array",
}
_HOLDS_SCHEMAS = frozenset(
    {"properties", "patternProperties", "prefixItems", *DEFINITION_KEYWORDS, *COMBINATORS}
)
# Keywords that name an object's keys, and would be wrong once those are renamed.
_ABOUT_KEYS = (
    *("if", "then", "else", "not", "const", "enum", "default", "examples", "propertyNames"),
    *("dependencies", "dependentRequired", "dependentSchemas"),
)


def plain_root(schema: Json) -> Json:
    return flattened(_detached(schema))


def with_items(schema: Json) -> Json:
    return rewrite(schema, lambda node: node | {"items": {}} if lacks_items(node) else node)


def with_root_properties(schema: Json) -> Json:
    return schema | {"properties": {}}


def without_patterns(is_refused: Callable[[str], bool]) -> Callable[[Json], Json]:
    """Build a repair that leaves out the refused patterns and keeps what they describe."""

    def change(node: Json) -> Json:
        if isinstance(pattern := node.get("pattern"), str) and is_refused(pattern):
            del node["pattern"]
        by_pattern = dict_at(node, "patternProperties")
        if keys := list(filter(is_refused, by_pattern)):
            # The keys that these patterns matched now count as additional properties.
            allowed = [by_pattern.pop(key) for key in keys]
            if (others := node.get("additionalProperties", True)) is not True:
                allowed += [] if others is False else [others]
                node["additionalProperties"] = {"anyOf": allowed} if allowed[1:] else allowed[0]
            node.pop("unevaluatedProperties", None)
            if not by_pattern:
                del node["patternProperties"]
        return node

    return lambda schema: _safe_to_widen(rewrite(_detached(schema), change))


def without_empty_choices(schema: Json) -> Json:
    """Move an enum that holds "" into the description, so that "" can still be sent."""

    def change(node: Json) -> Json:
        if not has_empty_choice(node):
            return node
        values = node.pop("enum")
        if all(isinstance(value, str) for value in values):
            node.setdefault("type", "string")
        shown = ", ".join(json.dumps(value, ensure_ascii=False) for value in values)
        return _with_sentence(node, f"One of: {shown}.")

    return _safe_to_widen(rewrite(schema, change))


def without_misplaced_keywords(schema: Json) -> Json:
    """Mark an untyped node as the object that it describes, and strip nodes of other types."""

    def change(node: Json) -> Json:
        keys = misplaced_keywords(node)
        if keys and "type" not in node:
            return {"type": "object"} | node
        return {key: value for key, value in node.items() if key not in keys}

    return rewrite(_detached(schema), change)


def without_undefined_required(schema: Json) -> Json:
    """Move required names that have no property into the description."""

    def change(node: Json) -> Json:
        if not (names := undefined_names(node)):
            return node
        node["required"] = [name for name in required(node) if name in properties(node)]
        if not node["required"]:
            del node["required"]
        return _with_sentence(node, f"Must include: {', '.join(names)}.")

    return _safe_to_widen(rewrite(schema, change))


def without_dangling_refs(schema: Json) -> Json:
    dangles = dangling_test(CheckedTool({"name": "", "inputSchema": schema}))

    def change(node: Json) -> Json:
        if dangles(node):
            del node["$ref"]
        return node

    return _safe_to_widen(rewrite(schema, change))


def as_draft_2020(schema: Json) -> Json:
    """Translate the forms of older drafts, and drop what is wrong in any draft."""
    schema = rewrite(_detached(schema), _upgraded)
    schema.pop("$schema", None)
    if not (errors := invalid_parts(schema)):
        return schema
    schema = deepcopy(schema)
    nodes: dict[Path, Json] = {tuple(map(str, path)): node for path, node in walk(schema)}
    for path in errors:
        _drop(path, nodes)
    return _safe_to_widen(schema)


def key_renames(schema: Json) -> dict[str, str]:
    """Map each refused key of the root to its replacement."""
    refused = [key for key in properties(schema) if not PROPERTY_KEY.fullmatch(key)]
    fitted = fit_names([*properties(schema), *required(schema)]) if refused else {}
    return {key: fitted[key] for key in refused}


def with_plain_keys(schema: Json) -> Json:
    renames = key_renames(schema)
    schema = {key: value for key, value in _detached(schema).items() if key not in _ABOUT_KEYS}
    schema["properties"] = {renames.get(k, k): child for k, child in properties(schema).items()}
    if "required" in schema:
        schema["required"] = [renames.get(key, key) for key in required(schema)]
    return schema


def _with_sentence(node: Json, sentence: str) -> Json:
    before = node.get("description")
    text = f"{before} {sentence}" if before and isinstance(before, str) else sentence
    return node | {"description": text}


def _upgraded(node: Json) -> Json:
    if isinstance(node.get("items"), list):
        leading, rest = node.pop("items"), node.pop("additionalItems", {})
        node |= ({"prefixItems": leading} if leading else {}) | {"items": rest}
    for bound in ("minimum", "maximum"):
        flag = f"exclusive{bound.title()}"
        if isinstance(node.get(flag), bool) and node.pop(flag) and bound in node:
            node[flag] = node.pop(bound)
    if isinstance(node.get("required"), list):
        node["required"] = list(dict.fromkeys(required(node)))
    if isinstance(kind := node.get("type"), str):
        node["type"] = _TYPE_SLIPS.get(kind.lower(), kind.lower())
    return node


def _drop(path: Path, nodes: dict[Path, Json]) -> None:
    depth = max(length for length in range(len(path)) if path[:length] in nodes)
    node, keyword = nodes[path[:depth]], str(path[depth])
    if keyword in _HOLDS_SCHEMAS and len(path) > depth + 1:
        holder, step = node[keyword], path[depth + 1]
        holder[step if isinstance(holder, dict) else int(step)] = {}
    else:
        node.pop(keyword, None)


def _safe_to_widen(schema: Json) -> Json:
    """Drop the keywords under which a wider part would make a narrower whole."""

    def change(node: Json) -> Json:
        if "oneOf" in node:
            branches = node.pop("oneOf")
            node.setdefault("anyOf", branches)
        for keyword in ("not", "if", "then", "else", "maxContains"):
            if node.get(keyword):
                del node[keyword]
        return node

    return rewrite(_detached(schema), change)


def _detached(schema: Json) -> Json:
    """Point every `$ref` at a whole definition, so that other parts are free to move."""
    moved: dict[str, str] = {}
    pending: list[tuple[str, Any]] = []

    def repoint(node: Json) -> Json:
        steps = ref_path(ref := node.get("$ref"))
        if steps is None or (len(steps) == 2 and steps[0] in DEFINITION_KEYWORDS):
            return node
        if ref not in moved:
            if not isinstance(target := follow(ref, schema), dict | bool):
                return node
            name = f"part{len(moved)}"
            while name in dict_at(schema, "$defs"):
                name += "_"
            moved[str(ref)] = name
            pending.append((name, target))
        return node | {"$ref": f"#/$defs/{moved[str(ref)]}"}

    detached = rewrite(schema, repoint)
    parts: Json = {}
    for name, target in pending:
        if isinstance(target, dict):
            lifted = ("$id", "$schema", *DEFINITION_KEYWORDS)
            target = rewrite({key: target[key] for key in target if key not in lifted}, repoint)
        parts[name] = target
    if parts:
        detached["$defs"] = dict_at(detached, "$defs") | parts
    return detached
