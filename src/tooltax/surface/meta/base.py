"""What every meta-tool provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.policy import Policy

if TYPE_CHECKING:
    from tooltax.surface.calls import Request
    from tooltax.surface.modes import ModeStrategy

FIND_TOOLS = "find_tools"
CALL_READ_TOOL = "call_read_tool"
CALL_WRITE_TOOL = "call_write_tool"

MAX_DESCRIPTION = 2048
"""Claude Code cuts a description, and a server's instructions, at this many characters."""


class MetaTool(ABC):
    """A tool that tooltax adds. To add one, subclass this and extend `registry.META_TOOLS`."""

    name: str

    def is_reserved(self, policy: Policy) -> bool:
        """Return whether the name is this tool's, so that a server's tool must go by its key."""
        return True

    @abstractmethod
    def definition(self, mode: "ModeStrategy") -> Json | None:
        """Return the definition to list, or None if this mode and policy do not need the tool."""

    @abstractmethod
    def resolve(self, arguments: Json, mode: "ModeStrategy") -> "Request":
        """Return what a call asks for, or raise `Refusal`."""


def server_list(servers: Sequence[str], limit: int) -> str:
    """Name as many of the servers as fit in `limit` characters."""
    text, more = ", ".join(one_line(server, 64) for server in servers), " and more servers"
    if len(text) > limit:
        return text[: limit - len(more)].rpartition(", ")[0] + more
    return text or "no servers"
