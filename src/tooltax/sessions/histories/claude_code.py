"""Reads Claude Code's history, and its output with `--output-format stream-json`."""

from dataclasses import replace
from pathlib import Path

from msgspec import Raw, Struct, field

from tooltax.providers import Usage
from tooltax.sessions.attribution import tokens_per_byte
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
from tooltax.sessions.model import FAST, ContextItem, Definition, Reader, Reading, Request, Session

CLIENT = "claude-code"

_FIRST_KEY = b'\n{"parentUuid":'
_SUBSCRIPTION_LIMITS = ("five_hour", "seven_day")


class _CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = 0


class _Usage(Struct, gc=False):
    input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_creation: _CacheWrites | None = None
    speed: str | None = None

    def billed(self) -> Usage:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        hour = (self.cache_creation.ephemeral_1h_input_tokens or 0) if self.cache_creation else 0
        prompt = (self.input_tokens or 0) + read + written
        return Usage(prompt, self.output_tokens or 0, read, written, min(hour, written))


class _Part(Struct, gc=False):
    type: str = ""
    text: str | None = None


class _Block(Struct, gc=False):
    type: str
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    input: Raw = ABSENT
    text: Raw = ABSENT
    thinking: Raw = ABSENT
    # The result of a tool that the provider runs may be one object.
    content: str | list[_Part] | _Part | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] = ""
    usage: _Usage | None = None
    stop_reason: str | None = None


class _Progress(Struct, gc=False, rename="camel"):
    agent_id: str = ""
    message: "_Record | str | None" = None


class _Shape(Struct, gc=False):
    system: Raw = ABSENT
    tools: Raw = ABSENT


class _Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    added_names: list[str] = []
    removed_names: list[str] = []


class _Limit(Struct, gc=False, rename="camel"):
    rate_limit_type: str | None = None


class _Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    parent_uuid: str | None = None
    is_sidechain: bool = False
    agent_id: str | None = None
    message: _Message | str | None = None
    data: _Progress | str | None = None
    attachment: _Attachment | None = None
    id: str | None = None
    request_ref: str | None = None
    shape_hash: str = ""
    shape: _Shape | None = None
    credential: str | None = None
    # Only stream-json has the rest.
    stream_id: str | None = field(default=None, name="session_id")
    parent_call: str | None = field(default=None, name="parent_tool_use_id")
    limit: _Limit | None = field(default=None, name="rate_limit_info")
    usage: _Usage | None = None


_DECODER = decoder_of(_Record)


class _Context:
    """Builds the session of one agent."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._compacted = False
        self.deferred: dict[str, None] = {}
        """The servers' tools that the model knows only by name."""
        self._shape: tuple[bytes, int] | None = None
        self._tool_lists: dict[tuple[bytes, int], int] = {}
        self._totalled = 0

    def add_request(self, request: Request, shape: tuple[bytes, int, int] | None) -> None:
        session = self.session
        request.items, session.unsent = session.unsent, []
        if self._compacted:
            request.restart, request.change, self._compacted = True, "compaction", False
        if shape:
            self._add_prefix(request, *shape)
        elif self.deferred:
            request.tool_list = self._tool_lists.get((b"", len(self.deferred)))
            if request.tool_list is None:
                self._add_prefix(request, b"", 0, 0)
        session.requests.append(request)

    def compact(self) -> None:
        # The request for the summary is not logged, so no logged one holds what was waiting.
        self.session.unsent.clear()
        self._compacted = True

    def add_total(self, total: _Usage) -> None:
        """Give the last response the output that only the closing line of a run reports."""
        requests = self.session.requests[self._totalled :]
        self._totalled += len(requests)
        logged = sum(request.usage.output for request in requests if request.usage)
        missing = (total.output_tokens or 0) - logged
        if missing > 0 and requests and (usage := requests[-1].usage):
            requests[-1].usage = replace(usage, output=usage.output + missing)
            requests[-1].output_final = False

    def _add_prefix(self, request: Request, tools: bytes, system: int, system_size: int) -> None:
        lists, ratio = self.session.tool_lists, tokens_per_byte(request.model)
        request.tool_list = self._tool_lists.setdefault((tools, len(self.deferred)), len(lists))
        if request.tool_list == len(lists):
            names = ((name, round((len(name) + 1) * ratio)) for name in self.deferred)
            named = [Definition(name, tokens, tokens) for name, tokens in names]
            lists.append([*loaded_definitions(tools, request.model), *named])
        if not tools:
            return
        request.prefix = round(system_size * ratio)
        request.prefix += sum(definition.tokens for definition in lists[request.tool_list])
        if self._shape and not request.change:
            if loaded_definitions(tools, request.model) != loaded_definitions(
                self._shape[0], request.model
            ):
                request.change = "tools"
            elif system != self._shape[1]:
                request.change = "system"
        self._shape = tools, system


