"""The running totals of sessions: the bill, its parts, each tool's share and the misses."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from tooltax.cost import Prices, Rates, prices_of
from tooltax.profile.model import CacheMiss, Cost, DefinitionCost, ToolCost
from tooltax.providers import Usage
from tooltax.sessions import FAST, Cause, Session

MILLION = 1e6
NO_PRICE = Prices((Rates(0, 0, 0, 0, 0),))
# What fast mode costs, as a multiple of the usual prices. The first match counts.
_FAST_FACTORS = (
    *(("opus-4-6", 6), ("opus-4-7", 6), ("claude", 2)),
    *(("gpt-5.5", 2.5), ("gpt-5-mini", 1.8), ("gpt-4.1", 1.75), ("gpt-", 2)),
)


@dataclass
class ClientUse:
    """What the advice needs to know of one client's sessions."""

    sessions: int = 0
    requests: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    prefix_token: Cost = field(default_factory=Cost)
    """What one more token in every prefix would have cost."""
    turns: Cost = field(default_factory=Cost)
    """What one more request after each would have cost."""
    compacting: dict[str, Cost] = field(default_factory=dict)
    """By tool, what compacting its results would have saved."""
    clipping: dict[str, Cost] = field(default_factory=dict)
    """By tool, what clipping them would then have saved, net of reading some back."""
    hour_cache: float = 0
    """What the one-hour cache would have saved, net of its dearer writes."""
    caching: float = 0
    """What Claude's cache would have saved in the sessions that do not use it."""
    reordered: float = 0
    """The price of the misses in which only the order of the tools had changed."""
    changed: dict[Cause, float] = field(default_factory=dict)
    """By cause, the price of the other misses."""


class Totals:
    """Holds totals only, so its size does not depend on that of the sessions."""

    def __init__(self, price: str | None, compacted: Mapping[str, tuple[int, int]]) -> None:
        self.compacted = compacted
        """By tool, the tokens of some of its results, before and after they are compacted."""
        self.requests = self.unbilled = self.on_subscription = self.largest = 0
        self.billed = Usage()
        self.prefix, self.input = Cost(), Cost()
        self.recording: Path | None = None
        """A log that `compare` can take the tools from."""
        self.output_dollars = 0.0
        self.tools: dict[str, ToolCost] = {}
        self.definitions: dict[tuple[str, str], DefinitionCost] = {}
        self.search_turns, self.search_cost = 0, Cost()
        self.misses: list[CacheMiss] = []
        self.clients: dict[str, ClientUse] = {}
        self.times: list[float] = []
        """Of each session's first and last request."""
        self._price = price
        self._prices: dict[str, Prices] = {}

    @property
    def priced(self) -> bool:
        return any(prices is not NO_PRICE for prices in self._prices.values())

    @property
    def unpriced_models(self) -> list[str]:
        return sorted(model for model, prices in self._prices.items() if prices is NO_PRICE)

    def prices(self, model: str) -> Prices:
        if model not in self._prices:
            # A request that names no model has no list price.
            listed = _list_prices(model) if model else None
            given = prices_of(model, self._price) if self._price else None
            self._prices[model] = listed or given or NO_PRICE
        return self._prices[model]

    def add_output(self, model: str, tokens: int) -> None:
        self.billed += Usage(output=tokens)
        self.output_dollars += tokens * self.prices(model).at(0).output / MILLION

    def tool(self, name: str, session: Session) -> ToolCost:
        if name not in self.tools:
            self.tools[name] = ToolCost(name, session.server_of(name))
        return self.tools[name]


def _list_prices(model: str) -> Prices | None:
    factor = next((factor for name, factor in _FAST_FACTORS if name in model), None)
    if not (factor and model.endswith(FAST)):
        return prices_of(model)
    if not (usual := prices_of(model.removesuffix(FAST))):
        return None
    return replace(usual, tiers=(Rates(*(factor * rate for rate in astuple(usual.tiers[0]))),))
