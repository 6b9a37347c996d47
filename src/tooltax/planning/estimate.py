"""Estimates the bill of a session, with the servers as they are and behind the gateway."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from tooltax.catalog import Catalog, Tool
from tooltax.clients import UNKNOWN_CLIENT, ClientSetup
from tooltax.cost import TURN_OUTPUT, Meter, Prices, Rates, SessionPrices
from tooltax.exposure import ClientLoad, client_load, current_load, gateway_load, surface_of
from tooltax.planning.forecast import OWN_GROWTH, OWN_PROMPT, Extra, Forecast, Use
from tooltax.policy import Policy
from tooltax.results import ResultsSetting
from tooltax.sessions import CallCounts
from tooltax.surface import CALL_READ_TOOL, CALL_WRITE_TOOL, Surface

Tier = Literal["eager", "listed", "named", "hidden"]

_GATEWAY_NAME = "tooltax"
# For a model without a price, only the usual ratios matter.
_USUAL_PRICES = Prices((Rates(1, 5, 0.1, 1.25, 2),))
# One search in five has to be followed by another turn.
_SEARCH = Extra(tokens=700, turns=1.2)
_WRONG_GUESSES = 0.1


@dataclass(frozen=True)
class PlanMetrics:
    """What a set of tools costs a client, and how often a call needs a turn before it."""

    tools: int
    """The definitions that the client is given."""
    tokens: int
    """In the first request: definitions, and the names and instructions that a client adds."""
    bill: float
    """Of a whole session. It is in dollars only if the model's price is known."""
    no_extra_turn: float
    """The expected share of calls that need neither a search nor a second attempt."""
    uncached: float | None
    """Dollars a task for the definitions alone, with one search if any tool needs one."""
    cached: float | None
    no_search: float | None
    """The share of past calls that need no search. None without usage."""
    ready: frozenset[str]
    """The keys of the native tools that need no search."""


@dataclass(frozen=True)
class ShownTokens:
    """The tokens of all that the model is shown of a gateway."""

    tools: int
    instructions: int
    hidden_prompt: int
    """The provider's, which any tool at all incurs. It is no part of the total."""

    @property
    def total(self) -> int:
        return self.tools + self.instructions


