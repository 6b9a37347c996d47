"""What the histories cover, and the tools that they never show being called."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line, plural
from tooltax.report.formats import dollars
from tooltax.report.terminal import Screen

if TYPE_CHECKING:
    from tooltax.audit import Unused
    from tooltax.sessions import History, Tally

_NAMES_LENGTH = 150
_TOP_SERVERS = 10
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def usage_lines(tally: Tally) -> list[str]:
    """What was read, and which period and clients it covers."""
    if not tally.histories:
        return ["No usage was found: no gateway log, and no history of Claude Code or Codex."]
    elsewhere = f" ({tally.elsewhere:,} more were of other tools)" if tally.elsewhere else ""
    tools = plural(len(tally.calls), "tool") if tally.calls else "these tools"
    head = f"Usage: {plural(tally.total, 'call')} of {tools}{elsewhere}"
    return [head, *map(_history_line, tally.histories)]


def unused_lines(unused: Unused) -> list[str]:
    """The first line holds the figure, and the others qualify it."""
    if not unused.servers:
        return ["No history covers these servers, so no tool is known to be unused."]
    covered = sum(len(each.server.tools) for each in unused.servers)
    head = f"Never called: {len(unused.tools):,} of {plural(covered, 'tool')}"
    if unused.tools:
        head += f", {unused.tokens:,} tokens when loaded"
        head += f", {dollars(unused.cost.uncached)} a task uncached" if unused.cost else ""
    lists = [("Servers never called", unused.idle_servers), ("No history covers", unused.uncovered)]
    named = (f"{what}: {one_line(', '.join(own), _NAMES_LENGTH)}" for what, own in lists if own)
    return [head, *named]


def unused_summary(unused: Unused | None) -> list[str]:
    return [*unused_lines(unused), *usage_lines(unused.tally)] if unused else []


def add_unused(screen: Screen, unused: Unused, *, every_tool: bool = False) -> None:
    head, *rest = unused_lines(unused)
    screen.line(head, "bold", hanging=2)
    wasteful = [each for each in unused.servers if each.tools]
    rows = [
        [
            each.server.name,
            f"{each.calls:,}",
            f"{len(each.tools):,} of {len(each.server.tools):,}",
            f"{each.tokens:,}",
            ", ".join(tool.name for tool in each.tools),
        ]
        for each in wasteful[: None if every_tool else _TOP_SERVERS]
    ]
    screen.table(["Server", "Calls", "Unused", "Tokens", "Such as"], rows, "lrrrl", indent=2)
    for row in rows if every_tool else ():
        screen.line(f"{row[0]}: {row[-1]}", indent=2, hanging=2)
    for line in (*rest, *usage_lines(unused.tally)):
        screen.line(line, "dim", indent=2, hanging=2)


def usage_data(tally: Tally) -> dict[str, Any]:
    return {
        "calls": tally.total,
        "calls_of_other_tools": tally.elsewhere,
        "histories": [
            {
                "origin": each.origin,
                "files": each.files,
                "first": _moment(each.first, "%FT%TZ"),
                "last": _moment(each.last, "%FT%TZ"),
                "skipped_lines": each.skipped,
                "unreadable_files": each.unreadable,
            }
            for each in tally.histories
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
                "name": each.server.name,
                "calls": each.calls,
                "unused_tools": [tool.name for tool in each.tools],
                "unused_tokens": each.tokens,
            }
            for each in unused.servers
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
