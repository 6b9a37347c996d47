"""Taking the gateway out: the config is written first, and the record removed last."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tooltax._util.writing import write_atomically
from tooltax.clients import RECORD_NAME, Record, Scope, client_profile
from tooltax.errors import TooltaxError
from tooltax.install.leaks import must_be_private
from tooltax.install.place import SCOPES, Client, Place
from tooltax.install.store import alone, installs_folder
from tooltax.search import forget_queries

_WIDEST_FIRST: tuple[Scope, ...] = ("user", "project", "local")


@dataclass(frozen=True, repr=False)
class Removal:
    place: Place
    content: bytes
    """The new config."""
    private: bool
    """Whether the config becomes owner-only, since a secret is new to it."""
    others: tuple[Scope, ...]
    """The scopes in which a gateway remains."""

    @property
    def superseded(self) -> list[str]:
        """The record's entries for which the config has since got others of the same name."""
        place = self.place
        entries = place.record.entries if place.record else {}
        return [name for name, raw in entries.items() if place.without_gateway.entries[name] != raw]

    @property
    def superseded_path(self) -> Path:
        return self.place.store.folder / "superseded.json"

    @property
    def uncovered(self) -> Iterator[tuple[Record, list[str]]]:
        """Narrower installs with namesakes of returning entries, which they cannot override."""
        place = self.place
        wider = _WIDEST_FIRST[: _WIDEST_FIRST.index(place.scope) + 1]
        for path in sorted(installs_folder().glob(f"{place.profile.id}-*/{RECORD_NAME}")):
            with suppress(TooltaxError):
                record = Record.load(path)
                within = place.scope == "user" or record.project == place.client.machine.project
                names = [name for name in place.returning if name in record.entries]
                if names and within and record.scope not in wider:
                    yield record, names

    def commit(self) -> None:
        place = self.place
        with alone():
            place.require_unchanged()
            if self.superseded:
                place.store.keep(self.superseded_path, place.record_file.content or b"")
            if self.content != place.config.content:
                write_atomically(place.config.path, self.content, private=self.private)
            place.store.clear()
        forget_queries()


def prepare_uninstall(name: str, scope: Scope | None = None) -> Removal | None:
    """Of that scope, or else of the widest that has a gateway. None if there is none."""
    client = Client.find(client_profile(name))
    installed = {each: layer for each in SCOPES if (layer := client.installed(each))}
    chosen = scope or next(iter(installed), "user")
    if chosen not in installed:
        return None
    place = Place.at(client, installed[chosen])
    place.require_changeable(named=scope is not None)
    content = place.config.encoded(place.without_gateway.text)
    others = tuple(each for each in installed if each != chosen)
    return Removal(place, content, must_be_private(place, place.returning), others)
