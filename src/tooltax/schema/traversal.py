"""Walking a JSON Schema as servers really write them: any draft, recursive, or plain wrong."""

from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
Path = tuple[str | int, ...]

COMBINATORS = ("anyOf", "oneOf", "allOf")
DEFINITION_KEYWORDS = ("$defs", "definitions")
SAFE_INTEGER = 2**53 - 1
"""JavaScript's largest exact integer. zod writes it as a bound on every integer."""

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


def subschemas(node: Json) -> Iterator[tuple[Path, Json]]:
    """Yield the schemas directly inside `node`. Data, such as a `default`, is not among them."""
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
    """Yield every schema in the document, parents first, without following `$ref`."""
    pending: list[tuple[Path, Json]] = [((), schema)]
    while pending:
        path, node = pending.pop()
        yield path, node
        pending.extend([(path + step, child) for step, child in subschemas(node)][::-1])


def rewrite(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Return a copy with `change` applied to each schema, children first. It may edit in place."""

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


def properties(node: Json) -> Json:
    return dict_at(node, "properties")


def required(node: Json) -> list[str]:
    return [name for name in list_at(node, "required") if isinstance(name, str)]


def dict_at(node: Json, keyword: str) -> Json:
    """Return the value of a keyword that should hold an object, or {} if it does not."""
    value = node.get(keyword)
    return value if isinstance(value, dict) else {}


def list_at(node: Json, keyword: str) -> list[Any]:
    """Return the value of a keyword that should hold a list, or [] if it does not."""
    value = node.get(keyword)
    return value if isinstance(value, list) else []
