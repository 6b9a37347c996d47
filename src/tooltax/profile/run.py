"""Profiles sessions: the function behind `tooltax profile`."""

import math
import os
import re
import time
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from tooltax.cost import prices_of
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.profile.advice import advise
from tooltax.profile.model import Profile, Timeline
from tooltax.profile.replay import add_session
from tooltax.profile.stored import StoredProfile
from tooltax.profile.totals import Totals
from tooltax.sessions import HISTORY_CLIENTS, Histories, read_savings

_DAY = 86_400
_MONTH_DAYS = 30
_SECONDS = {"h": 3600, "d": _DAY, "w": 7 * _DAY}


def profile(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    *,
    client: str | None = None,
    since: str | None = None,
    price: str | None = None,
    timelines: int = 0,
) -> Profile:
    """Say what the sessions in these files and folders cost, or else those of the last 30 days.

    `since` is an age such as `7d`, a date, or `all`. `price` is for models without a known one.
    `timelines` is how many of the costliest sessions to keep, request by request.
    """
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if client and client not in HISTORY_CLIENTS:
        raise TooltaxError(
            f"No history of {client!r} can be read.{did_you_mean(client, HISTORY_CLIENTS)} "
            f"Choose from {', '.join(HISTORY_CLIENTS)}."
        )
    if price is not None:
        prices_of(price=price)  # A bad one is refused before any file is read.
    start = _start(since or ("all" if named else "30d"))
    source = Histories(named, client=client, since=start)
    savings = read_savings(time.time() - _SECONDS["w"])
    wrapped = [(saving.client, saving.server) for saving in savings]
    stored = StoredProfile(source, (named, client, since, price, timelines, wrapped))
    if result := stored.get(start):
        return result
    totals = Totals(price, source.compacted)
    session_ids: set[str] = set()
    kept: list[Timeline] = []
    for session in source:
        session_ids.add(session.id)
        kept.append(add_session(totals, session))
        if timelines:
            kept.sort(
                key=lambda line: (line.dollars or 0, len(line.session.requests)), reverse=True
            )
        del kept[timelines:]
    for model, tokens in source.late_output.items():
        totals.add_output(model, tokens)
    totals.recording = source.recording
    result = _profile_of(totals, wrapped)
    result.sessions, result.timelines = source.count(session_ids), kept
    result.histories = list(source.read.values())
    stored.put(result, first=min(totals.times, default=math.inf))
    return result


def _start(since: str) -> float | None:
    if since == "all":
        return None
    if age := re.fullmatch(r"(\d{1,6})([hdw])", since):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(since).timestamp()
    except (ValueError, OverflowError, OSError):
        raise TooltaxError(
            f"--since: cannot use {since[:40]!r}. Give an age such as 12h, 30d or 2w, a date such "
            "as 2027-01-31, or all."
        ) from None


def _profile_of(totals: Totals, wrapped: list[tuple[str, str]]) -> Profile:
    tools = sorted(totals.tools.values(), key=lambda t: (-t.carried_tokens, -t.calls, t.name))
    prefix, results = int(totals.prefix.tokens), sum(tool.carried_tokens for tool in tools)
    conversation = int(totals.input.tokens) - prefix - results
    times = totals.times
    days = max(math.ceil((max(times) - min(times)) / _DAY), 1) if times else None
    result = Profile(
        requests=totals.requests,
        billed=totals.billed if totals.requests > totals.unbilled else None,
        parts={"prefix": prefix, "results": results, "conversation": conversation},
        tools=tools,
        definitions=sorted(totals.definitions.values(), key=lambda cost: -cost.carried_tokens),
        search_turns=totals.search_turns,
        search_cost=totals.search_cost,
        cache_misses=sorted(totals.misses, key=lambda miss: miss.session),
        advice=advise(totals, _MONTH_DAYS / days if days else 1, wrapped),
        wrapped=[server for client, server in wrapped if client in totals.clients],
        from_clients=any(totals.clients),
        days=days,
        largest_context=totals.largest,
        subscription=totals.on_subscription * 2 > totals.requests,
        unbilled_requests=totals.unbilled,
        unpriced_models=totals.unpriced_models,
    )
    if totals.priced:
        carrying = sum(tool.dollars or 0 for tool in tools)
        result.dollars = totals.input.dollars + totals.output_dollars
        result.part_dollars = {
            "prefix": totals.prefix.dollars,
            "results": carrying,
            "conversation": max(totals.input.dollars - totals.prefix.dollars - carrying, 0),
            "output": totals.output_dollars,
        }
    return result
