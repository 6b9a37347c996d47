"""A description is as long as a page of a manual, and every request pays for it."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite

_LONG = 1_500
_ENOUGH = 1_000


def check(context: RuleContext) -> Iterator[Finding]:
    def shortened(tool: Tool) -> Tool:
        if any(_is_long(node) for _, node in context.nodes(tool)):
            tool = tool.changed(inputSchema=rewrite(tool.input_schema, _shortened))
        return Tool(tool.server, _shortened(tool.definition))

    return waste_findings(
        context,
        shortened,
        f"Descriptions past their first {_ENOUGH:,} characters",
        "Keep when to call it, units and formats; move examples and reference text to a resource "
        "or an error reply. FastMCP sends the docstring unless you pass description=.",
    )


def _is_long(holder: Json) -> bool:
    text = holder.get("description")
    return isinstance(text, str) and len(text) > _LONG


def _shortened(holder: Json) -> Json:
    return holder | {"description": holder["description"][:_ENOUGH]} if _is_long(holder) else holder
