"""Reads and destructive writes share a server, and no hint tells them apart."""

from collections.abc import Iterator

from tooltax.analysis import Effect, guess_effect, surely_deletes
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import short_name
from tooltax.catalog import Tool, selectors
from tooltax.schema import properties


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        unhinted = [tool for tool in server.tools if not _is_hinted(tool)]
        reads = [tool.name for tool in unhinted if _effects(tool) == {"read"}]
        destroys = [tool.name for tool in unhinted if "destroy" in _effects(tool)]
        if reads and destroys:
            sure = [t.name for t in unhinted if surely_deletes(t.name, properties(t.input_schema))]
            yield context.finding(
                "warning" if sure else "note",
                server.name,
                f"No hints tell reads from destructive tools, such as {short_name(reads[0])} "
                f"from {short_name((sure + destroys)[0])}.",
                "Set readOnlyHint and destructiveHint, or serve the risky tools apart.",
                map(Place, reads + destroys),
            )


def _is_hinted(tool: Tool) -> bool:
    return "readOnlyHint" in tool.annotations or "destructiveHint" in tool.annotations


def _effects(tool: Tool) -> set[Effect]:
    effect = guess_effect(tool.name)
    if effect == "read":
        return {effect}
    operations = [name for _, names in selectors(tool.input_schema) for name in names]
    return set(filter(None, [effect, *(guess_effect(str(name)) for name in operations)]))
