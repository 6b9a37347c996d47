"""One tool's operations both read and write, so a client cannot approve them apart."""

from collections.abc import Iterator
from typing import NamedTuple

from tooltax.analysis import guess_effect, surely_writes
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import and_more, short_name
from tooltax.catalog import Tool, selectors


class _Mix(NamedTuple):
    tool: str
    parameter: str
    reads: list[str]
    destroys: list[str]
    writes: list[str]


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        mixes = [mix for tool in server.tools if (mix := _mix(tool, context.settings.selectors))]
        if not mixes:
            continue
        worst = max(mixes, key=lambda mix: (len(mix.destroys), any(map(surely_writes, mix.writes))))
        yield context.finding(
            "warning" if worst.destroys or any(map(surely_writes, worst.writes)) else "note",
            server.name,
            f"One tool reads and writes: {short_name(worst.tool)} can "
            f"{short_name(worst.reads[0])} and {short_name((worst.destroys + worst.writes)[0])}"
            f"{and_more(len(mixes) - 1, 'tool')}.",
            "Split off the reads as a tool with readOnlyHint, which needs no approval.",
            [Place(mix.tool, ("inputSchema", "properties", mix.parameter)) for mix in mixes],
        )


def _mix(tool: Tool, selector_names: tuple[str, ...]) -> _Mix | None:
    # On a tool that reads, such as a search of an audit log, `action` is only a filter.
    if tool.read_only_hint or guess_effect(tool.name) == "read":
        return None
    for parameter, operations in selectors(tool.input_schema, selector_names):
        effects = {name: guess_effect(name) for name in operations if isinstance(name, str)}
        reads, destroys, writes = (
            [name for name, effect in effects.items() if effect == wanted]
            for wanted in ("read", "destroy", "write")
        )
        if reads and (destroys or writes):
            return _Mix(tool.name, parameter, reads, destroys, writes)
    return None
