"""The record step: one event for each call and each search, and the listeners that get them."""

import logging
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tooltax import results
from tooltax.catalog import Json, ToolCall
from tooltax.surface import DESCRIBE_TOOL

if TYPE_CHECKING:
    from tooltax.sessions import UsageLog

_ADDED_TOOLS = results.READ_RESULT["name"], DESCRIBE_TOOL["name"]
_SECONDS_REMEMBERED = 600
_MOST_REMEMBERED = 5_000

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SearchEvent:
    query: str
    keys: tuple[str, ...]
    """The keys of the native tools that the reply makes callable, best first."""
    seconds: float
    conversation: Hashable


Event = ToolCall | SearchEvent
Listener = Callable[[Event], None]


def emit(event: Event, listeners: Iterable[Listener]) -> None:
    """Give the event to every listener. One that fails must not cost a call its result."""
    for listener in listeners:
        try:
            listener(event)
        except Exception:
            _logger.exception("A listener failed. The call is not affected.")


def logging_to(log: "UsageLog") -> Listener:
    """Return a listener that writes calls to the usage log."""

    def write(event: Event) -> None:
        if not isinstance(event, ToolCall) or not event.outcome:
            return
        if event.outcome == "unchecked":  # It is made again, and would count twice as a call.
            log.write_overhead(event.outcome, tokens_in(event.result))
        elif event.key:
            log.write(
                event.key, event.outcome, event.searched, event.result_tokens, event.raw_tokens
            )
        elif event.name in _ADDED_TOOLS:  # Any other name is the model's own text.
            log.write_overhead(event.name, tokens_in(event.result))

    return write


def tokens_in(result: Json | None) -> int:
    return results.shape_result(result or {}, "raw").tokens_after


class RecentSearches:
    """Tells which search led to a call. After one successful call, its other hits are dropped."""

    def __init__(self) -> None:
        self._found: dict[tuple[Hashable, str], tuple[SearchEvent, float]] = {}

    def add(self, search: SearchEvent) -> None:
        for key in search.keys:
            self._found.pop((search.conversation, key), None)
            self._found[search.conversation, key] = search, time.monotonic()
        while len(self._found) > _MOST_REMEMBERED:
            del self._found[next(iter(self._found))]

    def query_for(self, conversation: Hashable, key: str, *, succeeded: bool) -> str | None:
        if (conversation, key) not in self._found:
            return None
        search, when = self._found[conversation, key]
        for hit in search.keys if succeeded else ():
            if (found := self._found.get((conversation, hit))) and found[0] is search:
                del self._found[conversation, hit]
        return search.query if time.monotonic() - when < _SECONDS_REMEMBERED else None
