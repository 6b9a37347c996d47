"""Forecasts what a session does with the tools, from past usage or else from defaults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp
from statistics import fmean
from typing import NamedTuple, Self

from tooltax.catalog import Catalog
from tooltax.cost import READ_BACK, TaskShape, saved_by_clipping
from tooltax.results import ResultsSetting
from tooltax.sessions import CallCounts

OWN_PROMPT = 10_000
"""The tokens of the client's system prompt and own tools."""
OWN_GROWTH = 500
"""The tokens that a request adds to the conversation, apart from these tools' results."""

_CALLS_PER_REQUEST = 0.5
_RESULT_TOKENS = 1000
_COMPACTED = 0.8
# How likely a first call is on a server that was never used, against one that was.
_IDLE_WEIGHT = 0.1


class Use(NamedTuple):
    """How much one session is expected to use a tool."""

    calls: float
    chance: float
    """Of any call at all."""


class Extra(NamedTuple):
    """What something adds in the middle of a session."""

    tokens: float = 0
    turns: float = 0


@dataclass(frozen=True)
class Forecast:
    requests: int
    uses: Mapping[str, Use]
    """For every tool, by key."""
    result_tokens: Mapping[str, Sequence[int]]
    sessions: int
    """How many past sessions it rests on."""

    @classmethod
    def of(cls, catalog: Catalog, usage: CallCounts, requests: int | None = None) -> Self:
        """Forecast a session of `requests` requests, or else of the usual length."""
        past = [session for session in usage.sessions if session.requests]
        counts, firsts = Counter[str](), Counter[str]()
        for session in past:
            own = {key: count for key, count in session.calls.items() if key in usage.calls}
            counts.update(own)
            firsts.update(own.keys())
        if not counts and (usage.total or not usage.covered):
            past = []  # These sessions did not have the tools.
        length = fmean(session.requests for session in past) if past else TaskShape.calls
        rate = max(counts.total(), 1) / (length * len(past)) if past else _CALLS_PER_REQUEST
        requests, uses = requests or round(length), {}
        for key, share in _shares(catalog, usage).items():
            calls = share * rate * requests
            chance = min(calls * firsts[key] / counts[key], 1) if counts[key] else 1 - exp(-calls)
            uses[key] = Use(calls, chance)
        return cls(requests, uses, usage.result_tokens, len(past))

    @property
    def calls(self) -> float:
        return sum(use.calls for use in self.uses.values())

    def result(self, key: str, setting: ResultsSetting) -> Extra:
        """Return what one result of a tool adds. No saving is claimed on results never seen."""
        sizes = self.result_tokens.get(key)
        if not sizes or setting == "raw":
            return Extra(fmean(sizes or [_RESULT_TOKENS]))
        compacted = [size * _COMPACTED for size in sizes]
        if setting == "compact":
            return Extra(fmean(compacted))
        return Extra(
            fmean(size - saved_by_clipping(size, setting) for size in compacted),
            READ_BACK * fmean(size > setting for size in compacted),
        )


def _shares(catalog: Catalog, usage: CallCounts) -> dict[str, float]:
    """Give each tool its share of the next calls.

    The tools that were called only once show how often a new one turns up, and those called twice
    how often one of them comes back (Good and Turing).
    """
    once, twice = (1 + sum(count == n for count in usage.calls.values()) for n in (1, 2))
    single = min(2 * twice / once, 1)
    counts = {key: single if count == 1 else count for key, count in usage.calls.items()}
    idle = set(idle_servers(catalog, usage))
    weights = {tool.key: _IDLE_WEIGHT if tool.server in idle else 1 for tool in catalog}
    total, calls = sum(weights.values()), sum(counts.values()) + once
    return {
        key: (counts.get(key, 0) + once * weight / total) / calls for key, weight in weights.items()
    }


def idle_servers(catalog: Catalog, usage: CallCounts) -> list[str]:
    """Name the servers that a history covers, and of which it shows no call."""
    return [
        server.name
        for server in catalog.servers
        if server.tools and len(usage.never_called(server.tools)) == len(server.tools)
    ]
