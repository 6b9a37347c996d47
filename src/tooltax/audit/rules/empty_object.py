"""An object parameter forbids every property, so the only value it takes is `{}`."""

from collections.abc import Iterator

from tooltax._util.text import plural
from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.wording import few_names, parameter_at
from tooltax.catalog import Json
from tooltax.schema import COMBINATORS, Path, effective

_SOURCES_OF_PROPERTIES = ("properties", "patternProperties", "$ref", *COMBINATORS)


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        found = [
            (tool, path)
            for tool in server.tools
            for path, node in context.nodes(tool)
            if _is_value(path) and _takes_only_empty(effective(node, tool.input_schema))
        ]
        if found:
            yield context.finding(
                "warning",
                server.name,
                f"{plural(len(found), 'parameter')} can only be {{}}: "
                f"{few_names((parameter_at(*hit) for hit in found), 1)}.",
                "Declare its properties, or set additionalProperties to true.",
                [place_in_schema(*hit) for hit in found],
            )


def _is_value(path: Path) -> bool:
    """Tell whether the path leads to a value. In a union, an empty object only marks a choice."""
    is_value = path[-2:-1] == ("properties",) or path[-1:] == ("items",)
    return is_value and not any(
        step in ("not", "if")
        or (step in ("anyOf", "oneOf") and path[at + 2 :][:1] == ("properties",))
        for at, step in enumerate(path)
    )


def _takes_only_empty(node: Json) -> bool:
    closed = node.get("additionalProperties") is False
    bare = closed and not any(map(node.get, _SOURCES_OF_PROPERTIES))
    return node.get("type") == "object" and (bare or node.get("maxProperties") == 0)
