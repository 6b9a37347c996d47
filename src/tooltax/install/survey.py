"""The servers of one scope, as they are without this gateway, and which of them may move."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tooltax._util.reading import read_text
from tooltax.catalog import ServerSpec
from tooltax.clients import (
    ClientSetup,
    ConfiguredServer,
    Entry,
    Layer,
    Machine,
    Settings,
    added_environment,
    effective,
    layered_setup,
    places,
    readable_layers,
    runs_gateway,
)
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.errors import TooltaxError
from tooltax.install.habits import HABITS, Habits
from tooltax.install.place import Place

_NUMBER = re.compile(r"\d{1,9}(\.\d+)?")


@dataclass(frozen=True)
class Survey:
    place: Place

    @property
    def habits(self) -> Habits:
        return HABITS[self.place.profile.id]

    @cached_property
    def layers(self) -> list[Layer]:
        """The files that hold wherever this scope does."""
        place = self.place
        bare = replace(place.layer, data=place.without_gateway.document)
        return [
            bare if (layer.path, layer.root) == (bare.path, bare.root) else layer
            for layer in place.client.layers
            if place.scope != "user" or layer.kind.scope in ("user", "managed")
        ]

    @cached_property
    def projects(self) -> list[list[Layer]]:
        """For the user's scope, the further files of each project that the client knows."""
        if self.place.scope != "user":
            return []
        client = self.place.client
        known = self.setup.settings.merged(self.habits.projects_key or "")
        others = {Path(key) for key in known if Path(key).is_absolute()} - {client.machine.project}
        here = [layer for layer in client.layers if layer.kind.scope in ("project", "local")]
        return [
            here,
            *(self._files_of(replace(client.machine, project=at)) for at in sorted(others)),
        ]

    @cached_property
    def settings(self) -> list[Settings]:
        """This scope's own, and then as they are in each project."""
        own = self.setup.settings.layers
        added = (tuple(layer.settings for layer in layers) for layers in self.projects if layers)
        return [Settings(own + layers) for layers in ((), *added)]

    @cached_property
    def launcher(self) -> Machine:
        machine = self.place.client.machine
        added = added_environment(self.place.profile, self.layers)
        return replace(machine, environ={**machine.environ, **added})

    @cached_property
    def setup(self) -> ClientSetup:
        """With the servers of this scope alone: no other scope's are started."""
        whole = layered_setup(self.place.profile, self.layers, self.launcher)
        own = {
            name: server
            for name, server in (whole.servers or {}).items()
            if server.entry.scope == self.place.scope and not runs_gateway(server.entry)
        }
        return replace(whole, servers=own)

    @property
    def servers(self) -> dict[str, ConfiguredServer]:
        return dict(self.setup.servers or {})

    @cached_property
    def staying(self) -> dict[str, str]:
        """The entries that cannot move, whatever their tools are, each with the reason."""
        entries = [entry for entry in self.setup.entries if entry.scope == self.place.scope]
        reasons = {entry.name: self._obstacle(entry) for entry in entries}
        return {name: reason for name, reason in reasons.items() if reason}

    @property
    def time_to_start(self) -> float:
        """In seconds: the longest that a server has now, from the client or from the gateway."""
        gateway = self.place.gateway
        limits = [(gateway.option("--timeout") if gateway else None, 1.0)]
        for name, unit in self.habits.start_limits.items():
            limits += [(each.entry.get(name), unit) for each in self.servers.values()]
            limits.append((self.launcher.variable(name), unit))
        given = (
            float(str(limit)) * unit for limit, unit in limits if _NUMBER.fullmatch(str(limit))
        )
        return max([DEFAULT_TIMEOUT, *given])

    @cached_property
    def policy_files(self) -> list[str]:
        """Patterns. A setting may name more files, or folders of them."""
        keys = self.habits.policy_settings
        named = [path for each in self.settings for key in keys for path in each.strings(key)]
        more = (glob.escape(path) + ending for path in named for ending in ("", "/*.toml"))
        return list(dict.fromkeys([*self.habits.policy_files, *more]))

    def texts(self, patterns: Sequence[str]) -> Iterator[tuple[Path, str]]:
        """The readable files that these patterns name."""
        for pattern in patterns:
            names = glob.glob(str(self.launcher.locate(pattern)), recursive=True)  # noqa: PTH207
            for path in filter(Path.is_file, map(Path, sorted(names))):
                with suppress(TooltaxError):
                    yield path, read_text(path)

    def _files_of(self, machine: Machine) -> list[Layer]:
        found = places(self.place.profile, machine)
        return readable_layers([pair for pair in found if pair[0].scope == "project"], machine)

    def _obstacle(self, entry: Entry) -> str | None:
        title = self.place.profile.title
        if runs_gateway(entry):
            return "It is a tooltax gateway itself."
        if entry.name in self.setup.disabled:
            return "It is switched off. Once it is on, install again."
        if not (server := self.servers.get(entry.name)):
            return "An entry in a stronger scope overrides it."
        if server.entry.file != self.place.config.path:
            return f"It is in {server.entry.file}. Move it to {self.place.config.path}."
        if server.entry.path[:-1] != self.place.layer.root:
            return f"It is under `{'.'.join(server.entry.path[:-1])}`, which install does not edit."
        if not isinstance(server.member, ServerSpec):
            return (server.member.error or "").removeprefix(f"{entry.file}: ")
        if key := next(filter(server.entry.get, self.habits.own_keys), None):
            return f"Only {title} can act on its `{key}`. If it does without, remove that key."
        deferral = self.place.profile.deferral
        key, value = (deferral and deferral.always_load) or ("", True)
        if server.entry.get(key) == value:
            return f"Its `{key}` asks {title} to load it whole. If it need not, remove that key."
        return self._bound_namesake(server.entry)

    def _bound_namesake(self, entry: Entry) -> str | None:
        """The client no longer sees an entry that has moved, so it could not override or merge."""
        namesakes = [each for each in self.setup.entries if each.name == entry.name]
        if weaker := next((each for each in namesakes[:-1] if not each.record), None):
            movable = weaker.scope not in (entry.scope, "managed")
            cure = f"Install --scope {weaker.scope} first" if movable else "Keep one of the two"
            return f"It overrides an entry in {weaker.file}, which would load again. {cure}."
        if not self.place.profile.dialect.merges:
            return None
        tables = (
            layer for layers in self.projects for layer in layers if isinstance(layer.table, dict)
        )
        for over in (each for layer in tables for each in layer.entries()):
            if over.name == entry.name and effective([entry, over], merge=True).raw != over.raw:
                return f"{over.file} builds on it. Make the entry there complete."
        return None
