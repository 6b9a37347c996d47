"""Estimates what a client loads with and without the gateway, and which calls need no search."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from tooltax.catalog import Catalog, Tool
from tooltax.clients import UNKNOWN_CLIENT, ClientSetup
from tooltax.cost import Meter
from tooltax.exposure import ClientLoad, client_load, gateway_load, surface_of, wrapped_catalog
from tooltax.policy import Policy
from tooltax.sessions import CallCounts
from tooltax.surface import CALL_READ_TOOL, CALL_WRITE_TOOL, Surface

_GATEWAY_NAME = "tooltax"


@dataclass(frozen=True)
class PlanMetrics:
    """What a set of tools costs a client, and how often it needs a search."""

    tools: int
    """The definitions that the client is given."""
    tokens: int
    """In the first request: definitions, and the names and instructions that a client adds."""
    search_tokens: int
    """What one search adds to the later requests; 0 where none is ever needed."""
    uncached: float | None
    """Dollars a task, with that one search. None for a model without a known price."""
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
    _surfaces: dict[str, Surface] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, catalog: Catalog, meter: Meter, usage: CallCounts, setup: ClientSetup | None = None
    ) -> Self:
        """Narrow the tools and their usage to the client's own, and count in its model."""
        if setup:
            catalog, meter = setup.own(catalog), meter.for_default(setup.model)
        return cls(catalog, meter, usage.of(catalog), setup)

    def surface(self, policy: Policy) -> Surface:
        # A surface keeps what it has worked out, and a policy cannot be hashed.
        if (key := repr(policy)) not in self._surfaces:
            bare = policy.without_tiers()
            self._surfaces[key] = (
                surface_of(self._client, self.catalog, policy)
                if repr(bare) == key
                else self.surface(bare).with_policy(policy)
            )
        return self._surfaces[key]

    @cached_property
    def defers(self) -> bool:
        """Say whether the client holds these tools back by itself."""
        return self._load(self.catalog).exposure.defers

    def direct(self, without: Iterable[Tool] = ()) -> PlanMetrics:
        """Measure the servers as they are connected, less the tools in `without`."""
        gone = {tool.key for tool in without}
        servers = [
            replace(server, tools=tuple(tool for tool in server.tools if tool.key not in gone))
            for server in self.catalog.servers
        ]
        return self._listed(
            Catalog(tuple(server for server in servers if server.tools or not gone))
        )

    def wrapped(self, policy: Policy | None = None) -> PlanMetrics:
        """Measure the servers through `wrap`: as their entries are, or all under `policy`."""
        return self._listed(wrapped_catalog(self._client, self.catalog, policy))

    def _listed(self, catalog: Catalog) -> PlanMetrics:
        load = self._load(catalog)
        ready = {tool.key for tool in load.exposure.full}
        return self._metrics(load, ready, [tool for tool in load.catalog if tool.key not in ready])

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
        load = self._gateway_load(surface)
        loaded = {tool.name for tool in load.exposure.full}
        seen = {tool.key for name, tool in surface.shown.items() if name in loaded}
        if loaded & {CALL_READ_TOOL, CALL_WRITE_TOOL}:
            seen.update(surface.listed)
        # A split tool is ready only if all its parts are: no history says which one was called.
        hidden = {
            native.key: native
            for tool in surface.reachable
            if tool.key not in seen
            for native in surface.natives(tool)
        }
        ready = {tool.key for tool in surface.natives()} - hidden.keys()
        return self._metrics(load, ready, list(hidden.values()))

    def _load(self, catalog: Catalog) -> ClientLoad:
        return client_load(self._client, catalog, self.meter)

    def _gateway_load(self, surface: Surface) -> ClientLoad:
        return gateway_load(self._client, self.catalog, {_GATEWAY_NAME: surface}, self.meter)

    @property
    def _client(self) -> ClientSetup:
        return self.setup or ClientSetup(UNKNOWN_CLIENT)

    def _metrics(self, load: ClientLoad, ready: set[str], hidden: list[Tool]) -> PlanMetrics:
        tokens = load.up_front_tokens
        search = replace(self.meter.deferral(hidden), upfront=tokens)
        cost = self.meter.cost(tokens, search)
        total = self.usage.total
        return PlanMetrics(
            len(load.catalog),
            tokens,
            search.found + search.searches * search.search_turn,
            cost.deferred if cost else None,
            cost.deferred_cached if cost else None,
            sum(self.usage.calls.get(key, 0) for key in ready) / total if total else None,
            frozenset(ready),
        )
