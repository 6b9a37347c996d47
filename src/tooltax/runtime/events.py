"""What a toolbox tells its listeners: one event for each call and each search."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal

from tooltax.catalog import Json
from tooltax.sessions import UsageLog

Outcome = Literal[
    "ok",  # The tool ran.
    "error",  # The tool ran, and reported an error.
    "unknown",  # No tool has that name.
    "invalid",  # The arguments do not fit.
    "refused",  # The policy does not allow it.
    "unconfirmed",  # The user said no, or could not be asked.
    "withheld",  # It would have written, and got a canned result.
    "unavailable",  # It was not sent, since its server is down.
    "lost",  # It was sent, and no answer came.
    "cancelled",
]


@dataclass(frozen=True, slots=True)
class CallEvent:
    name: str
    """As the model wrote it."""
    key: str | None
    """Of the native tool; None if the call did not lead to one."""
    offered_as: str | None
    """The key under which a search finds it, which a recut makes differ from `key`."""
    arguments: Json
    """For the native tool if the call was admitted, else as the model wrote them."""
    outcome: Outcome
    seconds: float
    query: str | None
    """The search that had just returned this tool, if one did."""
    result: Json | None
    conversation: Hashable

    @property
    def searched(self) -> bool:
        return self.query is not None


@dataclass(frozen=True, slots=True)
class SearchEvent:
    query: str
    keys: tuple[str, ...]
    """Of the native tools that the reply makes callable, best first."""
    seconds: float
    conversation: Hashable


Event = CallEvent | SearchEvent
Listener = Callable[[Event], None]


def logging_to(log: UsageLog) -> Listener:
    """A call to no known tool is left out: its name is the model's own text."""

    def write(event: Event) -> None:
        if isinstance(event, CallEvent) and event.key:
            log.write(event.key, event.outcome, event.searched)

    return write
