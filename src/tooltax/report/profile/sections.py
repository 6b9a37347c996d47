"""A profile as a document: the bill, its parts, the advice, the heaviest tools and the misses."""

from collections.abc import Iterable, Iterator, Sequence

from tooltax._util.text import first_few, plural
from tooltax.profile import Advice, CacheMiss, DefinitionCost, Profile, ToolCost
from tooltax.report.document import Fold, Heading, Part, Table, Text, Verbatim, text_bar
from tooltax.report.formats import dollars, percent
from tooltax.report.profile.data import by_server

_ROWS = 6
_LEAST_SHARE = 0.01
"""Of the input. A table of less is shown only when everything is asked for."""
_FEW_DAYS = 7
_BAR_CELLS = 16
_BUILT_IN = "(no server)"
_CAVEATS = (
    "Costs are at today's list prices. The totals are what the provider reported; their split is "
    "an estimate. Savings are replayed on these sessions, less the turns that they add. They "
    "overlap, so do not add them up. Histories omit a few requests, such as those for titles."
)
CAUSES = {
    "idle": "a pause outlasted the cache",
    "tools": "the tools changed",
    "system": "the system prompt changed",
    "model": "the model changed",
    "history": "earlier messages changed",
    "compaction": "the context was compacted",
    "unknown": "the log does not say why",
}


def profile_parts(
    profile: Profile, *, verbose: bool = False, is_page: bool = False
) -> Iterator[Part]:
    if not profile.requests:
        yield Text("No requests were found.", "bold")
        yield Text(
            "Without a path, profile reads the last 30 days of Claude Code, Codex, Gemini CLI and "
            "opencode. Look further back with --since all, or name a history or a log of requests."
        )
        yield Text("To count what your servers add to every request, run: tooltax audit")
        yield from _notes(profile)
        return
    yield from _summary(profile)
    yield from _advice(profile, indent="" if is_page else "   ")
    if verbose:
        yield from _details(profile, None, 0)
        yield Text(_CAVEATS, "dim")
        return
    yield from _details(profile, _ROWS, _LEAST_SHARE * sum(profile.parts.values()))
    if is_page:
        everything = [*_definitions(profile, None), *_results(profile, None, 0), Text(_CAVEATS)]
        yield Fold("Every tool, and the caveats", everything)
    else:
        yield Text("--verbose lists every tool, and the caveats.", "dim")


def _details(profile: Profile, rows: int | None, least: float) -> Iterator[Part]:
    """Yield the tables that account for at least `least` tokens, each with so many rows."""
    if sum(cost.carried_tokens for cost in profile.definitions) >= least:
        yield from _definitions(profile, rows)
    yield from _results(profile, rows, least)
    yield from _misses(profile)
    yield from _notes(profile)


def _summary(profile: Profile) -> Iterator[Part]:
    total = sum(profile.parts.values())
    scope = f"{plural(profile.sessions, 'session')}, {plural(profile.requests, 'request')}"
    if profile.days and profile.days > 1:
        scope += f" over {profile.days:,} days"
    context = (
        f"The context held {_tokens(total / profile.requests)} tokens on average, and "
        f"{_tokens(profile.largest_context)} at most."
    )
    if profile.dollars is None or not profile.billed or profile.subscription:
        yield Text(f"{scope}: {_tokens(total)} input tokens.", "bold")
    else:
        yield Text(f"{scope}: {dollars(profile.dollars)} at list prices.", "bold")
    if profile.billed:
        context += f" {percent(profile.billed.cache_read / (total or 1))} came from the cache."
    if profile.subscription and profile.dollars is not None:
        context += f" A plan paid for this; at list prices it would be {dollars(profile.dollars)}."
    yield Text(context)
    labels = {"prefix": "System prompt, definitions", "results": "Tools' results"}
    tokens = profile.parts | ({"output": profile.billed.output} if profile.billed else {})
    weights = tokens if profile.subscription or not profile.dollars else profile.part_dollars
    whole = sum(weights[part] for part in tokens) or 1
    table = [
        (
            labels.get(part, part.capitalize()),
            _tokens(count),
            _price(profile.part_dollars.get(part)),
            percent(weights[part] / whole),
            text_bar(weights[part] / whole, _BAR_CELLS),
        )
        for part, count in tokens.items()
    ]
    yield Table(("", "tokens", "cost", "share", ""), table, "lrrrl")


def _definitions(profile: Profile, rows: int | None) -> Iterator[Part]:
    servers: dict[str, list[DefinitionCost]] = {}
    for cost in profile.definitions:
        servers.setdefault(cost.server or _BUILT_IN, []).append(cost)
    if not servers:
        return
    called = {tool.name for tool in profile.tools if tool.calls}
    ordered = sorted(servers.items(), key=lambda pair: -sum(c.carried_tokens for c in pair[1]))
    table = [
        (
            server,
            f"{len(costs):,}",
            f"{sum(cost.name in called for cost in costs):,}",
            _tokens(sum(cost.tokens for cost in costs)),
            _tokens(sum(cost.carried_tokens for cost in costs)),
            _price(_sum(cost.dollars for cost in costs)),
        )
        for server, costs in ordered[:rows]
    ]
    yield Heading("Definitions, which every request carries")
    yield Table(("server", "tools", "called", "tokens", "carried", "cost"), table, "lrrrrr")


