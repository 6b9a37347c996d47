"""What a rule is given: the servers that it is on for, their clients, and ways to count."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from tooltax.audit.findings import Finding, Place, Severity
from tooltax.audit.inputs import AuditInput
from tooltax.catalog import Catalog, Json, Server, Tool
from tooltax.clients import CLIENTS, UNKNOWN_CLIENT, ClientSetup, up_front
from tooltax.policy import AuditSettings
from tooltax.schema import Path, walk

_NOTABLE_TOKENS = 100
_MANY_TOKENS = 500
_LARGE_SHARE = 0.1


@dataclass(frozen=True)
class ServerGroup:
    """Servers that are loaded together: one client's, or those given without a client."""

    servers: tuple[Server, ...]
    clients: tuple[ClientSetup, ...]
    """The clients whose limits apply: those of `--for`, else the source."""
    source: ClientSetup | None
    """The known client whose config has these servers."""
    deferred: frozenset[str]
    """The keys of the tools that are held back until a search finds them."""
    unlisted: frozenset[str]
    """The keys of the tools that the client never sees, behind an installed gateway."""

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
        """The `server` of a finding about the whole group, which is empty if it has several."""
        return self.servers[0].name if len(self.servers) == 1 else ""

    @property
    def in_client(self) -> str:
        """A phrase for a message, such as " in Cursor", or "" without a client."""
        return f" in {self.source.profile.title}" if self.source else ""


class RuleContext:
    """Gives a rule the servers to check, counts tokens for it, and builds its findings."""

    def __init__(self, given: AuditInput) -> None:
        self.input = given
        self.catalog, self.meter, self.targets = given.catalog, given.meter, given.targets
        self.settings = given.settings or AuditSettings()
        self.rule = ""
        self.servers = tuple(server for server in self.catalog.servers if server.status == "ok")
        """The servers that listed their tools, less what the policy switches the rule off for."""
        self.groups = _restricted(_server_groups(given), self.servers)
        """The same servers, by what is loaded together."""
        self.notes: list[str] = []
        self._nodes: dict[int, list[tuple[Path, Json]]] = {}

    def for_rule(self, rule: str) -> Self:
        """Copy the context for one rule. The copies share their notes and their counts."""
        own, is_off = copy(self), self.settings.is_off
        own.rule = rule
        if rule in self.settings.named_rules:
            own.servers = tuple(
                replace(
                    server,
                    tools=tuple(t for t in server.tools if not is_off(rule, t.server, t.name)),
                )
                for server in self.servers
                if not is_off(rule, server.name)
            )
            own.groups = _restricted(self.groups, own.servers)
        return own

    def possible_clients(self, group: ServerGroup) -> Sequence[ClientSetup]:
        """Return the group's clients, or every known client if the user has named no target."""
        if group.clients or self.targets:
            return group.clients
        return [ClientSetup(profile) for profile in CLIENTS.values()]

    def nodes(self, tool: Tool) -> list[tuple[Path, Json]]:
        """List every schema inside the input schema of one of the catalog's tools."""
        if id(tool) not in self._nodes:
            self._nodes[id(tool)] = list(walk(tool.input_schema))
        return self._nodes[id(tool)]

    def tokens(self, tools: Sequence[Tool]) -> int:
        """Count some of the catalog's tools, without the provider's hidden prompt."""
        return self.meter.total(tools)

    def saving(self, before: Sequence[Tool], after: Sequence[Tool], beside: str = "") -> int:
        """Count the tokens saved by replacing `before` with `after` and the text `beside`."""
        counter = self.meter.counter

        def offline(tools: Sequence[Tool]) -> int:
            return sum(count.total for count in counter.tools(tool.definition for tool in tools))

        now = self.tokens(before)
        # Of a live count, the share that is saved offline is taken, so like is set against like.
        whole = offline(before) if self.input.live else now
        left = offline(after) + (counter.text(beside) if beside else 0)
        return round(now * max(whole - left, 0) / max(whole, 1))

    def share(self, server: str, tokens: int) -> float:
        """Return `tokens` as a share of all of a server's tools, whatever is switched off."""
        return tokens / max(self.tokens(self.catalog.server(server).tools), 1)

    def severity_of_waste(self, server: str, tokens: int) -> Severity:
        """Rate waste as a warning if it is large, or large for a server of this size."""
        large_for_it = tokens >= _NOTABLE_TOKENS and self.share(server, tokens) >= _LARGE_SHARE
        return "warning" if tokens >= _MANY_TOKENS or large_for_it else "note"

    def note(self, sentence: str) -> None:
        """Tell the user something about how the check was made."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def finding(
        self,
        severity: Severity,
        server: str,
        message: str,
        fix: str,
        places: Iterable[Place] = (),
        tokens_saved: int = 0,
    ) -> Finding:
        distinct = tuple(dict.fromkeys(places))
        return Finding(self.rule, severity, server, message, fix, distinct, tokens_saved)


def place_in_schema(tool: Tool, path: Path) -> Place:
    return Place(tool.name, ("inputSchema", *path))


def _server_groups(given: AuditInput) -> list[ServerGroup]:
    groups = [_group(given, setup.own(given.catalog), setup) for setup in given.setups]
    owned = {server.name for group in groups for server in group.servers}
    if rest := tuple(server for server in given.catalog.servers if server.name not in owned):
        groups.append(_group(given, Catalog(rest), None))
    return groups


def _group(given: AuditInput, own: Catalog, origin: ClientSetup | None) -> ServerGroup:
    def deferred_by(client: ClientSetup) -> frozenset[str]:
        meter = given.meter.for_default(client.model)
        exposure = up_front(
            client,
            own,
            model=meter.counter.profile.name,
            context_window=meter.context_window,
            count_tokens=meter.total,
        )
        return frozenset(tool.key for tool in (*exposure.named, *exposure.hidden))

    source = origin if origin and origin.profile is not UNKNOWN_CLIENT else None
    named = [
        source if source and source.profile.id == name else ClientSetup(CLIENTS[name])
        for name in given.targets
        if name in CLIENTS
    ]
    clients = named or ([source] if source else [])
    held_back = [deferred_by(client) for client in ([source] if source else clients)]
    deferred = frozenset.intersection(*held_back) if held_back else frozenset[str]()
    behind_gateway = frozenset[str]()
    if origin and origin.gateways:
        from tooltax.exposure import unlisted  # It loads all that serves tools.

        behind_gateway = unlisted(origin, own)
    return ServerGroup(own.servers, tuple(clients), source, deferred | own.deferred, behind_gateway)


def _restricted(groups: Sequence[ServerGroup], servers: Sequence[Server]) -> list[ServerGroup]:
    """Keep only these servers in each group, with the tools that they have here."""
    kept = {server.name: server for server in servers}
    return [
        replace(group, servers=tuple(kept[s.name] for s in group.servers if s.name in kept))
        for group in groups
    ]