@dataclass(frozen=True)
class PlanEstimator:
    """Measures policies against one catalog, client, model and usage."""

    catalog: Catalog
    meter: Meter
    usage: CallCounts
    setup: ClientSetup | None = None
    requests: int | None = None
    """The length of a session, if the user has given it."""
    _surfaces: dict[str, Surface] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        meter: Meter,
        usage: CallCounts,
        setup: ClientSetup | None = None,
        requests: int | None = None,
    ) -> Self:
        """Narrow the tools and their usage to the client's own, and count in its model."""
        if setup:
            catalog, meter = setup.own(catalog), meter.for_default(setup.model)
            own = [session for session in usage.sessions if session.client == setup.profile.id]
            # Results that came through `wrap` are shaped already.
            wrapped = {name for name, server in (setup.servers or {}).items() if server.wrapper}
            shaped = {tool.key for tool in catalog if tool.server in wrapped}
            sizes = {key: sizes for key, sizes in usage.result_tokens.items() if key not in shaped}
            usage = replace(usage, sessions=own or usage.sessions, result_tokens=sizes)
        return cls(catalog, meter, usage.of(catalog), setup, requests)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast.of(self.catalog, self.usage, self.requests)

    @property
    def client(self) -> ClientSetup:
        return self.setup or ClientSetup(UNKNOWN_CLIENT)

    @cached_property
    def defers(self) -> bool:
        """Say whether the client holds these tools back by itself."""
        return client_load(self.client, self.catalog, self.meter).exposure.defers

    @cached_property
    def prices(self) -> SessionPrices:
        """The prices by which tiers and results settings are chosen."""
        results = sum(
            use.calls * self.forecast.result(key, "raw").tokens
            for key, use in self.forecast.uses.items()
        )
        return self._prices(0, results)

    def surface(self, policy: Policy) -> Surface:
        # A surface keeps what it has worked out, and a policy cannot be hashed.
        if (key := repr(policy)) not in self._surfaces:
            bare = policy.without_tiers()
            self._surfaces[key] = (
                surface_of(self.client, self.catalog, policy)
                if repr(bare) == key
                else self.surface(bare).with_policy(policy)
            )
        return self._surfaces[key]

    def uses(self, surface: Surface) -> dict[str, Use]:
        """Forecast each reachable tool: a merge has its members' use, and a split shares it."""
        natives = {tool.key: surface.natives(tool) for tool in surface.reachable}
        parts = Counter(native.key for own in natives.values() for native in own)
        uses = {}
        for key, own in natives.items():
            shares = [(self.forecast.uses[native.key], parts[native.key]) for native in own]
            chance = sum(use.chance / count for use, count in shares)
            uses[key] = Use(sum(use.calls / count for use, count in shares), min(chance, 1))
        return uses

    def first_use(self, tool: Tool, tier: Tier, *, writes: bool = False) -> Extra:
        """Return what the first call of a tool in this tier adds to a session."""
        if tier == "eager":
            return Extra()
        if tier == "hidden":
            return _SEARCH
        guesses = _WRONG_GUESSES if tier == "named" else 0
        return Extra(self.meter.total([tool]), 1 if writes else guesses)

    def current(self) -> PlanMetrics:
        """Measure what the client loads now, with whatever of tooltax is installed."""
        return self._measure(current_load(self.client, self.catalog, self.meter))

    def direct(self, without: Iterable[Tool] = ()) -> PlanMetrics:
        """Measure the servers connected directly, less the tools in `without`."""
        gone = {tool.key for tool in without}
        servers = [
            replace(server, tools=tuple(tool for tool in server.tools if tool.key not in gone))
            for server in self.catalog.servers
        ]
        catalog = Catalog(tuple(server for server in servers if server.tools or not gone))
        return self._measure(client_load(self.client, catalog, self.meter))

    def shown(self, surface: Surface) -> ShownTokens:
        """Count what a budget bounds, without working out the hidden tools."""
        load = self._gateway_load(surface)
        return ShownTokens(
            load.loaded_tokens + load.prefix_tokens - load.hidden_prompt_tokens,
            # They count even for a client that is not known to pass them on.
            load.instruction_tokens or self.meter.texts([surface.instructions])[0],
            load.hidden_prompt_tokens,
        )

    def served(self, surface: Surface) -> PlanMetrics:
        """Measure the gateway as the client's one server."""
        return self._measure(self._gateway_load(surface))

    def _measure(self, load: ClientLoad) -> PlanMetrics:
        """Measure the servers that are connected directly, and those behind each gateway."""
        first, gateways = load.exposure, load.gateways
        behind = {tool.server for surface in gateways.values() for tool in surface.catalog}
        indirect = behind.union(gateways)
        natives = [tool for tool in load.catalog if tool.server not in indirect]
        deferred = {tool.key for tool in (*first.named, *first.hidden)}
        hidden = [tool for tool in natives if tool.key in deferred]
        firsts = [(self.forecast.uses[t.key].chance, self._client_search(t)) for t in hidden]
        results: dict[str, ResultsSetting] = {}
        for name, surface in gateways.items():
            loaded = {tool.name for tool in first.full if tool.server == name}
            its_firsts, its_hidden = self._first_uses(surface, loaded)
            its_natives = surface.natives()
            firsts += its_firsts
            hidden += its_hidden
            natives += its_natives
            results |= {tool.key: surface.mode.results_setting(tool) for tool in its_natives}
        ready = {tool.key for tool in natives} - {tool.key for tool in hidden}
        given = len(first.full) + len(first.named) + len(first.hidden)
        return self._metrics(load, given, ready, hidden, firsts, results)

    def _first_uses(
        self, surface: Surface, loaded: set[str]
    ) -> tuple[list[tuple[float, Extra]], list[Tool]]:
        """Return the chance and cost of each tool's first use, and the tools that need a search."""
        mode, uses = surface.mode, self.uses(surface)
        can_call = bool(loaded & {CALL_READ_TOOL, CALL_WRITE_TOOL})
        listed, named = (surface.listed, mode.named) if can_call else ({}, {})
        firsts, hidden = [], list[Tool]()
        for exposed in (exposed for exposed in surface.lookup.all() if exposed.allowed):
            tool, name = exposed.tool, mode.names.get(exposed.tool.key)
            if name in loaded or tool.key in listed or tool.key in named:
                tier: Tier = "named" if tool.key in named else "listed"
                tier = tier if mode.shortens(exposed) else "eager"
                extra = self.first_use(tool, tier, writes=not exposed.read_only)
            else:
                extra = self._client_search(tool) if name else _SEARCH
                # No history says which part of a split tool was called, so one counts for all.
                hidden += surface.natives(tool)
            firsts.append((uses[tool.key].chance, extra))
        return firsts, hidden

    def _client_search(self, tool: Tool) -> Extra:
        return Extra(self.meter.total([tool]), 1)

    def _gateway_load(self, surface: Surface) -> ClientLoad:
        return gateway_load(self.client, self.catalog, {_GATEWAY_NAME: surface}, self.meter)

    def _prices(self, tokens: int, arriving: float) -> SessionPrices:
        listed, requests = self.meter.prices, self.forecast.requests
        prices = listed if listed and listed.tiers[0].input else _USUAL_PRICES
        halfway = OWN_PROMPT + tokens + round((requests * OWN_GROWTH + arriving) / 2)
        return SessionPrices.of(prices, replace(self.meter.task, calls=requests), halfway)

    def _metrics(
        self,
        load: ClientLoad,
        given: int,
        ready: set[str],
        hidden: list[Tool],
        firsts: list[tuple[float, Extra]],
        results: Mapping[str, ResultsSetting],
    ) -> PlanMetrics:
        """Add up a session. `firsts` holds the chance and the cost of each tool's first use."""
        forecast, tokens, total = self.forecast, load.up_front_tokens, self.usage.total
        extras = firsts + [
            (use.calls, forecast.result(key, results.get(key, "raw")))
            for key, use in forecast.uses.items()
        ]
        arriving = sum(times * extra.tokens for times, extra in extras)
        prices = self._prices(tokens, arriving)
        bill = forecast.requests * TURN_OUTPUT * prices.output + prices.price(
            up_front=OWN_PROMPT + tokens,
            later=forecast.requests * OWN_GROWTH + arriving,
            turns=sum(times * extra.turns for times, extra in extras),
        )
        delayed = sum(chance * min(extra.turns, 1) for chance, extra in firsts)
        cost = self.meter.cost(tokens, replace(self.meter.deferral(hidden), upfront=tokens))
        return PlanMetrics(
            given,
            tokens,
            bill,
            max(1 - delayed / (forecast.calls or 1), 0),
            cost.deferred if cost else None,
            cost.deferred_cached if cost else None,
            sum(self.usage.calls.get(key, 0) for key in ready) / total if total else None,
            frozenset(ready),
        )
