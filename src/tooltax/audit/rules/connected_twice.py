"""One client is connected to the same tools twice."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tooltax._util.text import plural
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import short_name
from tooltax.catalog import Server, Tool
from tooltax.schema import properties

_MOST = 0.5


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        for server, original, tools in copies(group.servers):
            yield context.finding(
                "warning",
                server.name,
                f"Repeats {plural(len(tools), 'tool')} of {short_name(original)}{group.in_client}.",
                "Disconnect one of the two, unless they reach different accounts.",
                [Place(tool.name) for tool in tools],
                context.saving(tools, []),
            )


def copies(servers: Sequence[Server]) -> Iterator[tuple[Server, str, list[Tool]]]:
    """Yield each server that mostly repeats another, with that one's name and the repeats."""
    owners: dict[object, str] = {}
    for server in sorted(servers, key=lambda server: -len(server.tools)):
        marks = [_marks(tool) for tool in server.tools]
        sources = [next((owners[mark] for mark in own if mark in owners), None) for own in marks]
        for original, count in Counter(filter(None, sources)).most_common(1):
            tools = [t for t, s in zip(server.tools, sources, strict=True) if s == original]
            same_text = any(_marks(tool)[0] in owners for tool in tools)
            if count >= len(server.tools) * _MOST and same_text:
                yield server, original, tools
        for own in marks:
            owners.update((mark, server.name) for mark in own if mark not in owners)


def _marks(tool: Tool) -> tuple[object, object]:
    """Identify a tool twice, since two releases may differ in its text or in its parameters."""
    fields = frozenset(properties(tool.input_schema))
    return (tool.name, tool.description or fields), (tool.name, fields, None)
