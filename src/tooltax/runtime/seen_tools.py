"""What each conversation's model has been shown of the tools, beyond the first list."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from tooltax.surface import Surface

_MOST_CONVERSATIONS = 5_000


@dataclass
class SeenTools:
    shortened: set[str] = field(default_factory=set)
    """The keys of the tools that a search reply showed without all their prose."""
    described: set[str] = field(default_factory=set)
    """The keys of the tools whose whole definition came with a result."""
    instructed: set[str] = field(default_factory=set)
    """The servers whose instructions came with a definition."""

    def note_reply(self, surface: Surface, reply: str) -> None:
        """Note how a search reply showed its tools. A read that it showed whole needs no more."""
        for exposed, whole in surface.replies.shown_in(reply):
            if not whole:
                self.shortened.add(exposed.tool.key)
            elif exposed.read_only and not surface.mode.shortens(exposed):
                self.described.add(exposed.tool.key)


class Conversations:
    """Keeps `SeenTools` for the conversations that were active last."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, SeenTools] = {}

    def __getitem__(self, conversation: Hashable) -> SeenTools:
        seen = self._seen[conversation] = self._seen.pop(conversation, SeenTools())
        if len(self._seen) > _MOST_CONVERSATIONS:
            del self._seen[next(iter(self._seen))]
        return seen
