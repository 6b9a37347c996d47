"""Reads opencode's SQLite store, its older folder of files, and what `opencode export` writes."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Raw, Struct, field

from tooltax.providers import Usage
from tooltax.sessions.histories.records import (
    ABSENT,
    CALL_TOOLS,
    Count,
    decoded,
    decoder_of,
    plausible,
    record_texts,
    relayed_names,
    size_of,
)
from tooltax.sessions.model import ContextItem, Reader, Reading, Request, Session

CLIENT = "opencode"

_SQLITE = b"SQLite format 3\0"
_EXPORT = re.compile(rb'\s*\{\s*"info"\s*:\s*\{[^{]*"id"\s*:\s*"ses')
_SESSION_FILE = re.compile(rb'\s*\{\s*"id"\s*:\s*"ses_[^{]*"projectID"')
# Any other name with an underscore is taken for `SERVER_TOOL`.
_BUILT_IN = re.compile(r"[^_]*|apply_patch|plan_(enter|exit)|lsp_.*|(list|read)_mcp_resource.*")
_MESSAGES = """
SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id
"""
_PARTS = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
_ENTRIES = "SELECT type, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY seq"
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"


class _Cached(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct, gc=False):
    """`input` excludes what was cached."""

    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    total: Count | None = None
    cache: _Cached = field(default_factory=_Cached)

    def billed(self, provider: str) -> Usage:
        prompt, output = self.input + self.cache.read + self.cache.write, self.output
        # Today's versions take reasoning out of `output`. Earlier ones left it as it was reported.
        if self.total:
            is_apart = self.total >= prompt + output + self.reasoning
        else:
            is_apart = provider.startswith("google") or self.reasoning > output
        if is_apart:
            output += self.reasoning
        return Usage(prompt, output, self.cache.read, self.cache.write)


class _Time(Struct, gc=False):
    created: float = 0


class _Info(Struct, gc=False, rename={"model": "modelID", "provider": "providerID"}):
    """A message, or in an export also the session."""

    id: str = ""
    parent: str | None = field(default=None, name="parentID")
    role: str = ""
    time: _Time = field(default_factory=_Time)
    model: str = ""
    provider: str = ""
    tokens: _Tokens | None = None
    summary: Raw = ABSENT


class _Text(Struct, gc=False):
    """A block of a result, which has no text if it is a file, or an error."""

    text: str | None = None
    message: str = ""


class _State(Struct, gc=False):
    input: Raw = ABSENT
    output: str | None = None
    content: list[_Text] = []
    error: str | _Text | None = None
    attachments: list[Raw] | None = None

    def text(self) -> str:
        error = self.error.message if isinstance(self.error, _Text) else self.error
        return self.output or "".join(block.text or "" for block in self.content) or error or ""

    def files(self) -> int:
        return len(self.attachments or ()) + sum(block.text is None for block in self.content)


class _Part(Struct, gc=False):
    type: str
    text: Raw = ABSENT
    tool: str = ""
    name: str | None = None
    """What version 2 calls `tool`."""
    state: _State | None = None
    tokens: _Tokens | None = None


class _Model(Struct, gc=False):
    id: str = ""


class _Message(Struct, gc=False):
    """Version 1 has the first two fields, and version 2 the others."""

    info: _Info | None = None
    parts: list[_Part] = []
    type: str = ""
    time: _Time = field(default_factory=_Time)
    model: _Model = field(default_factory=_Model)
    tokens: _Tokens | None = None
    text: Raw = ABSENT
    content: list[_Part] = []
    status: str = ""

    def unified(self) -> tuple[_Info, list[_Part]]:
        """Return a message of either version in the form of the first."""
        if self.info:
            return self.info, self.parts
        info = _Info(role=self.type, time=self.time, model=self.model.id, tokens=self.tokens)
        if tokens := self.tokens:  # Reasoning is always apart from the output.
            tokens.output, tokens.reasoning = tokens.output + tokens.reasoning, 0
        if self.type == "compaction" and self.status == "completed":
            info.role, info.summary = "assistant", Raw(b"true")
        for part in self.content:
            part.tool = part.name or ""
        return info, self.content or [_Part("text", self.text)]


class _Export(Struct, gc=False):
    info: _Info
    messages: list[Raw] = []


_INFO, _PART, _MESSAGE = decoder_of(_Info), decoder_of(_Part), decoder_of(_Message)


def _add_session(
    reading: Reading, session_id: str, parent: str | None, messages: Iterable[_Message]
) -> None:
    session = Session(session_id, CLIENT, parent=parent or "")
    reading.sessions.append(session)
    compacted = False
    for info, parts in map(_Message.unified, messages):
        session.start = session.start or plausible(info.time.created / 1000)
        if info.role != "assistant":
            if size := sum(len(part.text) for part in parts):
                session.unsent.append(ContextItem("", size))
            continue
        for own, tokens in _steps(info, parts):
            request = _add_request(session, info, own, tokens)
            if compacted:
                request.restart, request.change, compacted = True, "compaction", False
        if bytes(info.summary) == b"true" and session.requests:
            session.requests[-1].change, compacted = "compaction", True
        for part in parts:
            if part.tool in session.servers and part.state:
                reading.sample(part.tool, part.state.text())


def _steps(info: _Info, parts: list[_Part]) -> Iterator[tuple[list[_Part], _Tokens | None]]:
    """Yield the parts and tokens of each request. Early versions put several in one message."""
    ends = [place for place, part in enumerate(parts) if part.type == "step-finish"]
    if len(ends) < 2:
        yield parts, info.tokens
        return
    for start, end in zip([0, *ends], ends, strict=False):
        yield parts[start:end], parts[end].tokens


def _add_request(
    session: Session, info: _Info, parts: list[_Part], tokens: _Tokens | None
) -> Request:
    # The record of a compaction may name no model.
    model = info.model or (session.requests[-1].model if session.requests else "")
    request = Request("", plausible(info.time.created / 1000), model)
    if tokens and (usage := tokens.billed(info.provider)).input:
        # A fork copies messages under new ids, but keeps their times, and so does version 2.
        request.id = f"opencode {info.time.created} {usage.input} {usage.cache_read}"
        request.usage = usage
    request.items, session.unsent = session.unsent, []
    for part in parts:
        request.output_size += len(part.text)
        if part.tool and (state := part.state):
            request.calls.append(part.tool)
            request.output_size += len(state.input)
            if part.tool.endswith(CALL_TOOLS):
                request.relayed += relayed_names(state.input)
            if not _BUILT_IN.fullmatch(part.tool):
                session.servers[part.tool] = part.tool.partition("_")[0]
            session.unsent.append(ContextItem(part.tool, size_of(state.text()), 0, state.files()))
    session.requests.append(request)
    return request


def _stored_messages(
    store: sqlite3.Connection, session_id: str, reading: Reading
) -> Iterator[_Message]:
    for message_id, data in store.execute(_MESSAGES, [session_id]):
        for info in decoded([data or b""], _INFO, reading):
            rows = (row[0] or b"" for row in store.execute(_PARTS, [message_id]))
            yield _Message(info, list(decoded(rows, _PART, reading)))


def _stored_entries(
    store: sqlite3.Connection, session_id: str, reading: Reading
) -> Iterator[_Message]:
    for kind, data in store.execute(_ENTRIES, [session_id]):
        for message in decoded([data or b""], _MESSAGE, reading):
            message.type = kind
            yield message


def _read_store(store: sqlite3.Connection, reading: Reading) -> None:
    """Version 2 copies the sessions to tables of its own, and version 1 may go on with the old."""
    tables = {name for (name,) in store.execute(_TABLES)}
    layouts = {"session": _stored_messages, "session_v2": _stored_entries}
    if "session_v2" not in tables:
        del layouts["session_v2"]
    elif "message" not in tables:
        del layouts["session"]
    for table, messages in layouts.items():
        for session_id, parent in store.execute(f"SELECT id, parent_id FROM {table}"):
            _add_session(reading, str(session_id), parent, messages(store, session_id, reading))


def _filed_messages(storage: Path, session_id: str, reading: Reading) -> Iterator[_Message]:
    def texts(kind: str, owner: str) -> Iterator[bytes]:
        return map(Path.read_bytes, sorted((storage / kind / Path(owner).name).glob("*.json")))

    infos = decoded(texts("message", session_id), _INFO, reading)
    for info in sorted(infos, key=lambda info: info.time.created):
        yield _Message(info, list(decoded(texts("part", info.id), _PART, reading)))


def _read(path: Path) -> Reading:
    reading = Reading()
    with path.open("rb") as stream:
        is_store = stream.read(len(_SQLITE)) == _SQLITE
    if not is_store:
        for text in record_texts(path):
            if _SESSION_FILE.match(text):  # It is `storage/session/PROJECT/ID.json`.
                for info in decoded([text], _INFO, reading):
                    messages = _filed_messages(path.parent.parent.parent, info.id, reading)
                    _add_session(reading, info.id, info.parent, messages)
            else:
                for export in decoded([text], decoder_of(_Export), reading):
                    messages = decoded(export.messages, _MESSAGE, reading)
                    _add_session(reading, export.info.id, export.info.parent, messages)
        return reading
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as store:
            _read_store(store, reading)
    except sqlite3.Error as error:
        raise OSError(0, f"it is not a store of opencode's that can be read ({error})") from error
    return reading


def _recognizes(head: bytes) -> bool:
    return head.startswith(_SQLITE) or bool(_EXPORT.match(head) or _SESSION_FILE.match(head))


READER = Reader(_recognizes, _read)
