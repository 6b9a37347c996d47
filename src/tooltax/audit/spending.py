"""What is really sent with each request, and what that costs over a task."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tooltax.cost import Deferral, Meter, TaskShape, task_cost

if TYPE_CHECKING:
    from tooltax.audit.measurement import Measurement
    from tooltax.exposure import ClientLoad


@dataclass(frozen=True)
class Spending:
    """One way of loading the tools, priced in its own model."""

    title: str
    meter: Meter
    task: TaskShape
    load: Deferral
    """What loads up front and, where tools are deferred, what a search adds."""

    @property
    def cached(self) -> float | None:
        """The dollars for a task with prompt caching, or None without a known price."""
        return self._dollars("deferred_cached")

    @property
    def uncached(self) -> float | None:
        return self._dollars("deferred")

    def _dollars(self, amount: str) -> float | None:
        prices = self.meter.prices
        return getattr(task_cost(0, prices, self.task, self.load), amount) if prices else None


def client_spending(client: ClientLoad) -> Spending:
    """Price only what the client loads: a deferred tool costs nothing until a search finds it."""
    from tooltax.clients import UNKNOWN_CLIENT

    profile, meter = client.setup.profile, client.meter
    searches = client.exposure.defers
    load = replace(client.deferral if searches else Deferral(0), upfront=client.up_front_tokens)
    # A known client's own prompt is long enough to be cached, however few the tools are.
    task = meter.task if profile is UNKNOWN_CLIENT else replace(meter.task, cache_minimum=0)
    return Spending(profile.title, meter, task, load)


def spendings(measured: Measurement) -> list[Spending]:
    """Price each client or, without one, the tools as they load and then the other way."""
    if measured.sole_client or len(measured.clients) > 1:
        return [client_spending(client) for client in measured.clients]
    meter = measured.meter
    whole = Spending("With every tool loaded", meter, meter.task, Deferral(measured.tokens))
    if measured.request.deferred:
        return [replace(whole, title="As the request defers them", load=measured.deferral), whole]
    deferred = replace(whole, title="If deferred behind a search", load=measured.deferral)
    return [whole] if measured.is_small else [whole, deferred]
