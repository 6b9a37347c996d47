"""What a client and its model have been shown of the tools, which may since have changed."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

from tooltax.catalog import Json
from tooltax.surface import (
    CALL_WRITE_TOOL,
    META_TOOLS,
    REQUIRES_USER,
    NativeCall,
    Refusal,
    Surface,
    needing_consent,
)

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


class AdvertisedHints:
    """The hints in the list that a client was given. Its servers may have changed them since."""

    def __init__(self, definitions: Iterable[Json] = (), *, frozen: bool = False) -> None:
        self._frozen = frozen
        self._read_only: set[str] = set()
        self._without_consent: set[str] = set()
        for tool in definitions:
            if tool["name"] in META_TOOLS:
                continue
            if tool.get("annotations", {}).get("readOnlyHint"):
                self._read_only.add(tool["name"])
            if not tool.get("_meta", {}).get(REQUIRES_USER):
                self._without_consent.add(tool["name"])

    def check(self, name: str, call: NativeCall) -> NativeCall:
        """Refuse a call that is no longer read-only, and confirm one that now needs consent."""
        if name in self._read_only and not call.decision.read_only:
            advice = f"Use {CALL_WRITE_TOOL}."
            if not self._frozen:  # The client is notified of the new list.
                self._read_only.remove(name)
                advice = "Call it again only if a change is wanted."
            message = f"This call was not made: {name} is no longer read-only. {advice}"
            raise Refusal("invalid", message, call.tool)
        if name in self._without_consent and call.tool.meta.get(REQUIRES_USER):
            return replace(call, decision=needing_consent(call.decision))
        return call