class _File:
    """Sorts one file's records into the main session and those of its subagents."""

    def __init__(self, path: Path) -> None:
        self.reading = Reading()
        self._name = path.name.partition(".")[0]
        self._contexts: dict[tuple[str, str], _Context] = {}
        self._main: _Context | None = None
        self._sidechains = 0
        self._requests: dict[str, Request] = {}
        self._tools: dict[str, str] = {}
        self._answered: set[str] = set()
        self._shapes: dict[str, tuple[bytes, int, int]] = {}
        self._shape_of: dict[str | None, str] = {}
        self._latest_shape = ""
        self._is_logged_in = False
        self._timestamp: str | None = None

    def add(self, record: _Record) -> None:
        self._timestamp = record.timestamp or self._timestamp
        kind, message = record.type, record.message
        if kind == "assistant" and isinstance(message, _Message):
            if message.model != "<synthetic>":
                self._add_response(record, message)
        elif kind == "user" and isinstance(message, _Message):
            self._add_items(self._context(record).session.unsent, message.content)
        elif kind == "progress":
            data = record.data
            if isinstance(data, _Progress) and isinstance(nested := data.message, _Record):
                nested.session_id, nested.agent_id = record.session_id, data.agent_id or "agent"
                nested.is_sidechain = True
                self.add(nested)
        elif record.subtype == "compact_boundary":
            self._context(record).compact()
        elif kind in ("", "user", "assistant"):
            self.reading.skipped += 1
        else:
            self._add_other(record)

    def _add_other(self, record: _Record) -> None:
        if (shape := record.shape) and record.type == "api-request-shape":
            system = bytes(shape.system)
            self._shapes[record.shape_hash] = bytes(shape.tools), hash(system), len(system)
            self._latest_shape = record.shape_hash
        elif record.type == "api-request":
            self._shape_of[record.id] = self._latest_shape = record.shape_hash
        elif (delta := record.attachment) and delta.type == "deferred_tools_delta":
            deferred = self._context(record).deferred
            deferred.update((name, None) for name in delta.added_names if name.startswith("mcp__"))
            for name in delta.removed_names:
                deferred.pop(name, None)
        elif record.type == "result" and record.usage:
            self._context(record).add_total(record.usage)
        elif record.type == "api-request-route":
            self._is_logged_in = record.credential == "login"
        elif record.limit and (record.limit.rate_limit_type or "").startswith(_SUBSCRIPTION_LIMITS):
            self._context(record).session.subscription = True

    def _add_response(self, record: _Record, message: _Message) -> None:
        """Add one of the lines that a response takes."""
        blocks = message.content if isinstance(message.content, list) else []
        identity = message.id or next((block.id for block in blocks if block.id), "")
        if (request := self._requests.get(identity)) is None:
            request = Request(identity, moment(self._timestamp), message.model or "")
            request.output_final = False
            shape = self._shapes.get(self._shape_of.get(record.request_ref, self._latest_shape))
            context = self._context(record)
            context.add_request(request, shape)
            context.session.subscription |= self._is_logged_in
            if identity:
                self._requests[identity] = request
        usage = message.usage
        if usage and (not request.usage or (usage.output_tokens or 0) > request.usage.output):
            request.usage = usage.billed()
        if usage and usage.speed == "fast":
            request.model = f"{message.model}{FAST}"
        if message.stop_reason:
            request.output_final = True
        for block in blocks:
            request.output_size += len(block.text) + len(block.thinking) + len(block.input)
            if block.type == "tool_use" and block.name and block.id not in self._tools:
                if block.id:
                    self._tools[block.id] = block.name
                request.calls.append(block.name)
                if block.name.endswith(CALL_TOOLS):
                    request.relayed += relayed_names(block.input)

    def _add_items(self, items: list[ContextItem], content: str | list[_Block]) -> None:
        if isinstance(content, str):
            items.append(ContextItem("", size_of(content)))
            return
        for block in content:
            if block.type != "tool_result":
                items.append(ContextItem("", len(block.text), 0, int(block.type != "text")))
            elif block.tool_use_id not in self._answered:
                self._answered.add(block.tool_use_id)
                item = ContextItem(self._tools.get(block.tool_use_id, ""))
                if isinstance(block.content, str):
                    text = block.content
                elif isinstance(block.content, list):
                    text = "".join([part.text or "" for part in block.content])
                    item.opaque = sum(part.type != "text" for part in block.content)
                else:
                    text = ""
                item.size = size_of(text)
                if item.tool.startswith("mcp__"):
                    self.reading.sample(item.tool, text)
                items.append(item)

    def _context(self, record: _Record) -> _Context:
        session_id = record.session_id or record.stream_id or self._name
        agent = record.parent_call or ""
        if record.is_sidechain:
            # Early versions give a subagent no id, but its first record has no parent.
            if not record.agent_id and not record.parent_uuid:
                self._sidechains += 1
            agent = record.agent_id or f"agent-{self._sidechains}"
        if context := self._contexts.get((session_id, agent)):
            return context
        if not agent and self._main and record.parent_uuid:
            # A resumed session's file starts with the earlier records, under the earlier id.
            context = self._main
        else:
            session = Session(f"{session_id}/{agent}" if agent else session_id, CLIENT)
            session.parent, session.start = session_id if agent else "", moment(self._timestamp)
            self.reading.sessions.append(session)
            context = _Context(session)
        if not agent:
            self._main = context
        self._contexts[session_id, agent] = context
        return context


def _read(path: Path) -> Reading:
    file = _File(path)
    for record in read_records(path, _DECODER, file.reading):
        file.add(record)
    return file.reading


def _recognizes(head: bytes) -> bool:
    return _FIRST_KEY in b"\n" + head or any(
        "type" in record
        and ("sessionId" in record or "session_id" in record or _is_message(record))
        for record in first_records(head)
    )


def _is_message(record: dict[str, object]) -> bool:
    return record["type"] in ("user", "assistant") and isinstance(record.get("message"), dict)


READER = Reader(_recognizes, _read)
