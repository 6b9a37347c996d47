"""What a call on a surface turns out to be."""

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tooltax.catalog import Json, Outcome, Tool
from tooltax.errors import TooltaxError
from tooltax.policy import Decision
from tooltax.surface.exposed_tool import ExposedTool

DEFAULT_LIMIT = 5
MAX_LIMIT = 20
NEXT_BEST = 15
"""How many tools a search reply names after its signatures."""
REQUIRES_USER = "anthropic/requiresUserInteraction"

RefusalKind = Literal["unknown", "unavailable", "invalid", "unchecked", "denied", "off", "refused"]


@dataclass(frozen=True)
class Search:
    """A request to search the tools."""

    query: str
    server: str | None = None
    limit: int = DEFAULT_LIMIT
    confidence: float = 1.0
    """That of the best hit, once the tools have been ranked."""


@dataclass(frozen=True)
class Reply:
    """The result of a meta-tool that needs no server and no search index to answer."""

    result: Json


@dataclass(frozen=True)
class ResultRead:
    """A request for more of a clipped result."""

    arguments: Json


class Invocation(NamedTuple):
    """A call whose tool has been found, but which is not authorized yet."""

    exposed: ExposedTool
    arguments: Json
    call_tool: str | None = None
    """The call tool that carried it; None if the tool was called under its own name."""
    shortened: bool = False
    """Whether the model was shown the tool without all its prose."""


Request = Invocation | Search | Reply | ResultRead
"""What a call asks for, once its name has been looked up."""


@dataclass(slots=True)
class NativeCall:
    """An authorized call. Ask the user first if `decision.verdict` is "confirm"."""

    tool: Tool
    arguments: Json
    decision: Decision
    offered_as: str
    """The key of the tool that the model called. A transform makes it differ from `tool.key`."""
    shortened: bool = False
    """Whether the model was shown the tool without all its prose."""
    checked: bool = False
    """Whether the call came with the code of the whole definition."""


class Refusal(TooltaxError):
    """A call must not be sent. The message tells the model why, and what to do instead."""

    def __init__(
        self, kind: RefusalKind, message: str, tool: Tool | None = None, *, name: str | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.tool = tool
        """The native tool, if the call got as far as naming one."""
        self.name = name
        """The name that was looked up in vain, if that is the cause."""

    @property
    def outcome(self) -> Outcome:
        return "refused" if self.kind == "denied" or self.kind == "off" else self.kind


def parse_arguments(arguments: Any) -> Any:
    """Parse arguments that were sent as JSON text. Anything else is returned as it is."""
    if not isinstance(arguments, str):
        return arguments
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments


def as_object(arguments: Any) -> Json:
    """Return the arguments as an object, or raise `Refusal`."""
    if isinstance(arguments, dict):
        return arguments
    arguments = parse_arguments(arguments)
    if isinstance(arguments, str):
        raise Refusal("invalid", "`arguments` is not valid JSON. Send an object.")
    if not isinstance(arguments, dict | None):
        raise Refusal("invalid", "`arguments` must be a JSON object.")
    return arguments or {}
