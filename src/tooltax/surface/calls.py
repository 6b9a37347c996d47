"""What a call on a surface turns out to be."""

from dataclasses import dataclass
from typing import Literal

from tooltax.catalog import Json, Tool
from tooltax.errors import TooltaxError
from tooltax.policy import Decision

DEFAULT_LIMIT = 5
MAX_LIMIT = 20

RefusalKind = Literal["unknown", "unavailable", "denied", "off", "invalid"]


@dataclass(frozen=True)
class Search:
    query: str
    server: str | None = None
    limit: int = DEFAULT_LIMIT


@dataclass(frozen=True)
class NativeCall:
    """Allowed and checked. Ask the user first if `decision.verdict` is "confirm"."""

    tool: Tool
    arguments: Json
    decision: Decision
    offered_as: str
    """The key of the tool that the model called; a recut makes it differ from `tool.key`."""


class Refusal(TooltaxError):
    """A call that must not be sent. The message is for the model, and says what to do instead."""

    def __init__(self, kind: RefusalKind, message: str, tool: Tool | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.tool = tool
        """The native tool, where the call got as far as naming one."""
