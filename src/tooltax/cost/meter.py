"""One model's way of counting and pricing, for every figure of a report."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from tooltax.catalog import Catalog, Tool
from tooltax.cost.counter import TokenCounter, ToolTokens
from tooltax.cost.prices import prices_of
from tooltax.cost.task import Deferral, TaskCost, TaskShape, task_cost
from tooltax.providers import DEFAULT_MODEL, Endpoint

if TYPE_CHECKING:
    from tooltax.cost.live import LiveCount


class Meter:
    """Counts and prices tools for one model, and counts each tool only once."""

    def __init__(
        self,
        model: str | None = None,
        *,
        price: str | None = None,
        calls: int = TaskShape.calls,
        cold_starts: int = TaskShape.cold_starts,
    ) -> None:
        self.counter = TokenCounter(model)
        self.model = self.counter.profile
        self.method = self.counter.method
        self.is_estimate = self.counter.is_estimate
        self.prices = prices_of(model, price)
        self.task = TaskShape(calls, cold_starts, self.model.cache_minimum)
        self.context_window = self.prices.context_window if self.prices else None
        self._endpoint: Endpoint | None = None
        self._price = price
        # The meters of the clients' own models, or None if the user has chosen the model.
        self._by_model: dict[str, Meter] | None = None if model else {self.model.id: self}
        # By identity, with the tool kept alive: two tools of one server can share a key.
        self._counted: dict[int, tuple[Tool, ToolTokens]] = {}

    @property
    def overhead(self) -> int:
        return self.counter.overhead

    def for_default(self, model: str | None) -> "Meter":
        """Return the meter for a client that runs `model`. A model that the user chose wins."""
        if self._by_model is None:
            return self
        model = model or DEFAULT_MODEL
        if model not in self._by_model:
            task = self.task
            meter = Meter(model, price=self._price, calls=task.calls, cold_starts=task.cold_starts)
            meter._by_model = self._by_model
            self._by_model[model] = meter
        return self._by_model[model]

    def ask_provider(self, catalog: Catalog, endpoint: Endpoint) -> str | None:
        """Have the provider count every definition from now on, so that all figures compare.

        Returns a caution about its counts of this catalog, if any.
        """
        live = self._count_live(catalog.tools, endpoint)
        if catalog.tools:
            self._endpoint = endpoint
        self.counter.overhead = max(live.total - sum(live.groups.values()), 0)
        self.method = f"{live.method}; per tool, in the proportions of the offline count"
        self.is_estimate = False
        return live.caution

    def tools(self, tools: Sequence[Tool]) -> list[ToolTokens]:
        new = [tool for tool in tools if id(tool) not in self._counted]
        if new and self._endpoint:
            self._count_live(new, self._endpoint, self.overhead)
        else:
            self._remember(new, self.counter.tools(tool.definition for tool in new))
        return [self._counted[id(tool)][1] for tool in tools]

    def total(self, tools: Sequence[Tool]) -> int:
        return sum(count.total for count in self.tools(tools))

    def request(self, tools: Sequence[Tool]) -> int:
        """Count what loading these tools adds to a request, the hidden prompt included."""
        return self.overhead + self.total(tools) if tools else 0

    def texts(self, texts: Sequence[str]) -> list[int]:
        counts = iter(self.counter.texts(filter(None, texts)))
        return [next(counts) if text else 0 for text in texts]

    def deferral(self, deferred: Sequence[Tool], loaded_tokens: int = 0) -> Deferral:
        sizes = [count.total for count in self.tools(deferred)]
        return Deferral.typical(self.counter, sizes, loaded_tokens)

    def cost(self, tokens: int, deferral: Deferral | None = None) -> TaskCost | None:
        """Price a task, or return None for a model without a known price."""
        return task_cost(tokens, self.prices, self.task, deferral) if self.prices else None

    def _count_live(
        self, tools: Sequence[Tool], endpoint: Endpoint, overhead: int | None = None
    ) -> "LiveCount":
        # Few runs count live, and that code loads every provider's constraints.
        from tooltax.cost.live import count_live

        servers: dict[str, list[Tool]] = {}
        for tool in tools:
            servers.setdefault(tool.server, []).append(tool)
        groups = {name: [tool.definition for tool in own] for name, own in servers.items()}
        live = count_live(groups, endpoint, overhead)
        for name, own in servers.items():
            self._remember(own, _shared_out(live.groups[name], self.counter.tools(groups[name])))
        return live

    def _remember(self, tools: Sequence[Tool], counts: Sequence[ToolTokens]) -> None:
        self._counted |= {id(tool): (tool, own) for tool, own in zip(tools, counts, strict=True)}


def _shared_out(total: int, counts: Sequence[ToolTokens]) -> list[ToolTokens]:
    """Scale the counts so that they add up to exactly `total`."""
    parts = [part for count in counts for part in (count.name, count.description, count.schema)]
    scale = total / max(sum(parts), 1)
    marks = [round(mark * scale) for mark in accumulate(parts, initial=0)]
    scaled = [end - start for start, end in pairwise(marks)]
    return [ToolTokens(*scaled[at : at + 3]) for at in range(0, len(scaled), 3)]
