"""Reads Codex's rollout files."""

from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from tooltax.providers import Usage
from tooltax.sessions.histories.records import (
    ABSENT,
    CALL_TOOLS,
    Count,
    decoder_of,
    first_records,
    loaded_definitions,
    moment,
    read_records,
    relayed_names,
    size_of,
)
from tooltax.sessions.model import FAST, FAST_TIERS, ContextItem, Reader, Reading, Request, Session

CLIENT = "codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_KINDS = ("session_meta", "turn_context", "response_item", "event_msg")


class _Tokens(Struct, gc=False):
    """Input includes what was cached, and output includes reasoning."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0


class _Info(Struct, gc=False):
    total_token_usage: _Tokens | None = None
    last_token_usage: _Tokens | None = None


class _Part(Struct, gc=False):
    text: str | None = None
    content: str | None = None


class _McpCall(Struct, gc=False):
    type: str = ""
    id: str = ""
    server: str | None = None
    tool: str | None = None
    arguments: Raw = ABSENT


class _Limits(Struct, gc=False):
    plan_type: str | None = None


class _Settings(Struct, gc=False):
    service_tier: str | None = None


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    model: str | None = None
    role: str | None = None
    content: str | list[_Part] | None = None
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: Raw = ABSENT
    input: Raw = ABSENT
    output: str | list[_Part] | _Part | None = None
    tools: Raw = ABSENT
    info: _Info | None = None
    rate_limits: _Limits | None = None
    thread_settings: _Settings | None = None
    invocation: _McpCall | None = None
    item: _McpCall | None = None


class _Record(Struct, gc=False):
    type: str
    payload: _Payload
    timestamp: str | None = None


_DECODER = decoder_of(_Record)


class _Rollout:
    """Builds a session. A response is open until the event that counts its tokens."""

    def __init__(self, name: str) -> None:
        self.session = Session(name, CLIENT)
        self._has_id = False
        self._model = ""
        self._is_fast = False
        self._open = Request()
        self._open_ids: list[str] = []
        self._tools: dict[str, str] = {}
        self._early: list[ContextItem] = []
        """The open response's results, which may be logged before its tokens are."""
        self._definitions: list[bytes] = []
        """The lists of tools that came since the last request."""
        self._total = _Tokens()
        self._timestamp: str | None = None

    def add(self, record: _Record) -> None:
        payload = record.payload
        self._timestamp = record.timestamp or self._timestamp
        self.session.start = self.session.start or moment(record.timestamp)
        if record.type == "response_item":
            self._add_item(payload)
        elif record.type == "event_msg":
            self._add_event(payload)
        elif record.type == "turn_context":
            self._model = payload.model or self._model
        elif record.type == "compacted":
            self._open.items, self._early = [], []
            self._open.restart, self._open.change = True, "compaction"
        elif record.type == "session_meta" and not self._has_id:
            # A fork repeats its parent's record after its own.
            self._has_id = True
            self.session.id = payload.id or self.session.id
            self.session.parent = payload.parent_thread_id or ""
            self.session.origin = payload.forked_from_id or ""

    def finish(self) -> Session:
        """Keep the calls of a response that was never counted, each as a request without usage."""
        session, last = self.session, self._open
        for call_id, name in zip(self._open_ids, last.calls, strict=True):
            session.requests.append(Request(call_id, moment(self._timestamp), self._model))
            session.requests[-1].calls = [name]
        if last.calls:
            session.requests[-1].relayed = last.relayed
        session.unsent = last.items + self._early
        return session

    def _add_item(self, item: _Payload) -> None:
        if item.type in _CALLS:
            self._open.output_size += len(item.arguments) + len(item.input)
            self._add_call(item.call_id or "", _full_name(item), item.arguments)
        elif item.type in _OUTPUTS:
            result = _sized(item.output, self._tools.get(item.call_id or "", ""))
            result.size += len(item.tools)
            (self._early if item.call_id in self._open_ids else self._open.items).append(result)
        elif item.type == "additional_tools":
            self._definitions.append(bytes(item.tools))
        elif item.role == "user":
            self._open.items.append(_sized(item.content, ""))

    def _add_event(self, event: _Payload) -> None:
        if event.type == "token_count":
            if event.rate_limits and event.rate_limits.plan_type:
                self.session.subscription = True
            if event.info:
                self._close(event.info)
        elif event.thread_settings:
            self._is_fast = event.thread_settings.service_tier in FAST_TIERS
        elif event.type == "thread_rolled_back":
            self._open.change = "history"
        elif (call := event.invocation or event.item) and call.server and call.tool:
            # In code mode, this is the only record of a call that a script made.
            name = f"mcp__{call.server}__{call.tool}"
            self._add_call(event.call_id or call.id, name, call.arguments)

    def _add_call(self, call_id: str, name: str, arguments: Raw) -> None:
        if call_id and call_id in self._tools:
            return
        self._tools[call_id] = name
        self._open_ids.append(call_id)
        self._open.calls.append(name)
        if name.endswith(CALL_TOOLS):
            self._open.relayed += relayed_names(arguments)

    def _close(self, info: _Info) -> None:
        total, last = info.total_token_usage, info.last_token_usage
        if total == self._total:
            return
        if total:
            pairs = zip(*map(msgspec.structs.astuple, (total, self._total)), strict=True)
            last = last or _Tokens(*(max(now - before, 0) for now, before in pairs))
            self._total = total
        if not last or not last.input_tokens:
            return
        request = self._open
        counters = msgspec.structs.astuple(last)
        # A fork copies these events under new times, so only the counters identify a request.
        request.id = f"codex{counters}{msgspec.structs.astuple(total)}" if total else ""
        request.time, request.model = moment(self._timestamp), self._model
        if self._is_fast:
            request.model += FAST
        request.usage = Usage(*counters)
        lists = self.session.tool_lists
        if self._definitions:
            earlier = lists[-1] if lists and not request.restart else []
            added = (loaded_definitions(tools, self._model) for tools in self._definitions)
            lists.append(list({tool.name: tool for tool in chain(earlier, *added)}.values()))
            self._definitions = []
        request.tool_list = len(lists) - 1 if lists else None
        self.session.requests.append(request)
        self._open, self._open_ids, self._early = Request(items=self._early), [], []


def _full_name(call: _Payload) -> str:
    name = call.name or call.type.removesuffix("_call")
    if call.namespace and call.namespace.startswith("mcp__"):
        return f"{call.namespace.removesuffix('__')}__{name}"
    # Early versions had no prefix.
    return "mcp__" + name.removeprefix("mcp__") if "__" in name else name


def _sized(content: str | list[_Part] | _Part | None, tool: str) -> ContextItem:
    if content is None or isinstance(content, str):
        return ContextItem(tool, size_of(content or ""))
    parts = content if isinstance(content, list) else [content]
    texts = [part.content if part.text is None else part.text for part in parts]
    return ContextItem(tool, sum(size_of(text or "") for text in texts), 0, texts.count(None))


def _read(path: Path) -> Reading:
    reading, rollout = Reading(), _Rollout(path.name.partition(".")[0])
    for record in read_records(path, _DECODER, reading):
        rollout.add(record)
    reading.sessions.append(rollout.finish())
    return reading


def _recognizes(head: bytes) -> bool:
    return any(
        record.get("type") in _KINDS and isinstance(record.get("payload"), dict)
        for record in first_records(head)
    )


READER = Reader(_recognizes, _read)
