"""What tools cost over one task or session: their definitions, results and extra turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tooltax._util.text import plural
from tooltax.cost.counter import TokenCounter
from tooltax.cost.prices import PER_MILLION, Prices, Rates
from tooltax.providers import Usage

# Anthropic's search returns five tools unless told otherwise.
_TOOLS_FOUND = 5

TURN_OUTPUT = 100
"""The tokens that the model is assumed to write in a turn."""
READ_BACK = 0.11
"""The share of clipped results that lost a value which was used later, in benchmarks/results.py."""


@dataclass(frozen=True)
class Deferral:
    """The assumptions behind a deferred price. All figures but the counts are tokens."""

    upfront: int
    """In every request: the hidden prompt, the search tool and whatever is not deferred."""
    found: int = 0
    """The definitions that searching loads. They stay in every later request."""
    tools_found: int = 0
    searches: int = 0
    """Each is one more model call, at the start of the task."""
    search_turn: int = 50
    """What the model writes to search. It stays in every later request."""

    @classmethod
    def typical(cls, counter: TokenCounter, deferred: Sequence[int], eager: int = 0) -> "Deferral":
        """Assume one search that finds five tools of average size.

        `deferred` holds each deferred tool's tokens; `eager` is the sum of the others'.
        """
        if not deferred:
            return cls(counter.overhead + eager if eager else 0)
        tools = min(_TOOLS_FOUND, len(deferred))
        upfront = counter.overhead + counter.profile.search_tool + eager
        return cls(upfront, round(tools * sum(deferred) / len(deferred)), tools, searches=1)

    def __str__(self) -> str:
        if not self.searches:
            return f"{self.upfront + self.found:,} tokens up front and no search"
        return (
            f"{self.upfront:,} tokens up front, and {plural(self.searches, 'extra call')} to "
            f"search, finding {plural(self.tools_found, 'tool')} ({self.found:,} tokens)"
        )


@dataclass(frozen=True)
class TaskShape:
    calls: int = 20
    cold_starts: int = 1
    """How many of the calls find the cache empty and write it, the first one included."""
    cache_minimum: int = 0
    """The model's `cache_minimum`. A shorter prefix is billed in full each time."""


@dataclass(frozen=True)
class TaskCost:
    """A task's price in US dollars. The deferred figures are None without a `Deferral`."""

    uncached: float
    cached: float
    cacheable: bool
    deferred: float | None = None
    deferred_cached: float | None = None


def task_cost(
    tokens: int, prices: Prices, task: TaskShape, deferral: Deferral | None = None
) -> TaskCost:
    """Price sending `tokens` of definitions, the overhead included, with every call."""
    uncached, cached = _repeated(tokens, prices, task)
    cacheable = tokens >= task.cache_minimum
    if deferral is None:
        return TaskCost(uncached, cached, cacheable)
    searching = deferral.searches * prices.charge(Usage(deferral.upfront, deferral.search_turn))
    loaded = deferral.upfront + deferral.found + deferral.searches * deferral.search_turn
    deferred, deferred_cached = _repeated(loaded, prices, task)
    return TaskCost(uncached, cached, cacheable, searching + deferred, searching + deferred_cached)


def turn_price(rates: Rates, prompt: float) -> float:
    """Price one more turn in dollars, with its prompt read from the cache."""
    return (prompt * rates.cache_read + TURN_OUTPUT * rates.output) * PER_MILLION


def saved_by_clipping(tokens: float, limit: int) -> float:
    """Count the tokens that clipping takes off a result, net of the page that may be read back."""
    cut = max(tokens - limit, 0)
    return cut - READ_BACK * min(cut, limit)


@dataclass(frozen=True)
class SessionPrices:
    """What one more of each thing adds to the bill of a cached session, in dollars."""

    up_front: float
    """A token that is in every request."""
    later: float
    """A token that arrives halfway, and stays."""
    turn: float
    output: float

    @classmethod
    def of(cls, prices: Prices, task: TaskShape, prompt: int) -> "SessionPrices":
        """Price a session whose prompt has `prompt` tokens halfway."""
        rates, second_half = prices.at(prompt), replace(task, calls=(task.calls + 1) // 2)
        up_front = _repeated(prompt, prices, task)[1] / prompt
        later = _repeated(prompt, prices, second_half)[1] / prompt
        turn = turn_price(rates, prompt) + TURN_OUTPUT * later
        return cls(up_front, later, turn, rates.output * PER_MILLION)

    def price(self, *, up_front: float = 0, later: float = 0, turns: float = 0) -> float:
        return up_front * self.up_front + later * self.later + turns * self.turn


def _repeated(tokens: int, prices: Prices, task: TaskShape) -> tuple[float, float]:
    uncached = task.calls * prices.charge(Usage(tokens))
    if tokens < task.cache_minimum:
        return uncached, uncached
    writes = min(task.cold_starts, task.calls)
    written = writes * prices.charge(Usage(tokens, cache_write=tokens))
    return uncached, written + (task.calls - writes) * prices.charge(
        Usage(tokens, cache_read=tokens)
    )
