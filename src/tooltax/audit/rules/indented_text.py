"""A description still has the indentation and blank lines of the source code."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface import dedent


def check(context: RuleContext) -> Iterator[Finding]:
    def dedented(tool: Tool) -> Tool:
        if any(_dedented(node) != node for _, node in context.nodes(tool)):
            tool = tool.changed(inputSchema=rewrite(tool.input_schema, _dedented))
        return Tool(tool.server, _dedented(tool.definition))

    return waste_findings(
        context,
        dedented,
        "Margins and blank lines in descriptions",
        "Strip them. Python: inspect.cleandoc(text). JavaScript: do not indent a template string.",
    )


def _dedented(holder: Json) -> Json:
    text = holder.get("description")
    if isinstance(text, str) and (plain := dedent(text)) != text:
        return holder | {"description": plain}
    return holder
