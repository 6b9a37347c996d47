"""The one table of entries that an install changes, and what is installed there."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from tooltax._util.documents import parse_document
from tooltax._util.writing import remove_drafts
from tooltax.catalog import Json
from tooltax.clients import (
    CLIENTS,
    ClientProfile,
    Gateway,
    Layer,
    Machine,
    Record,
    Scope,
    counted_layers,
    existing_layers,
    places,
    same_file,
)
from tooltax.errors import TooltaxError
from tooltax.install.config_file import SeenFile
from tooltax.install.rewriting import Table
from tooltax.install.store import Store, installs_folder

SCOPES: tuple[Scope, ...] = ("user", "local", "project")


@dataclass(frozen=True)
class Client:
    """A client's files, as seen from the current folder."""

    profile: ClientProfile
    machine: Machine
    layers: list[Layer]

    @classmethod
    def find(cls, profile: ClientProfile) -> Self:
        """Also removes the drafts that a killed install or uninstall has left."""
        if profile.read_only:
            raise TooltaxError(
                f"tooltax reads {profile.title}'s config, but does not install there. "
                "Add an entry for `tooltax serve` by hand."
            )
        machine = Machine.current()
        layers = existing_layers(list(places(profile, machine)), machine)
        beside = {layer.path.resolve().parent for layer in layers}
        for folder in (*beside, *installs_folder().glob(f"{profile.id}-*")):
            remove_drafts(folder)
        return cls(profile, machine, layers)

    def tables(self, scope: Scope) -> list[Layer]:
        """The strongest first."""
        own = [layer for layer in counted_layers(self.layers) if not layer.kind.foreign]
        return [layer for layer in own if layer.kind.scope == scope][::-1]

    def installed(self, scope: Scope) -> Layer | None:
        """Also where only the record is there, as after a kill."""
        tables = self.tables(scope)
        recorded = [one for one in tables if Store.for_layer(self.profile.id, one).record.exists()]
        return next((one for one in tables if _gateway_in(one)), next(iter(recorded), None))


@dataclass(frozen=True)
class Place:
    client: Client
    layer: Layer
    config: SeenFile
    gateway: Gateway | None
    store: Store
    record_file: SeenFile
    record: Record | None = field(repr=False)

    @classmethod
    def at(cls, client: Client, layer: Layer) -> Self:
        config = SeenFile.read(layer.path)
        layer = replace(layer, data=parse_document(config.text, str(layer.path)))
        gateway = _gateway_in(layer)
        store = (
            Store(gateway.record.parent) if gateway else Store.for_layer(client.profile.id, layer)
        )
        record_file = SeenFile.read(store.record)
        record = _read_record(store) if gateway or record_file.content is not None else None
        place = cls(client, layer, config, gateway, store, record_file, record)
        if record:
            place._require_own(record)
        return place

    @property
    def profile(self) -> ClientProfile:
        return self.client.profile

    @property
    def scope(self) -> Scope:
        return self.layer.kind.scope

    @cached_property
    def table(self) -> Table:
        return Table(self.layer.path, self.layer.root or (), self.config.text)

    @cached_property
    def returning(self) -> Json:
        """The record's entries, less those whose names the config has taken since."""
        direct = self.table.entries.keys() - {self.gateway.entry.name if self.gateway else None}
        entries = self.record.entries if self.record else {}
        return {name: raw for name, raw in entries.items() if name not in direct}

    @cached_property
    def without_gateway(self) -> Table:
        if not (self.gateway or self.returning):
            return self.table
        before, after = (
            SeenFile.read(each).text for each in (self.store.backup, self.store.written)
        )
        name = self.gateway.entry.name if self.gateway else None
        return self.table.restored(name, self.returning, before, after)

    def require_changeable(self, *, named: bool) -> None:
        self.config.require_replaceable()
        if "git" in self.config.seen_by and not named:
            raise TooltaxError(
                f"{self.config.path} is tracked by git. To change it, name it: --scope {self.scope}"
            )

    def require_unchanged(self) -> None:
        self.config.require_unchanged()
        self.config.require_replaceable()
        self.record_file.require_unchanged()

    def _require_own(self, record: Record) -> None:
        """Another file's record is neither emptied into this one nor removed."""
        if record.client != self.profile.id:
            raise TooltaxError(
                f"{self.config.path} has the gateway that was installed for "
                f"{CLIENTS[record.client].title}. Use the name {record.client}."
            )
        same = same_file(record.file, self.config.path) and record.root == self.layer.root
        moved_here = record.scope == self.scope and not record.file.exists()
        if not (same or moved_here):
            raise TooltaxError(
                f"The gateway's entry in {self.config.path} is a copy of the one in {record.file}. "
                "Remove it by hand, or uninstall there."
            )


def _gateway_in(layer: Layer) -> Gateway | None:
    return next(filter(None, map(Gateway.of, layer.entries())), None)


def _read_record(store: Store) -> Record:
    try:
        return Record.load(store.record)
    except TooltaxError as error:
        if store.backup.is_file():
            cure = f"The config as it was before the install is {store.backup}"
        else:
            cure = "If it cannot be mended, remove the gateway's entry by hand."
        raise TooltaxError(f"{error} {cure}") from error
