"""The tools and servers that were never called, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltax.catalog import Catalog, Server, Tool
from tooltax.clients import ClientSetup
from tooltax.cost import Meter, TaskCost
from tooltax.sessions import Tally, read_usage


@dataclass(frozen=True)
class IdleTools:
    """One server's tools that were never called."""

    server: Server
    calls: int
    """Of its other tools. With none, the whole server is unused."""
    tools: tuple[Tool, ...]
    tokens: int


@dataclass(frozen=True)
class Unused:
    tally: Tally
    servers: tuple[IdleTools, ...]
    """Every server that the histories cover, the costliest waste first."""
    uncovered: tuple[str, ...]
    """Servers of which the histories can say nothing."""
    cost: TaskCost | None
    """Of the unused definitions over a task, when all are loaded."""

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.servers)

    @property
    def tools(self) -> list[Tool]:
        return [tool for each in self.servers for tool in each.tools]

    @property
    def idle_servers(self) -> list[str]:
        return [each.server.name for each in self.servers if not each.calls]


def find_unused(
    catalog: Catalog, setups: Sequence[ClientSetup], meter: Meter, paths: Sequence[Path] = ()
) -> Unused:
    """With no paths, the gateway's log and the clients' local histories are found."""
    return unused_in(catalog, read_usage(catalog, setups, paths), meter)


def unused_in(catalog: Catalog, tally: Tally, meter: Meter) -> Unused:
    listed = [server for server in catalog.servers if server.tools]
    servers = []
    for server in (each for each in listed if each.name in tally.covered):
        idle = tuple(tally.never_called(server.tools))
        calls = sum(tally.calls.get(tool.key, 0) for tool in server.tools)
        servers.append(IdleTools(server, calls, idle, meter.total(idle)))
    return Unused(
        tally,
        tuple(sorted(servers, key=lambda each: -each.tokens)),
        tuple(each.name for each in listed if each.name not in tally.covered),
        meter.cost(sum(each.tokens for each in servers)),
    )
