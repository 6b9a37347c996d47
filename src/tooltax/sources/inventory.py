"""The servers that the sources name, before any is launched."""

import re
import shlex
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tooltax._util.text import one_line
from tooltax.catalog import Command, Remote, Server, ServerSpec, Tool
from tooltax.sources.bodies import by_agent, combined

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup

_LONGEST_EFFECT = 2000


@dataclass(frozen=True)
class ProjectFile:
    """Holds the servers of a project's config that was found, not named. They need consent."""

    path: Path
    specs: tuple[ServerSpec, ...]

    def describe(self) -> str:
        """Say what consent would run, without secrets."""
        heading = f"{one_line(str(self.path))} belongs to this project. To list its tools, tooltax:"
        return "\n".join([heading, *map(_effect, self.specs)])


def _effect(spec: ServerSpec) -> str:
    from tooltax.connect import redactor_for

    launch = spec.launch
    if isinstance(launch, Command):
        action, names = f"runs {shlex.join([launch.program, *launch.args])}", [*launch.env]
    else:
        action, names = f"connects to {launch.url}", [*launch.headers]
    settings = f", setting {', '.join(names)}" if names else ""
    variables = f", with your {', '.join(spec.substituted)}" if spec.substituted else ""
    return "  " + redactor_for(spec).quote(f"{action}{settings}{variables}", _LONGEST_EFFECT)


@dataclass(frozen=True)
class Inventory:
    """Lists the servers that the sources name, and the clients that they belong to."""

    members: tuple[Server | ServerSpec, ...] = ()
    """Every server, in order, under a name that no other has."""
    setups: "tuple[ClientSetup, ...]" = ()
    """One for each client among the sources. Its `servers` are keyed by the members' names."""
    unapproved: tuple[ProjectFile, ...] = ()
    """Their servers are `skipped` members until `approve` says otherwise."""
    notices: tuple[str, ...] = ()
    """What was passed over, one line each."""

    @property
    def saved(self) -> tuple[Server, ...]:
        """Servers that need no launch: saved lists, and entries that failed or are skipped."""
        return tuple(member for member in self.members if isinstance(member, Server))

    @property
    def live(self) -> tuple[ServerSpec, ...]:
        """Servers that may be launched."""
        return tuple(member for member in self.members if isinstance(member, ServerSpec))

    def approve(self, consent: Callable[[ProjectFile], bool]) -> Self:
        """Ask about each project file once. The servers of those with a yes become live."""
        approved = [file for file in self.unapproved if consent(file)]
        specs = {spec.name: spec for file in approved for spec in file.specs}
        return replace(
            self,
            members=tuple(specs.get(member.name, member) for member in self.members),
            unapproved=tuple(file for file in self.unapproved if file not in approved),
        )


class InventoryBuilder:
    """Builds an inventory from many sources, with each server once and under its own name."""

    def __init__(self) -> None:
        self._setups: list[ClientSetup] = []
        self.notices: list[str] = []
        self._members: dict[str, Server | ServerSpec] = {}
        self._names: dict[Hashable, str] = {}
        self._numbers: dict[str, Iterator[int]] = {}
        self._found_in: dict[str, Path] = {}

    def add_saved(self, server: Server, origin: str) -> str:
        """Return the server's name here. `origin` is a word that tells it from a namesake."""
        name = self._free_name(server.name, origin)
        self._members[name] = renamed(server, name)
        return name

    def add_unreachable(self, server: Server, origin: str) -> str:
        """Add an entry that cannot be launched, once even if two clients read its file."""
        identity = (server.name, server.error)
        if identity not in self._names:
            self._names[identity] = self.add_saved(server, origin)
        return self._names[identity]

    def add_setup(self, setup: "ClientSetup") -> None:
        """Add a client's setup. It replaces that client's setups whose servers it all holds."""
        servers = set(setup.servers or ())
        same_client = [other for other in self._setups if other.profile is setup.profile]
        if not any(servers <= set(other.servers or ()) for other in same_client):
            covered = [other for other in same_client if set(other.servers or ()) <= servers]
            self._setups = [*(other for other in self._setups if other not in covered), setup]

    def add_live(self, spec: ServerSpec, origin: str, found_in: Path | None = None) -> str:
        """Add a server to launch. One that was only `found_in` a project needs consent."""
        identity = (spec.name, launch_identity(spec.launch), spec.tool_filter)
        name = self._names.get(identity)
        if name is None:
            name = self._names[identity] = self._free_name(spec.name, origin)
            self._members[name] = replace(spec, name=name)
            if found_in:
                self._found_in[name] = found_in
        elif name in self._found_in and not found_in:
            del self._found_in[name]
            self._members[name] = replace(spec, name=name)
        return name

    def combine_requests(self) -> None:
        """Make one server of the request bodies of each agent, which must not be added up."""
        saved = (member for member in self._members.values() if isinstance(member, Server))
        for requests in by_agent([server for server in saved if server.requests]):
            if len(requests) == 1:
                continue
            for request in requests:
                del self._members[request.name]
            server = combined(requests)
            folder = Path(server.path or "").absolute().parent.name
            self.add_saved(renamed(server, folder or server.name), "requests")

    def inventory(self) -> Inventory:
        members = dict(self._members)
        waiting: dict[Path, list[ServerSpec]] = {}
        for name, path in self._found_in.items():
            spec = members[name]
            assert isinstance(spec, ServerSpec)
            waiting.setdefault(path, []).append(spec)
            reason = f"a project's file is not launched unasked. If you trust it, name it: {path}"
            members[name] = Server(name, status="skipped", error=reason)
        return Inventory(
            tuple(members.values()),
            tuple(self._setups),
            tuple(ProjectFile(path, tuple(specs)) for path, specs in waiting.items()),
            tuple(dict.fromkeys(self.notices)),
        )

    def _free_name(self, name: str, origin: str) -> str:
        """Find an unused name. The first server keeps its own, so a new source renames nothing."""
        word = re.sub(r"[\W_]+", "-", origin).strip("-")
        qualified = f"{name}-{word}" if word and word != name else name
        numbers = self._numbers.setdefault(qualified, count(2))
        candidates = chain((name, qualified), (f"{qualified}-{number}" for number in numbers))
        return next(candidate for candidate in candidates if candidate not in self._members)


def launch_identity(launch: Command | Remote) -> Hashable:
    """Return a key that is equal for entries that start the same server, in any client."""
    if isinstance(launch, Remote):
        return launch.url, frozenset(launch.headers.items()), launch.transport == "sse"
    return launch.program, launch.args, frozenset(launch.env.items()), launch.cwd


def renamed(server: Server, name: str) -> Server:
    if server.name == name:
        return server
    tools = tuple(Tool(name, tool.definition) for tool in server.tools)
    return replace(server, name=name, tools=tools)
