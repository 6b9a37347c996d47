"""Calls that a client has let through because of a hint that no longer holds."""

from collections.abc import Iterable
from dataclasses import replace

from tooltax.catalog import Json
from tooltax.surface import (
    CALL_WRITE_TOOL,
    META_TOOLS,
    REQUIRES_USER,
    NativeCall,
    Refusal,
    needing_consent,
)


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
