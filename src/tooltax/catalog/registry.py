"""Servers and the catalog of all their tools."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from tooltax._util.text import first_few
from tooltax.catalog.canonical import digest
from tooltax.catalog.tool import KEY_SEPARATOR, Tool, definition_error, finite
from tooltax.errors import TooltaxError, did_you_mean, nearest

Status = Literal["ok", "failed", "skipped"]

MAX_TOOLS = 100_000

_ERRORS_NAMED = 3


@dataclass(frozen=True)
class Server:
    """What one server listed, or why it listed nothing."""

    name: str
    tools: tuple[Tool, ...] = ()
    status: Status = "ok"
    error: str | None = None
    instructions: str = ""
    notices: tuple[str, ...] = ()
    """Errors that did not stop the listing, one line each."""
    dropped: int = 0
    """How many malformed definitions were left out of `tools`."""
    list_ms: float | None = None
    """How long `tools/list` took, if the server was live."""
    path: str | None = None
    """The saved list that it was read from, if any."""
    requests: int = 0
    """How many request bodies it was read from."""
    model: str | None = None
    """The known model that those requests are for."""
    deferred: frozenset[str] = frozenset()
    """The names of the tools that those requests mark with `defer_loading`."""

    @classmethod
    def from_definitions(
        cls, name: str, definitions: Iterable[Any], *, notices: Iterable[str] = (), **fields: Any
    ) -> Self:
        """Make a server of definitions. A malformed one is left out, with a notice."""
        definitions = list(definitions)
        if len(definitions) > MAX_TOOLS:
            raise TooltaxError(
                f"{name}: has {len(definitions):,} tools, over the limit of {MAX_TOOLS:,} for a "
                "server. Split the list."
            )
        tools, errors, non_finite = [], [], []
        for position, definition in enumerate(definitions, start=1):
            if error := definition_error(tool := Tool(name, definition)):
                label = definition.get("name") if isinstance(definition, dict) else None
                which = repr(label[:80]) if label and isinstance(label, str) else position
                errors.append(f"tool {which} was left out: {error}")
            else:
                tools.append(finite(tool))
                if tools[-1] is not tool:
                    non_finite.append(repr(tool.name[:80]))
        if non_finite:
            where = first_few(non_finite, _ERRORS_NAMED)
            notices = [*notices, f"left out NaN or Infinity, which JSON lacks, in {where}"]
        named = errors[:_ERRORS_NAMED]
        if unnamed := len(errors) - len(named):
            named.append(f"{unnamed:,} more malformed tools were left out")
        return cls(name, tuple(tools), notices=(*notices, *named), dropped=len(errors), **fields)


@dataclass(frozen=True)
class Catalog:
    """All that exists, in the order in which it was listed. Iterating gives the tools."""

    servers: tuple[Server, ...] = ()

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools)

    def __len__(self) -> int:
        return len(self.tools)

    def __repr__(self) -> str:
        return f"<Catalog of {len(self)} tools on {len(self.servers)} servers>"

    @classmethod
    def of(cls, tools: Iterable[Tool]) -> Self:
        by_server: dict[str, list[Tool]] = {}
        for tool in tools:
            by_server.setdefault(tool.server, []).append(tool)
        return cls(tuple(Server(name, tuple(own)) for name, own in by_server.items()))

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(tool for server in self.servers for tool in server.tools)

    @property
    def partial(self) -> bool:
        """Whether some server or tool could not be read."""
        return any(server.status != "ok" or server.dropped for server in self.servers)

    @property
    def model(self) -> str | None:
        """The model that the first request body among the sources is for."""
        return next((server.model for server in self.servers if server.model), None)

    @cached_property
    def deferred(self) -> frozenset[str]:
        """The keys of the tools that their request body defers."""
        return frozenset(
            tool.key
            for server in self.servers
            if server.deferred
            for tool in server.tools
            if tool.name in server.deferred
        )

    @cached_property
    def digest(self) -> str:
        """A digest that is equal for catalogs that mean the same, in any order."""
        return digest(sorted((tool.key, tool.digest) for tool in self.tools))

    def get(self, key: str) -> Tool | None:
        """Return the tool with this key. If a server lists a name twice, the first wins."""
        return self._by_key.get(key)

    def matching(self, name: str) -> tuple[Tool, ...]:
        """Return the tool with this key, or else every tool with this bare name."""
        tool = self.get(name)
        return (tool,) if tool else tuple(self._by_name.get(name, ()))

    def resolve(self, name: str) -> Tool:
        """Return the one tool with this key or bare name, or raise."""
        matches = self.matching(name)
        if not matches:
            close = nearest(name, self._by_key if KEY_SEPARATOR in name else self._by_name, 1)
            hint = "".join(f" Did you mean {self.matching(near)[0].key!r}?" for near in close)
            raise TooltaxError(f"No tool is named {name!r}.{hint}")
        if len(matches) > 1:
            keys = ", ".join(tool.key for tool in matches[:5])
            raise TooltaxError(f"{name!r} is on several servers. Use its key: {keys}.")
        return matches[0]

    def server(self, name: str) -> Server:
        if name not in self._servers:
            raise TooltaxError(f"No server is named {name!r}.{did_you_mean(name, self._servers)}")
        return self._servers[name]

    @cached_property
    def _servers(self) -> dict[str, Server]:
        return {server.name: server for server in self.servers}

    @cached_property
    def _by_key(self) -> dict[str, Tool]:
        by_key: dict[str, Tool] = {}
        for tool in self.tools:
            by_key.setdefault(tool.key, tool)
        return by_key

    @cached_property
    def _by_name(self) -> dict[str, list[Tool]]:
        by_name: dict[str, list[Tool]] = {}
        for tool in self._by_key.values():
            by_name.setdefault(tool.name, []).append(tool)
        return by_name
