"""Which servers are loaded together, and which clients' limits they must meet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from tooltax.audit.rules.context import Context
from tooltax.catalog import Catalog, Server, Tool
from tooltax.clients import CLIENTS, UNKNOWN_CLIENT, ClientSetup, up_front
from tooltax.exposure import unlisted


@dataclass(frozen=True)
class Setup:
    """One client's servers, or those given without a client. Setups are never summed."""

    servers: tuple[Server, ...]
    clients: tuple[ClientSetup, ...]
    """Whose limits apply: those of `--for`, else the source, if that is a known client."""
    source: ClientSetup | None
    deferred: frozenset[str]
    """The keys of the tools that the client holds back until a search finds them."""
    unlisted: frozenset[str] = frozenset()
    """The keys of those that the client never sees, behind an installed gateway."""

    @cached_property
    def tools(self) -> list[Tool]:
        return [tool for server in self.servers for tool in server.tools]

    @cached_property
    def listed(self) -> list[Tool]:
        return [tool for tool in self.tools if tool.key not in self.unlisted]

    @cached_property
    def loaded(self) -> list[Tool]:
        """The tools whose definitions are sent up front."""
        return [tool for tool in self.listed if tool.key not in self.deferred]

    @property
    def name(self) -> str:
        """For the `server` of a finding about the whole."""
        return self.servers[0].name if len(self.servers) == 1 else ""

    @property
    def where(self) -> str:
        """To end a clause with."""
        return f" in {self.source.profile.title}" if self.source else ""

    def among(self, servers: dict[str, Server]) -> "Setup":
        """With only these servers, as they are given."""
        return replace(
            self, servers=tuple(servers[s.name] for s in self.servers if s.name in servers)
        )


def setups_of(context: Context, count_tokens: Callable[[Iterable[Tool]], int]) -> list[Setup]:
    groups: list[tuple[Catalog, ClientSetup | None]] = [
        (client.own(context.catalog), client) for client in context.setups
    ]
    owned = {server.name for own, _ in groups for server in own.servers}
    if rest := tuple(server for server in context.catalog.servers if server.name not in owned):
        groups.append((Catalog(rest), None))

    def deferred_by(client: ClientSetup, own: Catalog) -> frozenset[str]:
        meter = context.meter and context.meter.for_default(client.model)
        prices = (meter or context).prices
        exposure = up_front(
            client,
            own,
            model=(meter or context).counter.profile.name,
            context_window=prices.context_window if prices else None,
            count_tokens=meter.total if meter else count_tokens,
        )
        return frozenset(tool.key for tool in (*exposure.named, *exposure.hidden))

    setups = []
    for own, origin in groups:
        source = origin if origin and origin.profile is not UNKNOWN_CLIENT else None
        clients = _asked_for(context.targets, source) or ([source] if source else [])
        held_back = [deferred_by(client, own) for client in ([source] if source else clients)]
        deferred = frozenset.intersection(*held_back) if held_back else frozenset[str]()
        deferred |= own.deferred
        behind = unlisted(origin, own) if origin else frozenset[str]()
        setups.append(Setup(own.servers, tuple(clients), source, deferred, behind))
    return setups


def _asked_for(targets: Iterable[str], source: ClientSetup | None) -> list[ClientSetup]:
    return [
        source if source and source.profile.id == name else ClientSetup(CLIENTS[name])
        for name in targets
        if name in CLIENTS
    ]
