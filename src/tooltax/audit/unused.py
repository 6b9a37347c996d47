"""The tools and servers that were never called, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltax.catalog import Catalog, Server, Tool
from tooltax.clients import ClientSetup
from tooltax.cost import Meter, TaskCost
from tooltax.sessions import CallCounts, read_usage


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
    tally: CallCounts
    servers: tuple[IdleTools, ...]
    """Every server that the histories cover, the costliest waste first."""
    uncovered: tuple[str, ...]
    """Servers of which the histories can say nothing."""
    cost: TaskCost | None
    """Of the unused definitions over a task, when all are loaded."""

    @property
    def tokens(self) -> int:
        return sum(idle.tokens for idle in self.servers)

    @property
    def tools(self) -> list[Tool]:
        return [tool for idle in self.servers for tool in idle.tools]

    @property
    def idle_servers(self) -> list[str]:
        return [idle.server.name for idle in self.servers if not idle.calls]


def find_unused(
    catalog: Catalog, setups: Sequence[ClientSetup], meter: Meter, paths: Sequence[Path] = ()
) -> Unused:
    """Find the tools that were never called, in these histories or else in the local ones."""
    tally = read_usage(catalog, setups, paths)
    listed = [server for server in catalog.servers if server.tools]
    covered = []
    for server in listed:
        if server.name in tally.covered:
            never_called = tuple(tally.never_called(server.tools))
            calls = sum(tally.calls.get(tool.key, 0) for tool in server.tools)
            covered.append(IdleTools(server, calls, never_called, meter.total(never_called)))
    return Unused(
        tally,
        tuple(sorted(covered, key=lambda idle: -idle.tokens)),
        tuple(server.name for server in listed if server.name not in tally.covered),
        meter.cost(sum(idle.tokens for idle in covered)),
    )
