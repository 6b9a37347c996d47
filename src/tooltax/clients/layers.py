"""A client's config files, found and parsed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tooltax._util.documents import dig, parse_document
from tooltax._util.reading import read_text
from tooltax.catalog import Json
from tooltax.clients.entries import Entry, looks_like_entry
from tooltax.clients.machine import Machine
from tooltax.clients.profile import THIS_PROJECT, ClientProfile, ConfigFile
from tooltax.errors import TooltaxError


@dataclass(frozen=True)
class Layer:
    """One file in one scope."""

    kind: ConfigFile
    path: Path
    root: tuple[str, ...] | None
    data: Json = field(repr=False)

    @classmethod
    def of(cls, kind: ConfigFile, path: Path, data: Json, machine: Machine) -> "Layer":
        root = kind.root
        if root and THIS_PROJECT in root:
            at = root.index(THIS_PROJECT)
            root = (*root[:at], _project_key(dig(data, root[:at]), machine), *root[at + 1 :])
        elif root and kind.may_be_bare and root[0] not in data and holds_entries(data):
            root = ()
        return cls(kind, path, root, data)

    @property
    def settings(self) -> Json:
        """What stands beside the entries."""
        if self.root is None:
            return {self.kind.section: self.data} if self.kind.section else self.data
        beside = dig(self.data, self.root[:-1]) if self.root else None
        return beside if isinstance(beside, dict) else {}

    @property
    def table(self) -> Any:
        return None if self.root is None else dig(self.data, self.root)

    def entries(self) -> list[Entry]:
        if self.root is None or not self.table:
            return []
        if not isinstance(self.table, dict):
            raise TooltaxError(f"{self.path}: `{self.root[-1]}` must map names to servers.")
        return [
            Entry(name, raw, self.path, self.kind.scope, (*self.root, name))
            for name, raw in self.table.items()
            # JSON has no comments, so people write them as keys.
            if not (isinstance(raw, str) and name.startswith(("/", "_", "#", "$")))
        ]


def holds_entries(table: Any) -> bool:
    return isinstance(table, dict) and any(map(looks_like_entry, table.values()))


def places(profile: ClientProfile, machine: Machine) -> Iterator[tuple[ConfigFile, Path]]:
    """Every path at which the client looks, lowest precedence first."""
    own = {kind_index: _own_path(kind, machine) for kind_index, kind in enumerate(profile.files)}
    taken = {os.path.realpath(path) for path in own.values() if path}
    for kind, path in zip(profile.files, own.values(), strict=True):
        if path and path.name.startswith("*"):
            yield from ((kind, each) for each in sorted(path.parent.glob(path.name)))
        elif path:
            yield kind, path
        elif kind.scope == "project":
            found = (folder / str(kind.path) for folder in machine.folders(kind.reach))
            # In the home folder, the user's file is also at the project file's path.
            yield from ((kind, each) for each in found if os.path.realpath(each) not in taken)


def is_installed(profile: ClientProfile, machine: Machine) -> bool:
    found = places(profile, machine)
    return any(os.path.isfile(path) for kind, path in found if not kind.borrowed)  # noqa: PTH113


def existing_layers(found: list[tuple[ConfigFile, Path]], machine: Machine) -> list[Layer]:
    paths = dict.fromkeys(path for _, path in found if os.path.isfile(path))  # noqa: PTH113
    documents = {path: _read_config(path) for path in paths}
    return [Layer.of(kind, path, documents[path], machine) for kind, path in found if path in paths]


def readable_layers(found: list[tuple[ConfigFile, Path]], machine: Machine) -> list[Layer]:
    """Passes over a broken file, as a client does."""
    documents = {}
    for path in dict.fromkeys(path for _, path in found if os.path.isfile(path)):  # noqa: PTH113
        with suppress(TooltaxError):
            documents[path] = _read_config(path)
    return [Layer.of(kind, at, documents[at], machine) for kind, at in found if at in documents]


def counted_layers(layers: list[Layer]) -> list[Layer]:
    """Those whose entries count."""
    holders = [layer for layer in layers if layer.root is not None]
    return [layer for layer in holders if layer.kind.exclusive] or holders


def _read_config(path: Path) -> Json:
    text = read_text(path)
    data = parse_document(text, str(path)) if text.strip() else {}
    if not isinstance(data, dict):
        raise TooltaxError(f"{path}: must hold a JSON object, as the client expects.")
    return data


def _own_path(kind: ConfigFile, machine: Machine) -> Path | None:
    template = kind.path if isinstance(kind.path, str) else kind.path.get(machine.platform, "")
    return None if kind.scope == "project" else machine.locate(template)


def _project_key(projects: Any, machine: Machine) -> str:
    """The repository's root if there is one, unless only the folder itself has a record."""
    folders = (machine.folders("repository")[0], machine.project)
    keys = [key for folder in folders for key in (folder.as_posix(), str(folder))]
    return next((key for key in keys if isinstance(projects, dict) and key in projects), keys[0])
