"""Answering the calls of one reply, through the toolbox's pipeline."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool, ToolCall, text_result
from tooltax.hosts.content import parts_of
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.providers import Answer, ApiDialect, ModelReply, Provider
from tooltax.runtime import Caller, Event
from tooltax.surface import FIND_TOOLS, NativeCall, Refusal, Search, Surface, prose_of

Confirm = Callable[[Tool, Json], bool | Awaitable[bool]]

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CallExecutor:
    """Holds a conversation's state while the calls of one reply are made."""

    tools: ProviderTools
    dialect: ApiDialect
    reply: ModelReply
    conversation: Hashable
    confirm: Confirm | None
    loadable: Callable[[Tool], bool] | None
    """Whether a search can load a tool; None if searches return signatures."""
    loaded: set[str]
    """The names of the tools whose definitions the model has."""
    brief_prose: Mapping[str, set[str]]
    """In brief mode, the prose that the model has of each of them."""
    only: Mapping[str, str] | None
    """The tools to which the request was narrowed: their names, by key."""

    async def run(self) -> tuple[list[Answer], list[Event]]:
        """Run reads side by side. If any call can change things, run all in the model's order."""
        callers = [_ModelCaller(self, call) for call in self.reply.calls]
        if len(callers) > 1 and all(caller.only_reads() for caller in callers):
            answers = await asyncio.gather(*(caller.answer() for caller in callers))
        else:
            answers = [await caller.answer() for caller in callers]
        return answers, [event for caller in callers for event in caller.events]


class _ModelCaller(Caller):
    """Takes the host's part in the steps of one call."""

    def __init__(self, executor: CallExecutor, call: ToolCall) -> None:
        super().__init__(executor.conversation)
        self.events: list[Event] = []
        self._executor = executor
        self._tools = executor.tools
        self._call = call
        self._name = FIND_TOOLS if call.id in executor.reply.native_searches else call.name
        self._loads: list[Json] = []

    @property
    def identity(self) -> str:
        """One for all conversations, so that a stored one can still read its clipped results."""
        return ""

    def only_reads(self) -> bool:
        return self._tools.toolbox.only_reads(self._name, self._call.arguments, self)

    async def answer(self) -> Answer:
        result = await self._tools.toolbox.call(self._name, self._call.arguments, self)
        if self._loads and not result["content"]:
            return Answer(self._call, [], loads=self._loads)
        dialect, is_error = self._executor.dialect, bool(result.get("isError"))
        # A model that reads no images refuses the whole request, and most local ones read none.
        media = dialect.profile.provider != Provider.OTHER and not is_error
        parts = parts_of(result, media=media, max_pixels=dialect.max_image_pixels)
        return Answer(self._call, parts, is_error, self._loads)

    def translate(self, name: str, arguments: Any) -> tuple[str, Any]:
        reply = self._executor.reply
        if reply.cut_off and self._call is reply.calls[-1]:
            why = "The output ended before this call was complete. Write less."
            raise Refusal("invalid", f"This call was not made. {why}", self._tools.get(name))
        return self._tools.native_call(name, arguments)

    def has_whole(self, tool: Tool) -> bool | None:
        name = self._tools.name(tool)
        if (shown := self._executor.brief_prose.get(name)) is not None:
            return shown.issuperset(prose_of(self._tools.definition(tool)))
        return True if name in self._executor.loaded else None

    def authorize(self, call: NativeCall) -> None:
        only = self._executor.only
        if only is not None and call.offered_as not in only:
            names = one_line(", ".join(only.values()), 1900) or "no tool"
            raise Refusal("refused", f"This call was not made. This turn allows only: {names}.")

    def search_result(self, surface: Surface, search: Search, ranked: list[Tool]) -> Json:
        executor = self._executor
        if executor.loadable is None:
            return super().search_result(surface, search, ranked)
        usable = [t for t in ranked if not surface.reachable.get(t.key) or executor.loadable(t)]
        best = islice((tool for tool in usable if surface.reachable.get(tool.key)), search.limit)
        found = {self._tools.name(tool): tool for tool in best}
        new = [name for name in found if name not in executor.loaded]
        remarks = []
        if known := [name for name in found if name in executor.loaded]:
            remarks.append(f"These match, and are callable already: {', '.join(known)}.")
        if new and not executor.dialect.shows_loaded(self._call, executor.reply):
            remarks.append(f"Now callable: {', '.join(new)}.")
        remarks += surface.replies.notes(search, usable)
        executor.loaded.update(new)
        self._loads = [self._tools.definition(found[name]) for name in new]
        return text_result("\n".join(remarks)) if remarks else {"content": []}

    def record(self, event: Event) -> None:
        self.events.append(event)

    async def confirm(self, tool: Tool, arguments: Json) -> bool | None:
        if (confirm := self._executor.confirm) is None:
            return None
        try:
            # A plain function may wait on `input()`, and other conversations must go on.
            agreed = await asyncio.to_thread(confirm, tool, arguments)
            return (await agreed if inspect.isawaitable(agreed) else agreed) is True
        except Exception:
            _logger.exception("`confirm` failed, so %s was not called.", tool.key)
            return None
