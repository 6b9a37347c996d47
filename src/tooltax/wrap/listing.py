"""Pages of a tool list as a server sends them, in which any part may be malformed."""

from typing import Any

from tooltax.connect import MAX_PAGES
from tooltax.surface import slim
from tooltax.wrap.messages import Json, object_at


def tools_in(reply: Json) -> list[Any] | None:
    """Return the definitions on a page, or None if the reply is no page."""
    tools = object_at(reply, "result").get("tools")
    return tools if isinstance(tools, list) else None


def next_cursor(reply: Json) -> Any:
    return object_at(reply, "result").get("nextCursor")


def name_in(holder: Any) -> str:
    """Return the name in a definition or in a call's parameters, or nothing."""
    name = holder.get("name") if isinstance(holder, dict) else None
    return name if isinstance(name, str) else ""


def slimmed(definition: Any) -> Any:
    """Slim a definition. One that is malformed or too deep is the client's to judge."""
    try:
        return slim(definition) if name_in(definition) else definition
    except RecursionError:
        return definition


class PageCollector:
    """Collects the pages of a list that the relay reads for itself."""

    def __init__(self, envelope: Json, changes: int) -> None:
        self.envelope = envelope
        self.changes = changes
        """How many changes the server had announced when this began."""
        self.definitions: list[Any] = []
        self.failed = False
        self._cursors: list[Any] = []

    def add(self, reply: Json) -> Json | None:
        """Take a reply, and return the parameters that ask for the next page, if there is one."""
        tools, cursor = tools_in(reply), next_cursor(reply)
        if tools is None:
            # Some servers mean the end by an empty cursor, and refuse it when it comes back.
            self.failed = self._cursors[-1:] != [""]
            return None
        self.definitions += tools
        if cursor is None or cursor in self._cursors or len(self._cursors) >= MAX_PAGES:
            return None
        self._cursors.append(cursor)
        return self.envelope | {"cursor": cursor}