def _results(profile: Profile, rows: int | None, least: float) -> Iterator[Part]:
    if not profile.tools:
        return
    yield Heading("Results, which every later request carries again")
    yield _tool_table("tool", [(tool.name, tool) for tool in profile.tools[:rows]])
    servers = by_server(profile)
    if any(total.server and total.carried_tokens >= least for total in servers):
        yield _tool_table("server", [(t.server or _BUILT_IN, t) for t in servers[:rows]])
    if profile.search_turns and profile.search_cost.tokens >= least:
        price = "" if profile.dollars is None else f", {dollars(profile.search_cost.dollars)}"
        yield Text(
            f"Searching for tools added {plural(profile.search_turns, 'turn')}: "
            f"{_tokens(profile.search_cost.tokens)} input tokens{price}."
        )


def _tool_table(title: str, tools: Sequence[tuple[str, ToolCost]]) -> Table:
    table = [
        (
            label,
            f"{tool.calls:,}",
            _tokens(tool.result_tokens),
            _tokens(tool.carried_tokens),
            _price(tool.dollars),
        )
        for label, tool in tools
    ]
    return Table((title, "calls", "returned", "carried", "cost"), table, "lrrrr")


def _misses(profile: Profile) -> Iterator[Part]:
    causes: dict[str, list[CacheMiss]] = {}
    uses_cache = not profile.billed or profile.billed.cache_read or profile.billed.cache_write
    for miss in profile.cache_misses:
        cause = CAUSES[miss.cause] if uses_cache else "no request used the cache"
        causes.setdefault(cause, []).append(miss)
    if not causes:
        return
    ordered = sorted(causes.items(), key=lambda pair: -sum(miss.tokens for miss in pair[1]))
    table = [
        (
            cause,
            f"{len(misses):,}",
            _tokens(sum(miss.tokens for miss in misses)),
            _price(_sum(miss.dollars for miss in misses)),
        )
        for cause, misses in ordered
    ]
    yield Heading("Cache misses")
    yield Table(("cause", "misses", "tokens", "extra cost"), table, "lrrr")


def _notes(profile: Profile) -> Iterator[Part]:
    notes = []
    if profile.unbilled_requests:
        notes.append(
            f"The log has no usage for {plural(profile.unbilled_requests, 'request')}, so their "
            "input is counted offline, and priced as if the cache were used."
        )
    if models := [model or "an unnamed model" for model in profile.unpriced_models]:
        notes.append(f"The costs leave out {first_few(models, 3)}; give a price with --price.")
    if skipped := sum(history.skipped for history in profile.histories):
        notes.append(f"Skipped as cut off or unknown: {plural(skipped, 'line')}.")
    if unreadable := sum(history.unreadable for history in profile.histories):
        notes.append(f"{plural(unreadable, 'file')} could not be read.")
    if notes:
        yield Text(" ".join(notes), "dim")


def _advice(profile: Profile, indent: str) -> Iterator[Part]:
    yield Heading("What would save most")
    if not any((advice.command or "").startswith("tooltax") for advice in profile.advice):
        if profile.from_clients:
            yield Text(_nothing_to_offer(profile))
        elif not profile.advice:
            yield Text("tooltax has nothing to offer for these sessions: no change would pay.")
    for number, advice in enumerate(profile.advice, 1):
        yield Text(f"{number}. Save {_saving(advice, profile)}. {advice.action}", hanging=3)
        if advice.command:
            yield Verbatim(indent + advice.command)
    if profile.advice and profile.days and profile.days < _FEW_DAYS:
        days = "this one" if profile.days == 1 else f"these {profile.days}"
        yield Text(f"The monthly figures suppose 30 days like {days}.", "dim")


def _nothing_to_offer(profile: Profile) -> str:
    if any(tool.server in profile.wrapped for tool in profile.tools):
        return "tooltax is installed for these servers. See what it has saved: tooltax status"
    text = "tooltax has nothing to offer for these sessions: it shrinks what MCP servers send, and"
    if from_servers := sum(tool.carried_tokens for tool in profile.tools if tool.server):
        share = percent(from_servers / sum(profile.parts.values()))
        text += f" their results were {share} of the input."
    else:
        text += " none sent the model a result."
    if profile.advice:
        return f"{text} You can do this without it:"
    if not profile.definitions:
        text += " The logs lack the definitions; to price those, run: tooltax audit --unused"
    return text


def _saving(advice: Advice, profile: Profile) -> str:
    period = "a month" if profile.days else "on these sessions"
    if advice.dollars is None or (profile.subscription and advice.tokens):
        return f"{_tokens(advice.tokens)} tokens {period}"
    share = percent((advice.replayed_dollars or 0) / (profile.dollars or 1))
    return f"{share}, or {dollars(advice.dollars)} {period}"


def _sum(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def _price(amount: float | None) -> str:
    return "" if amount is None else dollars(amount)


def _tokens(count: float) -> str:
    return f"{count / 1e6:,.1f}M" if count >= 1e6 else f"{count:,.0f}"
