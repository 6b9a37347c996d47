"""A schema carries definitions that nothing in it refers to."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool
from tooltax.surface import unreachable_definitions, without_unreachable_definitions


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        found = [
            (t, unused) for t in server.tools if (unused := unreachable_definitions(t.input_schema))
        ]
        if not found:
            continue
        tools = [tool for tool, _ in found]
        saved = context.saving(tools, [_pruned(tool) for tool in tools])
        share = context.share(server.name, saved)
        weight = f"are {share:.0%} of its tokens" if saved else "cost nothing on this model"
        yield context.finding(
            context.severity_of_waste(server.name, saved),
            server.name,
            f"Unused $defs {weight}: {few_names(tool.name for tool in tools)}.",
            "Give each tool only the $defs that it refers to.",
            [place_in_schema(tool, unused[0]) for tool, unused in found],
            saved,
        )


def _pruned(tool: Tool) -> Tool:
    return tool.changed(inputSchema=without_unreachable_definitions(tool.input_schema))
