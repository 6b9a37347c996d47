"""Looks values up in a client's settings, across the files that hold them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.naming import Rule


@dataclass(frozen=True, repr=False)
class Settings:
    """What a client's files and variables say outside the servers' entries."""

    layers: tuple[Json, ...] = ()
    """Lowest precedence first. A value of the wrong type counts as absent."""
    environ: Mapping[str, str] = field(default_factory=dict)

    def values(self, *path: str) -> list[Any]:
        return [value for layer in self.layers if (value := dig(layer, path)) is not None]

    def last(self, *path: str) -> Any:
        return next(reversed(self.values(*path)), None)

    def text(self, *path: str) -> str | None:
        value = self.last(*path)
        return value if isinstance(value, str) and value.strip() else None

    def strings(self, *path: str) -> list[str]:
        lists = [value for value in self.values(*path) if isinstance(value, list)]
        return [item for items in lists for item in items if isinstance(item, str)]

    def merged(self, *path: str) -> Json:
        tables = [value for value in self.values(*path) if isinstance(value, dict)]
        return {key: value for table in tables for key, value in table.items()}


def strings_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield every text in the data, with the keys that lead to it."""
    if isinstance(data, str):
        yield path, data
    elif isinstance(data, list):
        for item in data:
            yield from strings_in(item, path)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from strings_in(value, (*path, key))


@dataclass(frozen=True)
class Switches:
    """What the settings switch off of one server: all of it, or tools by the client's names."""

    off: bool = False
    rules: list[Rule] = field(default_factory=list)


@dataclass(frozen=True)
class DeferralSetting:
    """What the settings say about a client's tool search."""

    off_because: str | None = None
    context_share: float = 0
    """It defers only once the deferrable definitions fill this share of the context window."""

    @classmethod
    def off_if_false(cls, settings: Settings, key: str) -> "DeferralSetting":
        return cls(f"{key} is false" if settings.last(key) is False else None)


Setting = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the value."""


def nested(settings: Iterable[Setting]) -> Json:
    """Return the settings as one document. Lists under the same keys are joined."""
    document: Json = {}
    for (*tables, key), value in settings:
        table = document
        for name in tables:
            table = table.setdefault(name, {})
        table[key] = table[key] + value if isinstance(table.get(key), list) else value
    return document
