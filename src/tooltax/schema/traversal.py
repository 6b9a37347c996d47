"""Walking a JSON Schema as servers really write them: any draft, recursive, or plain wrong."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]
Path = tuple[str | int, ...]

COMBINATORS = ("anyOf", "oneOf", "allOf")
DEFINITION_KEYWORDS = ("$defs", "definitions")

# Keywords whose value maps names to schemas, and those whose value is a schema or a list of them.
_NAMED = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITION_KEYWORDS}
)
_DIRECT = frozenset(
    {
        *COMBINATORS,
        *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
        *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
        *("not", "if", "then", "else"),
    }
)
_MAX_HOPS = 32


def subschemas(node: Json) -> Iterator[tuple[Path, Json]]:
    """The schemas directly inside `node`. Data, such as a `default`, is not among them."""
    for keyword, value in node.items():
        if keyword in _NAMED and isinstance(value, dict):
            for name, child in value.items():
                if isinstance(child, dict):
                    yield (keyword, name), child
        elif keyword in _DIRECT:
            if isinstance(value, dict):
                yield (keyword,), value
            elif isinstance(value, list):
                for index, child in enumerate(value):
                    if isinstance(child, dict):
                        yield (keyword, index), child


def walk(schema: Json) -> Iterator[tuple[Path, Json]]:
    """Every schema in the document, parents first, without following `$ref`."""
    pending: list[tuple[Path, Json]] = [((), schema)]
    while pending:
        path, node = pending.pop()
        yield path, node
        pending.extend([(path + step, child) for step, child in subschemas(node)][::-1])


def rewrite(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy with `change` applied to every schema, children first. It may edit its argument."""

    def visit(value: Any) -> Any:
        return rewrite(value, change) if isinstance(value, dict) else value

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _NAMED and isinstance(value, dict):
            copy[keyword] = {name: visit(child) for name, child in value.items()}
        elif keyword in _DIRECT:
            copy[keyword] = list(map(visit, value)) if isinstance(value, list) else visit(value)
    return change(copy)


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def ref_path(ref: Any) -> tuple[str, ...] | None:
    """The steps of a `$ref` that is a pointer into its own document."""
    if not isinstance(ref, str) or not (ref == "#" or ref.startswith("#/")):
        return None
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(ref).split("/")[1:])


def follow(ref: Any, root: Json) -> Any:
    """What a `$ref` points at inside `root`, or None. Nothing is ever fetched."""
    steps = ref_path(ref)
    if steps is None:
        return None
    node: Any = root
    for step in steps:
        if isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, list):
            node = next((item for index, item in enumerate(node) if str(index) == step), None)
        else:
            return None
    return node


def effective(schema: Any, root: Json) -> Json:
    """The schema as a reader takes it: seen through `$ref`, nullable unions and lone branches."""
    node: Json = schema if isinstance(schema, dict) else {}
    for _ in range(_MAX_HOPS):
        keyword, inner = _wrapped(node, root)
        if inner is None:
            break
        node = inner | {key: value for key, value in node.items() if key != keyword}
    kinds = node.get("type")
    if isinstance(kinds, list) and len(real := [kind for kind in kinds if kind != "null"]) == 1:
        return {**node, "type": real[0]}
    return node


def parameters(schema: Json) -> dict[str, Json]:
    """The declared properties of a tool's schema, each `effective`, also under root combinators."""
    found: dict[str, Json] = {}
    for name, child in declarations(schema):
        if name not in found:
            found[name] = effective(child, schema)
    return found


def declarations(schema: Json) -> Iterator[tuple[str, Any]]:
    """Each property as written. The branches of a root union may declare one name many times."""
    top = effective(schema, schema)
    branches = [effective(branch, schema) for key in COMBINATORS for branch in listed(top, key)]
    for holder in (top, *branches):
        yield from properties(holder).items()


def properties(node: Json) -> Json:
    value = node.get("properties")
    return value if isinstance(value, dict) else {}


def required(node: Json) -> list[str]:
    return [name for name in listed(node, "required") if isinstance(name, str)]


def listed(node: Json, keyword: str) -> list[Any]:
    """The value of a keyword that should hold a list; empty if it does not."""
    value = node.get(keyword)
    return value if isinstance(value, list) else []


def choices(node: Json, root: Json) -> list[Any]:
    """The values that an enum, a const or a union of those allows; empty for any other schema."""
    node = effective(node, root)
    union = listed(node, "anyOf") or listed(node, "oneOf")
    branches = [node] if _own_choices(node) else [effective(branch, root) for branch in union]
    groups = [_own_choices(branch) for branch in branches if not _is_null(branch)]
    if not all(groups):
        return []
    return [value for group in groups for value in group if value is not None]


def _own_choices(node: Json) -> list[Any]:
    return [node["const"]] if "const" in node else listed(node, "enum")


def _is_null(node: Any) -> bool:
    # zod-to-json-schema writes "optional" as a union with {"not": {}}.
    return isinstance(node, dict) and (node.get("type") == "null" or node == {"not": {}})


def _wrapped(node: Json, root: Json) -> tuple[str, Json | None]:
    if "$ref" in node and isinstance(target := follow(node["$ref"], root), dict):
        return "$ref", target
    for keyword in COMBINATORS:
        if keyword in node and "properties" not in node:
            branches = [branch for branch in listed(node, keyword) if not _is_null(branch)]
            if len(branches) == 1 and isinstance(branches[0], dict):
                return keyword, branches[0]
    return "", None
