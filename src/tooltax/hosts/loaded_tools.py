"""What one conversation has shown its model of the tools, beyond the initial ones."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tooltax.catalog import Json
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.providers import Message, Prompt

_MOST_GROWN = 20


class Signatures(NamedTuple):
    message: Json
    text: str
    prefetched: tuple[str, ...] = ()
    """The names of their tools, if no search asked for them."""
    named: tuple[str, ...] = ()
    """The tools that came with them by name alone."""


class ShownInRequest(NamedTuple):
    """What one request showed of the tools, beyond the initial ones."""

    definitions: Sequence[Json]
    signatures: Sequence[str]
    loading: Sequence[Message]
    """The messages that loaded the definitions."""


class LoadedTools:
    """Reads the loaded tools from the history each time, since the user may shorten it."""

    def __init__(self, tools: ProviderTools, declared: Collection[str], stored: Prompt) -> None:
        self.signatures: list[Signatures] = []
        self._tools = tools
        self._declared = declared

    def names(self, prompt: Prompt) -> list[str]:
        return prompt.loaded_names

    def add(self, names: Iterable[str]) -> bool:
        """Note the tools that a search has loaded. Return whether `extra_tools` has changed."""
        return False

    def extra_tools(self) -> list[Json]:
        """Return the definitions that follow the initial ones in `tools`."""
        return []

    def prefetched(self, history: list[Json]) -> list[str]:
        """Return the names of the tools that were prefetched as signatures, oldest first."""
        return [name for signatures in self._kept(history) for name in signatures.prefetched]

    def named(self, history: list[Json]) -> set[str]:
        """Return the names that came with the user's messages."""
        return {name for signatures in self._kept(history) for name in signatures.named}

    def shown(self, history: list[Json], prompt: Prompt) -> ShownInRequest:
        return ShownInRequest(
            self._definitions(self.names(prompt)),
            [signatures.text for signatures in self._kept(history)],
            list(prompt.loading),
        )

    def _definitions(self, names: Iterable[str]) -> list[Json]:
        return [self._tools.definition(tool) for tool in map(self._tools.get, names) if tool]

    def _kept(self, history: list[Json]) -> list[Signatures]:
        kept = set(map(id, history)) if self.signatures else ()
        return [signatures for signatures in self.signatures if id(signatures.message) in kept]


class GrowingTools(LoadedTools):
    """Keeps the loaded tools in `tools`. Their order holds still, and the oldest make room."""

    def __init__(self, tools: ProviderTools, declared: Collection[str], stored: Prompt) -> None:
        super().__init__(tools, declared, stored)
        self._grown: list[str] = []
        self.add(call.name for message in stored.messages for call in message.calls)

    def names(self, prompt: Prompt) -> list[str]:
        return self._grown

    def add(self, names: Iterable[str]) -> bool:
        before = self._grown
        hidden = [name for name in names if self._tools.get(name) and name not in self._declared]
        self._grown = list(dict.fromkeys([*before, *hidden[-_MOST_GROWN:]]))[-_MOST_GROWN:]
        return self._grown != before

    def extra_tools(self) -> list[Json]:
        return self._definitions(self._grown)
