"""What the histories cover, and the tools that they never show being called."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line, plural
from tooltax.report.document import Part, Table, Text
from tooltax.report.formats import dollars

if TYPE_CHECKING:
    from tooltax.audit import Unused
    from tooltax.sessions import CallCounts, History

_NAMES_LENGTH = 150
_TOP_SERVERS = 10
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def usage_lines(tally: CallCounts) -> list[str]:
    """Say what was read, and which period and clients it covers."""
    if not tally.histories:
        return ["No usage was found: no gateway log, and no history of a client."]
    elsewhere = f" ({tally.elsewhere:,} more were of other tools)" if tally.elsewhere else ""
    tools = plural(len(tally.calls), "tool") if tally.calls else "these tools"
    head = f"Usage: {plural(tally.total, 'call')} of {tools}{elsewhere}"
    return [head, *map(_history_line, tally.histories)]


def _unused_lines(unused: Unused) -> list[str]:
    """Sum up what was never called. The first line holds the figure, and the others qualify it."""
    if not unused.servers:
        return ["No history covers these servers, so no tool is known to be unused."]
    covered = sum(len(idle.server.tools) for idle in unused.servers)
    head = f"Never called: {len(unused.tools):,} of {plural(covered, 'tool')}"
    if unused.tools:
        head += f", {unused.tokens:,} tokens when loaded"
        head += f", {dollars(unused.cost.uncached)} a task uncached" if unused.cost else ""
    lists = [("Servers never called", unused.idle_servers), ("No history covers", unused.uncovered)]
    named = (f"{what}: {one_line(', '.join(own), _NAMES_LENGTH)}" for what, own in lists if own)
    return [head, *named]


def unused_parts(unused: Unused, *, all_tools: bool = False) -> Iterator[Part]:
    head, *rest = _unused_lines(unused)
    yield Text(head, "bold", hanging=2)
    wasteful = [idle for idle in unused.servers if idle.tools]
    rows = [
        [
            idle.server.name,
            f"{idle.calls:,}",
            f"{len(idle.tools):,} of {len(idle.server.tools):,}",
            f"{idle.tokens:,}",
            ", ".join(tool.name for tool in idle.tools),
        ]
        for idle in wasteful[: None if all_tools else _TOP_SERVERS]
    ]
    yield Table(["Server", "Calls", "Unused", "Tokens", "Such as"], rows, "lrrrl")
    if all_tools:
        yield from (Text(f"{row[0]}: {row[-1]}", indent=2, hanging=2) for row in rows)
    for line in (*rest, *usage_lines(unused.tally)):
        yield Text(line, "dim", indent=2, hanging=2)


def usage_data(tally: CallCounts) -> dict[str, Any]:
    return {
        "calls": tally.total,
        "calls_of_other_tools": tally.elsewhere,
        "histories": [
            {
                "origin": history.origin,
                "files": history.files,
                "first": _moment(history.first, "%FT%TZ"),
                "last": _moment(history.last, "%FT%TZ"),
                "skipped_lines": history.skipped,
                "unreadable_files": history.unreadable,
            }
            for history in tally.histories
        ],
    }


def unused_data(unused: Unused) -> dict[str, Any]:
    return usage_data(unused.tally) | {
        "unused_tokens": unused.tokens,
        "unused_cost": unused.cost
        and {"uncached": unused.cost.uncached, "cached": unused.cost.cached},
        "unused_servers": unused.idle_servers,
        "uncovered_servers": list(unused.uncovered),
        "servers": [
            {
                "name": idle.server.name,
                "calls": idle.calls,
                "unused_tools": [tool.name for tool in idle.tools],
                "unused_tokens": idle.tokens,
            }
            for idle in unused.servers
        ],
    }


def _history_line(history: History) -> str:
    first, last = _moment(history.first, "%F"), _moment(history.last, "%F")
    parts = [plural(history.files, "file")]
    parts += [first if first == last else f"{first} to {last}"] if first else []
    parts += [f"{plural(history.skipped, 'line')} skipped"] if history.skipped else []
    parts += [f"{plural(history.unreadable, 'file')} unreadable"] if history.unreadable else []
    return f"Read {history.title}: {', '.join(parts)}"


def _moment(seconds: float | None, form: str) -> str | None:
    # Not `fromtimestamp`: on Windows it raises for a damaged log's date past the year 3000.
    return None if seconds is None else (_EPOCH + timedelta(seconds=seconds)).strftime(form)
