"""A server hides all its work behind the `action` parameter of one or two tools."""

from collections.abc import Iterator

from tooltax.analysis import HANDFUL, guess_effect, server_shape, tool_shape
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool, selectors


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        # Switching the rule off for one tool must not make its server look smaller.
        listed = context.catalog.server(server.name).tools
        if len(listed) > HANDFUL:
            continue
        shapes = {tool.name: tool_shape(tool, context.settings.selectors) for tool in listed}
        shape = server_shape(list(shapes.values()))
        names = [tool.name for tool in server.tools if shapes[tool.name].operations > 1]
        if shape.kind == "dispatch" and names:
            yield context.finding(
                "warning"
                if any(_operations_are_verbs(context, tool) for tool in server.tools)
                else "note",
                server.name,
                f"{shape.operations:,} operations hide behind {few_names(names)}.",
                "Split by task, so that each schema can require what its task needs.",
                map(Place, names),
            )


def _operations_are_verbs(context: RuleContext, tool: Tool) -> bool:
    """Tell whether the operations are verbs. A `mode` of fast or deep only tunes one task."""
    found = selectors(tool.input_schema, context.settings.selectors)
    return sum(bool(guess_effect(str(name))) for _, names in found for name in names) > 1
