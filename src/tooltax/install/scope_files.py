"""Holds the files of one scope of a client, with the edits that are planned for them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tooltax.clients import (
    ClientProfile,
    ClientSetup,
    Entry,
    Layer,
    Machine,
    Scope,
    added_environment,
    counted_layers,
    existing_layers,
    layered_setup,
    places,
)
from tooltax.errors import TooltaxError
from tooltax.install.config_file import FileAsRead
from tooltax.install.config_text import ConfigText

SCOPES: tuple[Scope, ...] = ("user", "local", "project")


class ScopeFiles:
    """The configs of a scope, as seen from the current folder. Only `write` changes a file."""

    def __init__(self, profile: ClientProfile, scope: Scope) -> None:
        if profile.read_only:
            raise TooltaxError(
                f"tooltax reads {profile.title}'s config, but does not install there. "
                "Put `tooltax wrap --` before a server's command by hand."
            )
        self.profile, self.scope, self.machine = profile, scope, Machine.current()
        self.private: set[Path] = set()
        """The files that become owner-only."""
        self._layers = existing_layers(list(places(profile, self.machine)), self.machine)
        self._read: dict[Path, FileAsRead] = {}
        self._texts: dict[Path, ConfigText] = {}

    def text(self, path: Path) -> ConfigText:
        if path not in self._texts:
            self._read[path] = FileAsRead.read(path)
            self._texts[path] = ConfigText(path, self._read[path].text)
        return self._texts[path]

    def edit(self, text: ConfigText) -> None:
        self._texts[text.file] = text

    @property
    def layers(self) -> list[Layer]:
        """Returns all of the client's files here, with the edits so far."""
        return [
            replace(layer, data=self.text(layer.path).data) if self._is_own(layer) else layer
            for layer in self._layers
        ]

    @property
    def tables(self) -> list[Layer]:
        """Returns the files that hold this scope's entries."""
        return list(filter(self._is_own, counted_layers(self.layers)))

    def entries(self) -> Iterator[Entry]:
        return (entry for layer in self.tables for entry in layer.entries())

    def setup(self) -> ClientSetup:
        """Return the client with just this scope's servers, and for the user's also plugins'."""
        layers, plugins = self.layers, []
        if self.scope == "user":  # They load in every project, whatever this one overrides.
            layers = [layer for layer in layers if layer.kind.scope in ("user", "managed")]
            if self.profile.plugins and self.profile.hook_files:
                plugins = list(self.profile.plugins.installed(layers, self.machine))
        environ = {**self.machine.environ, **added_environment(self.profile, layers)}
        whole = layered_setup(self.profile, layers, replace(self.machine, environ=environ), plugins)
        editable = {(entry.file, entry.path) for entry in self.entries()}
        own = {
            name: server
            for name, server in (whole.servers or {}).items()
            if server.entry.plugin or (server.entry.file, server.entry.path) in editable
        }
        return replace(whole, servers=own)

    @property
    def changed(self) -> list[FileAsRead]:
        return [file for path, file in self._read.items() if self._texts[path].text != file.text]

    def require_writable(self, *, scope_is_named: bool) -> None:
        for file in self.changed:
            file.require_replaceable()
            if not scope_is_named and file.is_tracked:
                raise TooltaxError(
                    f"{file.path} is tracked by git. To change it, name it: --scope {self.scope}"
                )

    def write(self) -> None:
        self.require_writable(scope_is_named=True)
        for file in self.changed:
            file.write(self._texts[file.path].text, private=file.path in self.private)

    def _is_own(self, layer: Layer) -> bool:
        kind = layer.kind
        return kind.scope == self.scope and kind.root is not None and not kind.foreign
