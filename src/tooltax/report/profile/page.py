"""The timelines on `profile`'s page: each session's context, request by request."""

from dataclasses import dataclass
from datetime import UTC, datetime

from tooltax._util.text import first_few, one_line, plural
from tooltax.profile import CacheMiss, Profile, Timeline
from tooltax.report.document import Heading, Part, Text, Widget
from tooltax.report.formats import dollars
from tooltax.report.profile.sections import CAUSES
from tooltax.sessions import HISTORY_CLIENTS, Request, Session

_MOST_BARS = 80
"""More could not be told apart on a phone, so a bar of a longer session has several requests."""
_MOST_ROWS = 8
_MOST_MISSES = 6


@dataclass(frozen=True)
class _Bar:
    title: str
    request: Request
    """The largest of its requests, which is the one that is drawn."""
    rows: list[tuple[str, int]]
    """What came in, and its tokens."""
    misses: list[str]

    @property
    def added(self) -> int:
        return sum(tokens for _, tokens in self.rows)


def timeline(profile: Profile) -> list[Part]:
    """Return the page's section on the sessions in `profile.timelines`."""
    charts = [chart for chart in map(_chart, profile.timelines) if chart]
    if not charts:
        return []
    advice = "Choose a bar to see what came in."
    if len(charts) < profile.sessions:
        advice = f"The {len(charts):,} costliest of {profile.sessions:,} sessions. {advice}"
    return [
        Heading("The context, request by request"),
        Text(advice, "dim"),
        Widget("profile/timelines.html", {"charts": charts}, "profile/timelines.css"),
    ]


def _chart(timeline: Timeline) -> dict[str, object] | None:
    session = timeline.session
    requests = [request for request in session.requests if request.number]
    if not requests:
        return None
    misses = {miss.request: miss for miss in timeline.misses}
    step = -(-len(requests) // _MOST_BARS)
    bars = [_bar(requests[at : at + step], misses) for at in range(0, len(requests), step)]
    costliest = sorted(timeline.misses, key=lambda miss: -miss.tokens)[:_MOST_MISSES]
    return {
        "title": _title(session, requests[0]),
        "facts": _facts(timeline, requests),
        "bars": bars,
        "top": max(request.tokens for request in requests),
        "first": requests[0].number,
        "last": requests[-1].number,
        "chosen": max(range(len(bars)), key=lambda place: bars[place].added),
        "misses": [_miss(miss) for miss in sorted(costliest, key=lambda miss: miss.request)],
        "more_misses": len(misses) - len(costliest),
    }


def _title(session: Session, first: Request) -> str:
    start = f"{datetime.fromtimestamp(first.time, UTC):%Y-%m-%d %H:%M} UTC" if first.time else ""
    words = [HISTORY_CLIENTS.get(session.client), "subagent" if session.parent else "", start]
    return ", ".join(filter(None, words)) or "Session"


def _facts(timeline: Timeline, requests: list[Request]) -> str:
    models = dict.fromkeys(one_line(request.model, 40) for request in requests if request.model)
    facts = [
        first_few(list(models), 2),
        plural(len(requests), "request"),
        "" if timeline.dollars is None else dollars(timeline.dollars),
        one_line(timeline.session.id, 80),
    ]
    return " · ".join(filter(None, facts))


def _bar(requests: list[Request], misses: dict[int, CacheMiss]) -> _Bar:
    first, last = requests[0].number, requests[-1].number
    return _Bar(
        f"Request {first:,}" if first == last else f"Requests {first:,} to {last:,}",
        max(requests, key=lambda request: request.tokens),
        _arrivals(requests),
        [_miss(misses[request.number]) for request in requests if request.number in misses],
    )


def _arrivals(requests: list[Request]) -> list[tuple[str, int]]:
    """Return what came in with these requests, by tool, the largest first."""
    by_tool: dict[str, list[int]] = {}
    for request in requests:
        for item in request.items:
            if not item.kept:
                by_tool.setdefault(item.tool, []).append(item.tokens)
    rows = [(_source(tool, len(sizes)), sum(sizes)) for tool, sizes in by_tool.items()]
    rows.sort(key=lambda row: -row[1])
    if len(rows) > _MOST_ROWS:
        rest = rows[_MOST_ROWS - 1 :]
        rows[_MOST_ROWS - 1 :] = [(f"{len(rest):,} others", sum(tokens for _, tokens in rest))]
    return rows


def _source(tool: str, count: int) -> str:
    if not tool:
        return "Messages from the user or the client"
    return f"{one_line(tool, 100)} ({plural(count, 'result')})"


def _miss(miss: CacheMiss) -> str:
    price = "" if miss.dollars is None else f" ({dollars(miss.dollars)})"
    return (
        f"Request {miss.request:,} missed the cache for {miss.tokens:,} tokens{price}: "
        f"{CAUSES[miss.cause]}."
    )
