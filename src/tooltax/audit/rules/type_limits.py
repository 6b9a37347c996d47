"""A bound only restates the limits of its type, such as the largest safe integer."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface import idle_bounds

# Slimming keeps these, since a model may well send a number beyond them.
_INT32 = {"minimum": -(2**31), "maximum": 2**31 - 1}


def check(context: RuleContext) -> Iterator[Finding]:
    def without_limits(tool: Tool) -> Tool:
        if not any(_limits(node) for _, node in context.nodes(tool)):
            return tool
        return tool.changed(inputSchema=rewrite(tool.input_schema, _drop_limits))

    return waste_findings(
        context,
        without_limits,
        "Bounds that only restate a type's limits",
        "Give the real bounds, or none. Zod bounds every .int(), unless you add "
        ".meta({minimum: undefined, maximum: undefined}); after z.record(), add "
        ".meta({propertyNames: undefined}). Pydantic: drop such a ge or le.",
    )


def _limits(node: Json) -> list[str]:
    int32 = [keyword for keyword, limit in _INT32.items() if node.get(keyword) == limit]
    return idle_bounds(node) + int32


def _drop_limits(node: Json) -> Json:
    for keyword in _limits(node):
        del node[keyword]
    return node
