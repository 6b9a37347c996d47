"""The steps of one call: resolve, authorize, confirm, send, shape the result, record.

This module adds only the waiting. What a call means and whether it may be sent is decided by
`Surface.route` and `Surface.authorize`, which are synchronous and do no I/O.
"""

import asyncio
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from tooltax import results  # Its shaping loads at the first call, and not before the first list.
from tooltax.catalog import Json, Outcome, Tool, ToolCall, text_result
from tooltax.connect import RpcError
from tooltax.results import Display
from tooltax.runtime.backend import NoResult, NotSent
from tooltax.runtime.caller import Caller
from tooltax.runtime.events import emit, tokens_in
from tooltax.surface import (
    TOOL_CHANGED,
    Invocation,
    NativeCall,
    Refusal,
    Reply,
    Request,
    ResultRead,
    Search,
    Surface,
    definition_text,
    parse_arguments,
    why_unconfirmed,
    with_note,
)

if TYPE_CHECKING:
    from tooltax.runtime.toolbox import Toolbox


class Pipeline:
    """Takes one call through the steps, and keeps what its record needs."""

    def __init__(self, toolbox: "Toolbox", name: str, arguments: Any, caller: Caller) -> None:
        self._toolbox = toolbox
        self._backend = toolbox.backend
        self._caller = caller
        self._seen = toolbox.seen[caller.conversation]
        self._name = name
        self._arguments = parse_arguments(arguments)
        self._started = time.perf_counter()
        self._request: Request | None = None
        self._tool: Tool | None = None
        self._call: NativeCall | None = None
        self._raw_tokens = self._result_tokens = 0

    async def run(self) -> Json:
        try:
            request = await self._resolve()
            if isinstance(request, Search):
                return await self._search(request)
            if isinstance(request, Reply):
                result = request.result
            elif isinstance(request, ResultRead):
                result = await self._read_result(request)
            else:
                call = self._authorize(request)
                await self._confirm(call)
                result = await self._send(call)
                if result.get("resultType") == "input_required":
                    return result  # The call is not over yet.
                result = await self._shape(call, result)
                result = self._with_restart_note(call, self._with_definition(request, call, result))
            outcome: Outcome = "error" if result.get("isError") else "ok"
        except (Refusal, NoResult, RpcError) as error:
            note = self._error_note(error)
            if isinstance(error, RpcError) and self._caller.relays_errors:
                self._record("error", None)
                error.message += note
                raise
            outcome, result = self._shape_error(error, note)
        except asyncio.CancelledError:
            self._record("cancelled", None)
            raise
        self._record(outcome, result)
        return result

    async def _resolve(self) -> Request:
        """Find the tool in its server's current list, and not in a cached one."""
        surface = self._toolbox.surface
        try:
            request = self._route(surface)
        except Refusal as refusal:
            if refusal.name is None:
                raise
            await self._look_for(refusal.name)
            request = self._route(surface := self._toolbox.surface)
        while isinstance(request, Invocation):
            try:
                await self._backend.prepare(request.exposed.tool.server, self._caller)
            except NoResult:
                self._call = surface.authorize(request)  # A refusal says more than an outage.
                raise
            if self._toolbox.surface is surface:
                break
            request = self._route(surface := self._toolbox.surface)
        return request

    async def _search(self, search: Search) -> Json:
        ranked, confidence = await self._toolbox.find(search, self._caller)
        search = replace(search, confidence=confidence)
        result = self._caller.search_result(self._toolbox.surface, search, ranked)
        for block in result["content"]:
            self._seen.note_reply(self._toolbox.surface, block["text"])
        return result

    def _authorize(self, invocation: Invocation) -> NativeCall:
        validates = self._backend.validates(invocation.exposed.tool.server)
        self._call = self._toolbox.surface.authorize(invocation, server_validates=validates)
        self._caller.authorize(self._call)
        return self._toolbox.advertised.check(self._name, self._call)

    async def _confirm(self, call: NativeCall) -> None:
        if call.decision.verdict != "confirm":
            return
        agreed = await self._caller.confirm(call.tool, call.arguments)
        if not agreed:
            raise NoResult("unconfirmed", why_unconfirmed(call.decision, asked=agreed is not None))
        await self._require_unchanged(call)

    async def _send(self, call: NativeCall) -> Json:
        try:
            return await self._backend.send(call, self._caller)
        except NotSent:
            await self._require_unchanged(call)
            return await self._backend.send(call, self._caller)

    async def _shape(self, call: NativeCall, result: Json) -> Json:
        surface = self._toolbox.surface
        setting = surface.mode.results_setting(call.tool)
        shape = partial(
            results.shape_result,
            result,
            setting,
            tool=call.tool.definition,
            arguments=call.arguments,
            caller=self._caller.identity,
            display=self._display,
        )
        # A large result takes a while, and other calls must go on.
        shaped = shape() if setting == "raw" else await asyncio.to_thread(shape)
        self._raw_tokens, self._result_tokens = shaped.tokens_before, shaped.tokens_after
        return shaped.result

    def _with_definition(self, invocation: Invocation, call: NativeCall, result: Json) -> Json:
        """Add a shortened tool's whole definition to an error, and to its first result."""
        if not call.shortened:
            return result
        # Anonymous callers cannot be told apart, so each call of theirs may be a first.
        is_first = self._caller.anonymous or call.offered_as not in self._seen.described
        self._seen.described.add(call.offered_as)
        if not result.get("isError") and (call.checked or not is_first):
            return result
        note = self._definition(invocation)
        self._result_tokens += tokens_in(text_result(note))
        return with_note(result, note, self._display)

    def _with_restart_note(self, call: NativeCall, result: Json) -> Json:
        """Say that the server lost its state. This follows shaping, which could clip the note."""
        if not (note := self._backend.take_restart_note(call.tool.server, self._caller)):
            return result
        listed = {tool["name"]: tool.get("outputSchema") for tool in self._toolbox.surface.tools}
        # A client refuses a result that breaks the schema which it was given.
        is_closed = not _allows_more_keys(listed.get(self._name) or {})
        return with_note(
            result, note, Display() if is_closed else self._display, key="server_restarted"
        )

    @property
    def _display(self) -> Display:
        return self._caller.display or self._toolbox.surface.target.display

    def _error_note(self, error: Refusal | NoResult | RpcError) -> str:
        """Return what goes with the error of a shortened tool. A refusal has the definition."""
        request = self._request
        if not isinstance(request, Invocation) or not request.shortened:
            return ""
        if isinstance(error, RpcError):
            return f"\n\n{self._definition(request)}"
        if isinstance(error, Refusal) and error.kind in ("unchecked", "invalid"):
            self._seen.described.add(request.exposed.tool.key)
            return self._instructions(request)
        return ""

    def _definition(self, invocation: Invocation) -> str:
        exposed = invocation.exposed
        name = self._toolbox.surface.mode.name_of(exposed)
        return definition_text(exposed.tool.definition, name) + self._instructions(invocation)

    def _instructions(self, invocation: Invocation) -> str:
        server = invocation.exposed.tool.server
        if server in self._seen.instructed and not self._caller.anonymous:
            return ""
        if text := self._toolbox.surface.mode.untold_instructions(invocation.exposed):
            self._seen.instructed.add(server)
        return text and f"\n\n{text}"

    async def _read_result(self, request: ResultRead) -> Json:
        setting, caller = self._toolbox.surface.policy.results, self._caller.identity
        result = await asyncio.to_thread(
            results.read_result, request.arguments, setting, caller=caller, display=self._display
        )
        # It has no raw tokens: without clipping, it would not have been sent.
        self._result_tokens = tokens_in(result)
        return result

    def _shape_error(self, error: Refusal | NoResult | RpcError, note: str) -> tuple[Outcome, Json]:
        """Turn an error into a result on which the model can act."""
        if isinstance(error, RpcError):
            return "error", text_result(f"Error {error.code}: {error.message}{note}", is_error=True)
        if isinstance(error, Refusal):
            self._tool = error.tool
        return error.outcome, text_result(f"{error}{note}", is_error=error.outcome != "withheld")

    def _record(self, outcome: Outcome, result: Json | None) -> None:
        call, request, conversation = self._call, self._request, self._caller.conversation
        if isinstance(request, Search):
            return
        tool = call.tool if call else self._tool
        if call:
            arguments = call.arguments
        elif isinstance(request, Invocation):
            arguments = request.arguments
        else:
            arguments = self._arguments if isinstance(self._arguments, dict) else {}
        query = None
        if tool:
            succeeded = outcome in ("ok", "withheld")
            query = self._toolbox.searches.query_for(conversation, tool.key, succeeded=succeeded)
        seconds = time.perf_counter() - self._started
        record = ToolCall(
            name=self._name,
            arguments=arguments,
            key=tool.key if tool else None,
            offered_as=call.offered_as if call else None,
            outcome=outcome,
            result=result,
            result_tokens=self._result_tokens,
            raw_tokens=self._raw_tokens,
            time=time.time() - seconds,
            seconds=seconds,
            query=query,
            conversation=conversation,
        )
        emit(record, [self._caller.record, *self._toolbox.listeners])

    def _route(self, surface: Surface) -> Request:
        request = surface.route(*self._caller.translate(self._name, self._arguments))
        if isinstance(request, Invocation):
            request = request._replace(shortened=self._is_shortened(request))
        self._request = request
        return request

    def _is_shortened(self, invocation: Invocation) -> bool:
        exposed = invocation.exposed
        if (has_whole := self._caller.has_whole(exposed.tool)) is not None:
            return not has_whole
        # Among anonymous callers, one's search would lengthen every read of all the others.
        searched = exposed.tool.key in self._seen.shortened
        return invocation.shortened or (
            searched and not (self._caller.anonymous and exposed.read_only)
        )

    async def _look_for(self, name: str) -> None:
        """Wait for the servers that may have an unknown tool. It may be new, or not yet listed."""
        views = self._toolbox.surface.lookup.candidates(name)
        if len(views) == 1 and not views[0].guard.shuts_out:
            await self._backend.prepare(views[0].server.name, self._caller)
        else:
            await self._backend.discover([view.server.name for view in views], wait=True)

    async def _require_unchanged(self, call: NativeCall) -> None:
        """Raise `NoResult` if the tool changed while the user was thinking, or by a restart."""
        request = await self._resolve()
        now = self._authorize(request) if isinstance(request, Invocation) else None
        if now is None or _identity(now) != _identity(call):
            raise NoResult("unavailable", TOOL_CHANGED)


def _allows_more_keys(schema: Json) -> bool:
    plain = {"type", "properties", "required", "title", "description", "$defs", "$schema"}
    return all(schema[keyword] is True for keyword in schema.keys() - plain)


def _identity(call: NativeCall) -> tuple[object, ...]:
    return call.tool.key, call.tool.digest, call.arguments, call.decision
