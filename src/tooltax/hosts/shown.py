"""What one conversation has been shown of the tools, beyond the prefix."""

from collections.abc import Iterable
from dataclasses import dataclass

from tooltax.catalog import Json
from tooltax.hosts.desk import Desk
from tooltax.hosts.tax import Exposure

_MOST_GROWN = 20


@dataclass(frozen=True)
class Signatures:
    message: Json
    text: str
    prefetched: tuple[str, ...] = ()
    """The names of their tools, if no search asked for them."""


class Shown:
    """Looks at the messages each time, since the user may shorten them."""

    def __init__(self, desk: Desk) -> None:
        self.signatures: list[Signatures] = []
        self.grown: list[str] = []
        """The names that the way "growing" has added to `tools`."""
        self._desk = desk

    def grow(self, names: Iterable[str]) -> bool:
        """Whether any was new. The order holds still, and the oldest make room."""
        desk, before = self._desk, self.grown
        hidden = [name for name in names if desk.shelf.tool(name) and name not in desk.prefix.keys]
        self.grown = list(dict.fromkeys([*before, *hidden[-_MOST_GROWN:]]))[-_MOST_GROWN:]
        return self.grown != before

    def loaded(self, messages: list[Json]) -> set[str]:
        """The names of the tools whose definitions the model has."""
        return {*self._desk.eager, *self._brought_in(messages)}

    def prefetched(self, messages: list[Json]) -> list[str]:
        """The names of the tools that were handed over as signatures, oldest first."""
        return [name for each in self._kept(messages) for name in each.prefetched]

    def exposure(self, messages: list[Json]) -> Exposure:
        texts = [each.text for each in self._kept(messages)]
        loaded = self.definitions(self._brought_in(messages))
        if self._desk.settings.way == "growing":
            return Exposure(loaded, texts)
        loading = [one for one in messages if any(self._desk.dialect.loaded([one]))]
        return Exposure(loaded, texts, loading)

    def definitions(self, names: Iterable[str]) -> list[Json]:
        shelf = self._desk.shelf
        return [shelf.definition(tool) for tool in map(shelf.tool, names) if tool]

    def _brought_in(self, messages: list[Json]) -> Iterable[str]:
        desk = self._desk
        return self.grown if desk.settings.way == "growing" else desk.dialect.loaded(messages)

    def _kept(self, messages: list[Json]) -> list[Signatures]:
        kept = set(map(id, messages)) if self.signatures else ()
        return [each for each in self.signatures if id(each.message) in kept]
