"""A schema names its draft in `$schema`, though it means the same in any."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Tool
from tooltax.surface import without_dialect, without_unreachable_definitions


def check(context: RuleContext) -> Iterator[Finding]:
    return waste_findings(
        context,
        _without_dialect,
        "Needless $schema lines",
        "Leave it out. Zod: pass z.object({...}).meta({$schema: undefined}) as the inputSchema.",
        minor=True,  # The TypeScript SDK writes it for every tool.
    )


def _without_dialect(tool: Tool) -> Tool:
    schema = tool.input_schema
    if "$schema" not in schema or "$schema" in without_dialect(
        without_unreachable_definitions(schema)
    ):
        return tool
    return tool.changed(inputSchema={key: schema[key] for key in schema if key != "$schema"})
