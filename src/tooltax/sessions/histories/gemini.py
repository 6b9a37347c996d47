"""Reads Gemini CLI's chats: lines of records, or formerly one document."""

import re
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from tooltax._util.text import compact_json
from tooltax.providers import Usage
from tooltax.sessions.histories.records import (
    ABSENT,
    CALL_TOOLS,
    Count,
    decoded,
    decoder_of,
    moment,
    record_texts,
    relayed_names,
    size_of,
)
from tooltax.sessions.model import Cause, ContextItem, Reader, Reading, Request, Session

CLIENT = "gemini"

_START = re.compile(rb'\s*\{[^{\[]*"(projectHash|startTime)"\s*:')
_SERVER = re.compile(r".* \((.+) MCP Server\)")


class _Tokens(Struct, gc=False):
    """`input` includes `cached`, but `output` excludes `thoughts`."""

    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class _Response(Struct):
    response: Any = None


class _Part(Struct, rename="camel"):
    text: str = ""
    function_response: _Response | None = None
    inline_data: Raw = ABSENT


_Content = str | _Part | list[str | _Part] | None


class _Call(Struct, rename="camel"):
    name: str
    args: Raw = ABSENT
    result: _Content = None
    display_name: str | None = None


class _Record(Struct, rename="camel"):
    """A message, the chat's metadata, or a change to either."""

    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: _Content = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_Call] | None = None
    session_id: str = ""
    start_time: str | None = None
    kind: str | None = None
    messages: list[Raw] | None = None
    """Each is decoded by itself, so that a damaged one costs no other."""
    update: "_Record | None" = field(default=None, name="$set")
    rewind: str = field(default="", name="$rewindTo")
    patch: Raw = field(default=ABSENT, name="$patch")


_DECODER = decoder_of(_Record)


class _Chat:
    """Keeps each message's last record. One that was rewound stays, since it was billed."""

    def __init__(self, path: Path) -> None:
        self.reading = Reading([Session(path.stem, CLIENT)])
        self._session = self.reading.sessions[0]
        self._folder = path.parent.name
        self._entries: dict[str, tuple[Request | None, list[ContextItem]]] = {}
        self._changes: dict[int, Cause] = {}
        """By the number of messages before each."""

    def add(self, record: _Record) -> None:
        if record.rewind:
            self._changes[len(self._entries)] = "history"
        elif record.update:
            if (messages := record.update.messages) is not None:
                self._replace(list(decoded(messages, _DECODER, self.reading)))
        elif record.session_id:
            self._session.id, self._session.start = record.session_id, moment(record.start_time)
            if record.kind == "subagent":
                self._session.parent = self._folder
            for message in decoded(record.messages or (), _DECODER, self.reading):
                self._add_message(message)
        elif record.id:
            self._add_message(record)
        elif not record.patch:
            self.reading.skipped += 1

    def finish(self) -> Reading:
        session = self._session
        change: Cause | None = None
        for place, (request, items) in enumerate(self._entries.values()):
            change = self._changes.get(place, change)
            if self._changes.get(place) == "compaction":
                session.unsent = []
            if request:
                request.items, session.unsent = session.unsent, []
                request.change, request.restart, change = change, change == "compaction", None
                session.requests.append(request)
            session.unsent += items
        return self.reading

    def _replace(self, messages: list[_Record]) -> None:
        """Take a whole new history, which is a compaction if it lacks the first response."""
        first = next((key for key, (request, _) in self._entries.items() if request), None)
        if first and all(message.id != first for message in messages):
            self._changes[len(self._entries)] = "compaction"
        for message in messages:
            if message.id not in self._entries:
                self._add_message(message)

    def _add_message(self, message: _Record) -> None:
        parts = _parts(message.content)
        size = sum(size_of(part.text) for part in parts)
        if message.type == "user":
            # A result is in its call's record, and a user's message only repeats it.
            self._entries[message.id] = None, [ContextItem("", size)] if size else []
        elif message.type == "gemini" and (message.model or message.tokens or message.tool_calls):
            request = Request(message.id, moment(message.timestamp), message.model or "")
            request.output_size = size
            if tokens := message.tokens:
                prompt, output = tokens.input + tokens.tool, tokens.output + tokens.thoughts
                request.usage = Usage(prompt, output, min(tokens.cached, prompt))
            elif earlier := self._entries.get(message.id, (None,))[0]:
                request.usage = earlier.usage
            results = [self._add_call(call, request) for call in message.tool_calls or ()]
            self._entries[message.id] = request, results

    def _add_call(self, call: _Call, request: Request) -> ContextItem:
        request.calls.append(call.name)
        request.output_size += len(call.args)
        if call.name.endswith(CALL_TOOLS):
            request.relayed += relayed_names(call.args)
        if shown := _SERVER.fullmatch(call.display_name or ""):
            self._session.servers[call.name] = shown[1]
        elif call.name.startswith("mcp_"):
            self._session.servers.setdefault(call.name, call.name.split("_")[1])
        result = ContextItem(call.name)
        for part in _parts(call.result):
            response = part.function_response.response if part.function_response else part.text
            if isinstance(response, dict) and len(response) == 1:
                (response,) = response.values()
            text = response if isinstance(response, str) else compact_json(response)
            result.size += size_of(text)
            if call.name in self._session.servers:
                self.reading.sample(call.name, text)
            result.opaque += bool(part.inline_data)
        return result


def _parts(content: _Content) -> list[_Part]:
    listed = content if isinstance(content, list) else [content or ""]
    return [_Part(part) if isinstance(part, str) else part for part in listed]


def _read(path: Path) -> Reading:
    chat = _Chat(path)
    for record in decoded(record_texts(path), _DECODER, chat.reading):
        chat.add(record)
    return chat.finish()


READER = Reader(lambda head: bool(_START.match(head)), _read)
