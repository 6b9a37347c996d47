"""Past calls, put down to the tools of a catalog."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tooltax.catalog import Catalog, Tool
from tooltax.clients import CLIENTS, ClientSetup
from tooltax.sessions.history import GATEWAY, History, read_histories

# Codex ends a name that clashes or is too long in a hash.
_HASHED = re.compile(r"(.{16,}?)_?[0-9a-f]{12}")


@dataclass(frozen=True)
class Tally:
    """`Tally()` is no usage at all."""

    calls: Mapping[str, int] = field(default_factory=dict)
    """By key, the most used first. A tool that was never called is absent."""
    covered: frozenset[str] = frozenset()
    """The servers whose calls the histories would show. Only their tools can be called unused."""
    histories: tuple[History, ...] = ()
    elsewhere: int = 0
    """Calls of tools that are not in the catalog."""

    @property
    def total(self) -> int:
        return sum(self.calls.values())

    def of(self, catalog: Catalog) -> Self:
        """The calls of one part of the catalog."""
        return replace(self, calls={key: n for key, n in self.calls.items() if catalog.get(key)})

    def never_called(self, tools: Iterable[Tool]) -> list[Tool]:
        return [one for one in tools if one.server in self.covered and one.key not in self.calls]


def read_usage(
    catalog: Catalog, setups: Sequence[ClientSetup] = (), paths: Sequence[Path] = ()
) -> Tally:
    """From these files and folders; by default, from the gateway's and the clients' own."""
    return tally(read_histories(paths), catalog, setups)


def tally(histories: Sequence[History], catalog: Catalog, setups: Sequence[ClientSetup]) -> Tally:
    logged, direct, relayed = Counter[str](), Counter[str](), Counter[str]()
    elsewhere = 0
    for history in histories:
        if history.origin == GATEWAY:
            elsewhere += _add(
                history.calls, lambda key: [*filter(None, [catalog.get(key)])], logged
            )
        else:
            own = [setup for setup in setups if setup.profile.id == history.origin]
            elsewhere += _add(history.calls, _by_name(_client_names(catalog, own)), direct)
            _add(history.relayed, _by_name(_gateway_names(catalog)), relayed)
    # Both ends record a call through the gateway, and either record may have been pruned.
    through_gateway = logged | relayed
    calls = dict(sorted((direct + through_gateway).items(), key=lambda pair: (-pair[1], pair[0])))
    through = {tool.server for tool in catalog if tool.key in through_gateway}
    called = {tool.server for tool in catalog if tool.key in calls}
    covered = through | _covered(histories, catalog, setups, called, through)
    return Tally(calls, frozenset(covered), tuple(histories), elsewhere)


def _covered(
    histories: Sequence[History],
    catalog: Catalog,
    setups: Sequence[ClientSetup],
    called: set[str],
    through_gateway: set[str],
) -> set[str]:
    """A client's servers need its own history, or a log that the user has named as theirs.

    Servers of no known client need a call, or any history that the user has named.
    """
    read = {each.origin: each for each in histories if each.first is not None or each.calls}
    log_is_named = GATEWAY in read and read[GATEWAY].named
    covered, loose = set[str](), {server.name for server in catalog.servers}
    for setup in setups:
        own = set(setup.servers or ()) if setup.profile.id in CLIENTS else set()
        loose -= own
        if setup.profile.id in read or (log_is_named and own & through_gateway):
            covered |= own
    return covered | (loose if any(each.named for each in read.values()) else loose & called)


def _add(calls: Counter[str], find: Callable[[str], Sequence[Tool]], to: Counter[str]) -> int:
    """Returns the calls left over. A name that fits several tools counts for each, so that none
    of them is taken for unused."""
    left = 0
    for name, count in calls.items():
        tools = find(name)
        to.update({tool.key: count for tool in tools})
        left += 0 if tools else count
    return left


def _client_names(catalog: Catalog, setups: Sequence[ClientSetup]) -> Iterator[tuple[str, Tool]]:
    for tool in catalog:
        for server in {setup.server_name(tool.server) for setup in setups} or {tool.server}:
            yield f"mcp__{server}__{tool.name}", tool


def _gateway_names(catalog: Catalog) -> Iterator[tuple[str, Tool]]:
    return ((name, tool) for tool in catalog for name in (tool.key, tool.name))


def _by_name(spellings: Iterable[tuple[str, Tool]]) -> Callable[[str], list[Tool]]:
    """Clients differ in the characters that they replace, so names are compared without them."""
    names: dict[str, list[Tool]] = {}
    for name, tool in spellings:
        names.setdefault(_plain(name), []).append(tool)

    def find(name: str) -> list[Tool]:
        if (name := _plain(name)) in names:
            return names[name]
        cut = _HASHED.fullmatch(name)
        return (
            [tool for full in names if full.startswith(cut[1]) for tool in names[full]]
            if cut
            else []
        )

    return find


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name)
