"""What a schema says of a value, seen through references and wrappers."""

from collections.abc import Iterator
from typing import Any

from tooltax.schema.refs import MAX_DEPTH, follow
from tooltax.schema.traversal import COMBINATORS, Json, list_at, properties


def effective(schema: Any, root: Json) -> Json:
    """Return the schema as seen through `$ref`, nullable unions and unions of one branch."""
    node: Json = schema if isinstance(schema, dict) else {}
    for _ in range(MAX_DEPTH):
        keyword, inner = _wrapped(node, root)
        if inner is None:
            break
        node = inner | {key: value for key, value in node.items() if key != keyword}
    kinds = node.get("type")
    if isinstance(kinds, list) and len(real := [kind for kind in kinds if kind != "null"]) == 1:
        return {**node, "type": real[0]}
    return node


def parameters(schema: Json) -> dict[str, Json]:
    """Return a tool's parameters, each `effective`, including those under root combinators."""
    found: dict[str, Json] = {}
    for name, child in declarations(schema):
        if name not in found:
            found[name] = effective(child, schema)
    return found


def declarations(schema: Json) -> Iterator[tuple[str, Any]]:
    """Yield each property as written. The branches of a root union may repeat a name."""
    top = effective(schema, schema)
    branches = [effective(branch, schema) for key in COMBINATORS for branch in list_at(top, key)]
    for holder in (top, *branches):
        yield from properties(holder).items()


def choices(node: Json, root: Json) -> list[Any]:
    """Return the values of an enum, a const or a union of those, or [] for any other schema."""
    node = effective(node, root)
    union = union_branches(node)
    branches = [node] if own_choices(node) else [effective(branch, root) for branch in union]
    groups = [own_choices(branch) for branch in branches if not _is_null(branch)]
    if not all(groups):
        return []
    return [value for group in groups for value in group if value is not None]


def union_branches(node: Json) -> list[Any]:
    return list_at(node, "anyOf") or list_at(node, "oneOf")


def own_choices(node: Json) -> list[Any]:
    """Return the values of the schema's own const or enum."""
    return [node["const"]] if "const" in node else list_at(node, "enum")


def _is_null(node: Any) -> bool:
    # zod-to-json-schema writes "optional" as a union with {"not": {}}.
    return isinstance(node, dict) and (node.get("type") == "null" or node == {"not": {}})


def _wrapped(node: Json, root: Json) -> tuple[str, Json | None]:
    if "$ref" in node and isinstance(target := follow(node["$ref"], root), dict):
        return "$ref", target
    for keyword in COMBINATORS:
        if keyword in node and "properties" not in node:
            branches = [branch for branch in list_at(node, keyword) if not _is_null(branch)]
            if len(branches) == 1 and isinstance(branches[0], dict):
                return keyword, branches[0]
    return "", None
