"""What tool definitions cost over one task: sent each time, cached, or deferred."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltax._util.text import plural
from tooltax.cost.counter import TokenCounter
from tooltax.cost.prices import Prices
from tooltax.providers import Usage

# Anthropic's search returns five tools unless told otherwise.
_TOOLS_FOUND = 5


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


def _repeated(tokens: int, prices: Prices, task: TaskShape) -> tuple[float, float]:
    uncached = task.calls * prices.charge(Usage(tokens))
    if tokens < task.cache_minimum:
        return uncached, uncached
    writes = min(task.cold_starts, task.calls)
    written = writes * prices.charge(Usage(tokens, cache_write=tokens))
    return uncached, written + (task.calls - writes) * prices.charge(
        Usage(tokens, cache_read=tokens)
    )
