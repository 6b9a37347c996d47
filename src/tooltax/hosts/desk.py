"""What the conversations of a host share: finding tools for them, and answering their calls."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool
from tooltax.errors import TooltaxError
from tooltax.hosts.dialects import Answer, Call, dialect_of
from tooltax.hosts.events import Event
from tooltax.hosts.prefix import Prefix, declares_hidden
from tooltax.hosts.shelf import Shelf
from tooltax.providers import Api
from tooltax.runtime import Caller, CallEvent, Outcome, Toolbox, text_result
from tooltax.search import CONFIDENT
from tooltax.surface import FIND_TOOLS, NativeCall, Refusal, Search

PREFETCH_LIMIT = 5

# Where the events of the call in hand go. A toolbox tells its listeners in the caller's task.
_events: ContextVar[list[Event]] = ContextVar("events")


@dataclass(frozen=True)
class Turn:
    """A conversation's state while the calls of one response are answered."""

    caller: Caller
    loaded: set[str]
    """The names of the tools whose definitions the model has."""
    only: Mapping[str, str] | None
    """The tools to which the request was narrowed: their names, by key."""


class Desk:
    def __init__(self, toolbox: Toolbox, shelf: Shelf, prefix: Prefix) -> None:
        self.toolbox = toolbox
        self.shelf = shelf
        self.prefix = prefix
        self.settings = prefix.settings
        self.dialect = dialect_of(prefix.settings)
        self.eager = frozenset(prefix.keys).intersection(one["name"] for one in prefix.visible)
        """The names of the tools that every request shows."""
        self.listed = frozenset(toolbox.surface.listed)
        toolbox.listeners.append(_keep)

    async def confident(self, text: str) -> list[Tool]:
        """The tools that are worth handing over unasked, best first."""
        hits = await self.toolbox.search(text, PREFETCH_LIMIT, caller=None)
        return [hit.tool for hit in hits if hit.confidence >= CONFIDENT]

    def loadable(self, tool: Tool) -> bool:
        """A tool that is newer than the prefix is not, where the prefix must declare it."""
        return not declares_hidden(self.settings) or self.shelf.name(tool) in self.prefix.keys

    def check_stored(self, messages: list[Json]) -> None:
        """Anthropic refuses messages that load a tool which `tools` does not declare."""
        if self.settings.api != Api.ANTHROPIC or self.settings.way == "growing":
            return
        if gone := sorted(set(self.dialect.loaded(messages)) - self.prefix.keys.keys()):
            raise TooltaxError(
                f"The messages load tools that this host lacks: {one_line(', '.join(gone), 300)}. "
                "Give it the surface that they were written with, as `saved`."
            )

    async def answer(
        self, calls: list[Call], turn: Turn, *, cut_off: bool
    ) -> tuple[list[Answer], list[Event]]:
        """Reads run side by side. If any call can change things, all run in the model's order."""
        trails: list[list[Event]] = [[] for _ in calls]

        async def answer(place: int) -> Answer:
            token = _events.set(trails[place])
            try:
                if cut_off and place == len(calls) - 1:
                    why = "The output ended before this call was complete. Write less."
                    return self._refuse(calls[place], turn, "invalid", why)
                return await self._answer(calls[place], turn)
            finally:
                _events.reset(token)

        if len(calls) > 1 and all(map(self._only_reads, calls)):
            answers = await asyncio.gather(*map(answer, range(len(calls))))
        else:
            answers = [await answer(place) for place in range(len(calls))]
        return answers, [event for trail in trails for event in trail]

    async def _answer(self, call: Call, turn: Turn) -> Answer:
        loads = call.name == FIND_TOOLS and self.settings.way in ("deferred", "growing")
        asked = self._resolve(call) if loads or turn.only is not None else None
        if loads and isinstance(asked, Search):
            return await self._load(call, asked, turn.caller, turn.loaded)
        if isinstance(asked, NativeCall) and asked.offered_as not in (turn.only or {}):
            why = f"This turn allows only: {', '.join((turn.only or {}).values()) or 'no tool'}."
            return self._refuse(call, turn, "refused", why, asked)
        return Answer(call, await self.toolbox.call(*self._native(call), turn.caller))

    async def _load(self, call: Call, search: Search, caller: Caller, loaded: set[str]) -> Answer:
        ranked = await self.toolbox.find(search, caller)
        surface = self.toolbox.surface
        allowed = (tool for tool in ranked if surface.reachable.get(tool.key))
        best = islice(filter(self.loadable, allowed), search.limit)
        found = {self.shelf.name(tool): tool for tool in best}
        new = {name: tool for name, tool in found.items() if name not in loaded}
        # With no callable tool to tell of, the notes say so, and then what is switched off or down.
        off = (tool for tool in ranked[: search.limit] if surface.switched_off.get(tool.key))
        nothing, *notes = surface.notes(search, off)
        remarks = [] if found else [nothing]
        if known := [name for name in found if name not in new]:
            remarks.append(f"These match, and are callable already: {', '.join(known)}.")
        if new and not self.dialect.answers_with_definitions(call):
            remarks.append(f"Now callable: {', '.join(new)}.")
        remarks += notes
        loaded.update(new)
        result = text_result("\n".join(remarks)) if remarks else {"content": []}
        return Answer(call, result, list(map(self.shelf.definition, new.values())))

    def _native(self, call: Call) -> tuple[str, object]:
        """The call as the toolbox knows it, which is under its key if the name was fitted."""
        arguments = call.arguments
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        key = self.shelf.key(call.name) or call.name
        return key, self.shelf.native_arguments(call.name, arguments)

    def _resolve(self, call: Call) -> NativeCall | Search | None:
        try:
            return self.toolbox.surface.resolve(*self._native(call))
        except Refusal:
            return None

    def _only_reads(self, call: Call) -> bool:
        asked = self._resolve(call)
        if isinstance(asked, NativeCall):
            return asked.decision.read_only and asked.decision.verdict != "confirm"
        return asked is not None

    def _refuse(
        self, call: Call, turn: Turn, outcome: Outcome, why: str, asked: NativeCall | None = None
    ) -> Answer:
        result = text_result(one_line(f"This call was not made. {why}", 2000), is_error=True)
        key = asked.tool.key if asked else self.shelf.key(call.name)
        arguments = asked.arguments if asked else {}
        conversation = turn.caller.conversation
        _keep(CallEvent(call.name, key, None, arguments, outcome, 0, None, result, conversation))
        return Answer(call, result)


def _keep(event: Event) -> None:
    _events.get([]).append(event)
