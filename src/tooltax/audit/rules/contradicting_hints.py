"""A tool's hints say one thing and its name another."""

from collections.abc import Iterator

from tooltax.analysis import guess_effect, may_write, surely_deletes, surely_writes
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool, selectors
from tooltax.schema import properties


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        read_only = [tool for tool in server.tools if tool.read_only_hint]
        writes = [t.name for t in read_only if surely_writes(t.name, properties(t.input_schema))]
        doubtful = [tool.name for tool in read_only if may_write(tool.name)]
        dispatches = [tool.name for tool in read_only if _has_writing_operation(tool)]
        harmless = [tool.name for tool in server.tools if _deletes_yet_only_adds(tool)]
        reads = [tool.name for tool in server.tools if _reads_yet_destroys(tool)]
        claims = [
            (writes + doubtful, "Marked read-only, but named like a write"),
            (dispatches, "Marked read-only, but an operation writes"),
            (harmless, "Marked not destructive, but named like a deletion"),
            (reads, "Marked destructive, but named like a read"),
        ]
        if names := [name for tools, _ in claims for name in tools]:
            yield context.finding(
                "warning" if writes or dispatches or harmless else "note",
                server.name,
                " ".join(f"{claim}: {few_names(tools)}." for tools, claim in claims if tools),
                "Correct the hint or the name: clients approve calls by the hints.",
                [Place(name, ("annotations",)) for name in names],
            )


def _has_writing_operation(tool: Tool) -> bool:
    """Look for a write beside a read. Writes alone are more likely a filter on past events."""
    lists = [list(map(str, names)) for _, names in selectors(tool.input_schema)]
    return guess_effect(tool.name) != "read" and any(
        any(map(surely_writes, names)) and "read" in map(guess_effect, names) for names in lists
    )


def _deletes_yet_only_adds(tool: Tool) -> bool:
    return not tool.read_only_hint and not tool.destructive_hint and surely_deletes(tool.name)


def _reads_yet_destroys(tool: Tool) -> bool:
    said_outright = tool.annotations.get("destructiveHint") is True and tool.destructive_hint
    return said_outright and guess_effect(tool.name) == "read"
