"""Past calls, put down to the tools of a catalog."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

from tooltax.catalog import Catalog, Tool
from tooltax.clients import CLIENTS, ClientSetup
from tooltax.sessions.loading import GATEWAY, Histories, History
from tooltax.sessions.log import LogReader
from tooltax.sessions.model import Session

# Codex ends a name that clashes or is too long in a hash.
_HASHED = re.compile(r"(.{16,}?)_?[0-9a-f]{12}")
_GATEWAY_CALL = re.compile(
    r".+_call_(?:read|write)_tool|(?:mcp__tooltax[\w-]*?_|(?:mcp_)?tooltax)_(.+)"
)

_Finder = Callable[[str], Sequence[Tool]]


@dataclass(frozen=True)
class SessionUse:
    """What one session did with a catalog's tools."""

    client: str
    requests: int
    calls: Mapping[str, int]
    """By key."""


@dataclass(frozen=True)
class CallCounts:
    """Holds the past calls of each tool. `CallCounts()` stands for no usage at all."""

    calls: Mapping[str, int] = field(default_factory=dict)
    """By key, the most used first. A tool that was never called is absent."""
    covered: frozenset[str] = frozenset()
    """The servers whose calls the histories would show. Only their tools can be called unused."""
    histories: tuple[History, ...] = ()
    elsewhere: int = 0
    """Calls of tools that are not in the catalog."""
    sessions: Sequence[SessionUse] = ()
    """Every session in the clients' histories, also those without a call."""
    result_tokens: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By key, the size of each result that a client's history shows."""

    @property
    def total(self) -> int:
        return sum(self.calls.values())

    def of(self, catalog: Catalog) -> Self:
        """Return the calls of one part of the catalog."""
        return replace(self, calls={key: n for key, n in self.calls.items() if catalog.get(key)})

    def never_called(self, tools: Iterable[Tool]) -> list[Tool]:
        return [
            tool for tool in tools if tool.server in self.covered and tool.key not in self.calls
        ]


def read_usage(
    catalog: Catalog, setups: Sequence[ClientSetup] = (), paths: Sequence[Path] = ()
) -> CallCounts:
    """Count the calls in these files and folders, or else in the gateway's and the clients' own."""
    source, counts = Histories(paths, logs=True), _Counts(catalog, setups)
    for session in source:
        counts.add_session(session)
    counts.add_log(source)
    # Both ends record a call through the gateway, and either record may have been pruned.
    through_gateway = counts.logged | counts.relayed
    total = counts.direct + through_gateway
    calls = dict(sorted(total.items(), key=lambda pair: (-pair[1], pair[0])))
    through = {tool.server for tool in catalog if tool.key in through_gateway}
    called = {tool.server for tool in catalog if tool.key in calls}
    histories = tuple(source.read.values())
    covered = frozenset(through | _covered(histories, catalog, setups, called, through))
    return CallCounts(calls, covered, histories, counts.elsewhere, counts.sessions, counts.results)


class _Counts:
    """A name that fits several tools counts for each, so that none of them is taken for unused."""

    def __init__(self, catalog: Catalog, setups: Sequence[ClientSetup]) -> None:
        self.logged, self.direct, self.relayed = Counter[str](), Counter[str](), Counter[str]()
        self.elsewhere = 0
        self.sessions: list[SessionUse] = []
        self.results: dict[str, list[int]] = {}
        self._catalog = catalog
        self._behind_gateway = _by_name(_gateway_names(catalog))
        self._in_client = cache(lambda client: _by_name(_client_names(catalog, setups, client)))

    def add_log(self, source: Histories) -> None:
        if not source.logs:
            return
        history = source.read[GATEWAY] = History(GATEWAY, source.named, len(source.logs))
        reader = LogReader(source.logs, foreign=source.named)
        for call in reader:
            history.cover(call.time)
            if tool := self._catalog.get(call.name):
                self.logged[tool.key] += 1
            else:
                self.elsewhere += 1
        history.skipped = reader.skipped

    def add_session(self, session: Session) -> None:
        requests = [request for request in session.requests if request.number]
        find = self._in_client(session.client)
        direct, relayed = Counter[str](), Counter[str]()
        names = Counter(name for request in requests for name in request.relayed)
        for name, count in Counter(name for request in requests for name in request.calls).items():
            if gateway := _GATEWAY_CALL.fullmatch(name):
                names[gateway[1] or ""] += count
            elif tools := find(name):
                direct.update({tool.key: count for tool in tools})
            elif session.server_of(name):
                self.elsewhere += count
        for name, count in names.items():
            relayed.update({tool.key: count for tool in self._behind_gateway(name)})
        self.direct += direct
        self.relayed += relayed
        self.sessions.append(SessionUse(session.client, len(requests), direct + relayed))
        for request in requests if direct else ():
            for item in request.items:
                for tool in find(item.tool) if item.tool and not item.kept else ():
                    self.results.setdefault(tool.key, []).append(item.tokens)


def _covered(
    histories: Sequence[History],
    catalog: Catalog,
    setups: Sequence[ClientSetup],
    called: set[str],
    through_gateway: set[str],
) -> set[str]:
    """Name the servers whose calls are known, from their client's history or a named log.

    Servers of no known client need a call, or any history that the user has named.
    """
    read = {history.origin: history for history in histories if history.has_records}
    log_is_named = GATEWAY in read and read[GATEWAY].named
    covered, loose = set[str](), {server.name for server in catalog.servers}
    for setup in setups:
        own = set(setup.servers or ()) if setup.profile.id in CLIENTS else set()
        loose -= own
        if setup.profile.id in read or (log_is_named and own & through_gateway):
            covered |= own
    return covered | (loose if any(history.named for history in read.values()) else loose & called)


def _client_names(
    catalog: Catalog, setups: Sequence[ClientSetup], client: str
) -> Iterator[tuple[str, Tool]]:
    own = [setup for setup in setups if setup.profile.id == client]
    for tool in catalog:
        for server in {setup.server_name(tool.server) for setup in own} or {tool.server}:
            names = {f"mcp__{server}__{tool.name}"}
            if client in CLIENTS:
                names.add(CLIENTS[client].naming.shown(server, tool.name))
            else:
                names |= {tool.key, tool.name}
            yield from ((name, tool) for name in {_plain(name) for name in names})


def _gateway_names(catalog: Catalog) -> Iterator[tuple[str, Tool]]:
    return ((name, tool) for tool in catalog for name in (tool.key, tool.name))


def _by_name(spellings: Iterable[tuple[str, Tool]]) -> _Finder:
    """Client differ in the characters that they replace, so names are compared without them."""
    names: dict[str, list[Tool]] = {}
    for name, tool in spellings:
        names.setdefault(_plain(name), []).append(tool)

    @cache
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
