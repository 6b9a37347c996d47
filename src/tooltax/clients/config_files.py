"""Finds a client's config files, and parses them into layers."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tooltax._util.reading import dig, parse_document, read_text
from tooltax.catalog import Json
from tooltax.clients.dialect import Dialect, Entry, Scope, Unpacked, by_key, holds_entries
from tooltax.clients.environment import Machine, Platform, Reach
from tooltax.clients.settings import Settings
from tooltax.errors import TooltaxError

if TYPE_CHECKING:
    from tooltax.clients.profile import ClientProfile

THIS_PROJECT = "<project>"
"""In a root, the key that is the project's path."""


@dataclass(frozen=True)
class ConfigFile:
    """One place where a client looks for servers or settings."""

    scope: Scope
    path: str | Mapping[Platform, str]
    """A template for `Machine.locate`, whose last part may start with `*`. For the project scope,
    a path within the project."""
    root: tuple[str, ...] | None = ("mcpServers",)
    """The keys that lead to the entries. None for a file that holds only settings."""
    reach: Reach = "project"
    """How far above the project's folder the client looks for it."""
    unpack: Callable[[Any], Unpacked] = by_key
    """Yields the entries of what stands at the root."""
    dialect: Dialect | None = None
    """The dialect of its entries, if that is not the client's usual one."""
    may_be_bare: bool = False
    """The entries may also stand at the top of the file."""
    exclusive: bool = False
    """If it exists, no other file's entries count."""
    borrowed: bool = False
    """It is another client's file, so it does not show that this one is installed."""
    personal: bool = False
    """It is in the project's folder, but not meant to be committed."""
    section: str | None = None
    """The key under which `Settings` shows the file, if not at the top."""

    @property
    def foreign(self) -> bool:
        """Says whether it is another client's file, and is read in that client's dialect."""
        return self.borrowed and self.dialect is not None


@dataclass(frozen=True)
class Layer:
    """One parsed file in one scope."""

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
        """Returns what stands beside the entries."""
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
        kind = self.kind
        try:
            unpacked = list(kind.unpack(self.table))
        except TooltaxError as error:
            raise TooltaxError(f"{self.path}: `{self.root[-1]}` {error}.") from None
        return [
            Entry(keys[-1], raw, self.path, kind.scope, (*self.root, *keys), dialect=kind.dialect)
            for keys, raw in unpacked
        ]


def found_at(*root: str, unpack: Callable[[Any], Unpacked] = by_key) -> ConfigFile:
    """Describe a file that was recognised by its content, with its entries under these keys."""
    return ConfigFile("user", "", root, unpack=unpack)


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def settings_of(layers: Iterable[Layer], machine: Machine | None = None) -> Settings:
    return Settings(tuple(layer.settings for layer in layers), machine.environ if machine else {})


def trusted_settings(layers: Iterable[Layer]) -> Settings:
    """Return the settings without a project's, which may have come from anyone."""
    return settings_of(layer for layer in layers if layer.kind.scope != "project")


def places(profile: "ClientProfile", machine: Machine) -> Iterator[tuple[ConfigFile, Path]]:
    """Yield every path at which the client looks, lowest precedence first."""
    own = [_own_path(kind, machine) for kind in profile.files]
    taken = {os.path.realpath(path) for pattern in own if pattern for path in _matches(pattern)}
    for kind, pattern in zip(profile.files, own, strict=True):
        if pattern:
            yield from ((kind, path) for path in _matches(pattern))
        elif kind.scope == "project":
            folders = machine.folders(kind.reach)
            found = (path for folder in folders for path in _matches(folder / str(kind.path)))
            # In the home folder, the user's file is also at the project file's path.
            yield from ((kind, path) for path in found if os.path.realpath(path) not in taken)


def is_installed(profile: "ClientProfile", machine: Machine) -> bool:
    return any(is_file(path) for kind, path in places(profile, machine) if not kind.borrowed)


def existing_layers(found: list[tuple[ConfigFile, Path]], machine: Machine) -> list[Layer]:
    """Parse the files that exist. A broken one is an error."""
    paths = dict.fromkeys(path for _, path in found if is_file(path))
    documents = {path: read_config(path) for path in paths}
    return [Layer.of(kind, path, documents[path], machine) for kind, path in found if path in paths]


def readable_layers(found: list[tuple[ConfigFile, Path]], machine: Machine) -> list[Layer]:
    """Parse the files that exist, and pass over a broken one as a client does."""
    documents = {}
    for path in dict.fromkeys(path for _, path in found if is_file(path)):
        with suppress(TooltaxError):
            documents[path] = read_config(path)
    return [Layer.of(kind, at, documents[at], machine) for kind, at in found if at in documents]


def counted_layers(layers: list[Layer]) -> list[Layer]:
    """Return the layers whose entries count."""
    holders = [layer for layer in layers if layer.root is not None]
    return [layer for layer in holders if layer.kind.exclusive] or holders


def read_config(path: Path) -> Json:
    """Parse a config file. One that is missing or empty has no keys."""
    text = read_text(path) if is_file(path) else ""
    data = parse_document(text, str(path)) if text.strip() else None
    if not isinstance(data, dict | None):
        shape = "a YAML mapping" if is_yaml(path) else "a JSON object"
        raise TooltaxError(f"{path}: must hold {shape}, as the client expects.")
    return data or {}


def is_file(path: str | Path) -> bool:
    """Say whether a file is there. Unlike `Path.is_file`, it never raises."""
    return os.path.isfile(path)  # noqa: PTH113


def _matches(pattern: Path) -> list[Path]:
    return sorted(pattern.parent.glob(pattern.name)) if pattern.name[:1] == "*" else [pattern]


def _own_path(kind: ConfigFile, machine: Machine) -> Path | None:
    template = kind.path if isinstance(kind.path, str) else kind.path.get(machine.platform, "")
    return None if kind.scope == "project" else machine.locate(template)


def _project_key(projects: Any, machine: Machine) -> str:
    """Return the repository's root as a key, unless only the folder itself has a record."""
    folders = (machine.folders("repository")[0], machine.project)
    keys = [key for folder in folders for key in (folder.as_posix(), str(folder))]
    return next((key for key in keys if isinstance(projects, dict) and key in projects), keys[0])
