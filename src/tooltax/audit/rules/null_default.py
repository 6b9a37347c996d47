"""A parameter has `"default": null`, which says only that it has no default."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface import has_null_default


def check(context: RuleContext) -> Iterator[Finding]:
    return waste_findings(
        context,
        _without_null_defaults,
        "Defaults of null",
        "Leave them out. Pydantic and FastMCP: write `= Field(default_factory=lambda: None)` for "
        "`= None`. Zod: .optional(), not .default(null).",
    )


def _without_null_defaults(tool: Tool) -> Tool:
    def drop(node: Json) -> Json:
        if has_null_default(node):
            del node["default"]
        return node

    if '"default":null' not in tool.text:
        return tool
    return tool.changed(inputSchema=rewrite(tool.input_schema, drop))
