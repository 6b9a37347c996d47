"""What a client was told of the tools that it sees natively, and acts on without asking again."""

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


class Promises:
    """A list may come from the cache, or be frozen, while its servers change their hints."""

    def __init__(self, definitions: Iterable[Json] = (), *, frozen: bool = False) -> None:
        native = {one["name"]: one for one in definitions if one["name"] not in META_TOOLS}
        self._frozen = frozen
        self._reading = {
            name for name, one in native.items() if one.get("annotations", {}).get("readOnlyHint")
        }
        self._unmarked = {
            name for name, one in native.items() if not one.get("_meta", {}).get(REQUIRES_USER)
        }

    def kept(self, name: str, call: NativeCall) -> NativeCall:
        """The call that was made under this name, unless the client may have let it by wrongly."""
        if name in self._reading and not call.decision.read_only:
            cure = f"Use {CALL_WRITE_TOOL}."
            if not self._frozen:  # The client hears of the new list.
                self._reading.remove(name)
                cure = "Call it again only if a change is wanted."
            message = f"This call was not made: {name} is no longer read-only. {cure}"
            raise Refusal("invalid", message, call.tool)
        if name in self._unmarked and call.tool.meta.get(REQUIRES_USER):
            return replace(call, decision=needing_consent(call.decision))
        return call
