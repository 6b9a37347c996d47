"""Carries a stdio client's own messages to a remote server, with no handshake of ours.

It adds only what such a client cannot know of: headers, the login, the choice of transport, and
a new session when the server has forgotten the old one.
"""

import json
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import (
    CONNECTION_CLOSED,
    INVALID_REQUEST,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from tooltax.catalog import Json, Remote, ServerSpec
from tooltax.connect.channel import silence_sdk_logs
from tooltax.connect.errors import ConnectError, HttpRefusal, LoginRequired
from tooltax.connect.framing import fit_for_sdk, message_id
from tooltax.connect.messages import from_line, to_line
from tooltax.connect.negotiate import MAY_BE_SSE, modern_headers
from tooltax.connect.remote import HttpTransport
from tooltax.connect.sdk.provisional import failure_behind, why_unreadable
from tooltax.connect.secrets import redactor_for
from tooltax.connect.transport import Hooks
from tooltax.schema import list_at

_SECONDS_FOR_OPEN_REQUESTS = 10.0
_REPEATED_HANDSHAKE = "tooltax-initialize"
_INITIALIZED = JSONRPCNotification(jsonrpc="2.0", method="notifications/initialized")


@dataclass
class _Session:
    """One opened transport, and the requests that wait for their replies on it."""

    transport: HttpTransport
    ready: anyio.Event = field(default_factory=anyio.Event)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    writer: Any = None
    waiting: dict[RequestId, JSONRPCRequest] = field(default_factory=dict)
    failure: ConnectError | None = None

    def end(self, error: Exception | None) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        self.failure = self.failure or self.transport.explain(error)
        self.scope.cancel()


@dataclass
class _Batch:
    """The SDK's transport carries no batch, so requests go singly and their replies are joined."""

    waiting: set[RequestId]
    replies: list[bytes] = field(default_factory=list)


async def bridge_to(
    spec: ServerSpec,
    lines: AsyncIterable[bytes],
    emit: Callable[[bytes], Awaitable[None]],
    warn: Callable[[str], None],
) -> None:
    """Relay until the lines end. A request that cannot be sent gets an error that says why."""
    silence_sdk_logs()
    async with anyio.create_task_group() as tasks:
        link = _Bridge(spec, emit, warn, tasks)
        async for line in lines:
            await link.take(line)
        with anyio.move_on_after(_SECONDS_FOR_OPEN_REQUESTS):
            while link.unanswered:
                await anyio.sleep(0.01)
        tasks.cancel_scope.cancel()


class _Bridge:
    def __init__(
        self,
        spec: ServerSpec,
        emit: Callable[[bytes], Awaitable[None]],
        warn: Callable[[str], None],
        tasks: TaskGroup,
    ) -> None:
        assert isinstance(spec.launch, Remote)
        self._name, self._remote, self._redactor = spec.name, spec.launch, redactor_for(spec)
        self._emit, self._warn, self._tasks = emit, warn, tasks
        self._sse = self._remote.transport == "sse"
        self._http_failure: ConnectError | None = None
        self._session: _Session | None = None
        self._handshake: JSONRPCRequest | None = None
        self._version = ""
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}
        self._repeated: set[RequestId] = set()
        self._batches: dict[RequestId, _Batch] = {}
        self.unanswered: set[RequestId] = set()

    async def take(self, line: bytes) -> None:
        line = fit_for_sdk(line)
        if (parts := _batch_parts(line)) is None:
            messages, refusals = _read([line] if line.strip() else [])
            for refusal in refusals:
                await self._emit(refusal)
        else:
            messages, refusals = _read(parts)
            batch = _Batch(set(_awaited(messages)), refusals)
            self._batches |= dict.fromkeys(batch.waiting, batch)
            await self._emit_if_complete(batch)
        self.unanswered.update(_awaited(messages))
        for message in messages:
            await self._send(message)

    async def _send(self, message: JSONRPCMessage) -> None:
        if self._session is None:
            transport = HttpTransport(self._remote, self._redactor, Hooks(), sse=self._sse)
            self._session = _Session(transport)
            is_handshake = isinstance(message, JSONRPCRequest) and message.method == "initialize"
            self._tasks.start_soon(self._run, self._session, not is_handshake)
        session = self._session
        if isinstance(message, JSONRPCRequest):
            session.waiting[message.id] = message
        elif getattr(message, "method", "") == "notifications/cancelled":
            cancelled = (getattr(message, "params", None) or {}).get("requestId")
            if isinstance(cancelled, (str, int)):
                session.waiting.pop(cancelled, None)
                await self._settle(cancelled, None)
        await session.ready.wait()
        await self._write(session, message)

    async def _write(self, session: _Session, message: JSONRPCMessage) -> None:
        """Send a message. If the session has ended, `_run` answers its requests."""
        if not session.failure:
            metadata = ClientMessageMetadata(headers=self._headers(message))
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                await session.writer.send(SessionMessage(message, metadata))

    def _headers(self, message: JSONRPCMessage) -> dict[str, str]:
        if isinstance(message, JSONRPCRequest):
            params = message.params or {}
            with suppress(KeyError, TypeError, AttributeError):
                version = params["_meta"][PROTOCOL_VERSION_META_KEY]
                return modern_headers(str(version), message.method, params, self._mirrored)
            if message.method == "initialize":
                return {}
        return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version} if self._version else {}

    async def _run(self, session: _Session, resumes: bool) -> None:
        try:
            with session.scope:
                async with session.transport.open(session.end) as (reader, session.writer):
                    if resumes and self._handshake:
                        await self._write(session, self._handshake)
                    else:
                        session.ready.set()
                    async for item in reader:
                        if isinstance(item, SessionMessage):
                            await self._receive(session, item)
            session.end(None)
        except Exception as error:
            session.end(error)
        assert session.failure
        self._retire(session)
        session.ready.set()
        for request in list(session.waiting.values()):
            await self._give_up(request, session.failure)

    async def _receive(self, session: _Session, item: SessionMessage) -> None:
        message = item.message
        if not isinstance(message, (JSONRPCResponse, JSONRPCError)) or message.id is None:
            await self._emit(to_line(message))
        elif message.id == _REPEATED_HANDSHAKE:
            if isinstance(message, JSONRPCError):
                session.end(failure_behind(item) or ConnectError("refused a new session."))
            await self._write(session, _INITIALIZED)
            session.ready.set()
        elif request := session.waiting.pop(message.id, None):
            if isinstance(message, JSONRPCResponse):
                self._note(request, message.result)
                await self._reply(message)
            else:
                await self._take_error(session, request, message, failure_behind(item))
            if session is not self._session and not session.waiting:
                session.end(None)

    async def _take_error(
        self,
        session: _Session,
        request: JSONRPCRequest,
        reply: JSONRPCError,
        cause: Exception | None,
    ) -> None:
        if isinstance(cause, SessionNotFoundError) and request.id not in self._repeated:
            self._retire(session)  # The server did not run the request, so it can go again.
            self._repeated.add(request.id)
            self._tasks.start_soon(self._send, request)
        elif cause:
            failure = session.transport.explain(cause)
            if isinstance(failure, LoginRequired) or request.method == "initialize":
                self._retire(session)  # The next one finds a login that is made meanwhile.
            await self._give_up(request, failure)
        elif why := why_unreadable(reply.error):
            await self._give_up(request, ConnectError(why))
        else:
            await self._reply(reply)

    async def _give_up(self, request: JSONRPCRequest, failure: ConnectError) -> None:
        """Answer a request that has failed, unless the older transport is yet to be tried."""
        if request.method == "initialize" and self._remote.transport == "auto":
            if not self._sse and isinstance(failure, HttpRefusal) and failure.status in MAY_BE_SSE:
                self._sse, self._http_failure = True, failure
                self._tasks.start_soon(self._send, request)
                return
            if self._http_failure and not isinstance(failure, LoginRequired):
                failure = self._http_failure
            self._sse, self._http_failure = False, None
        if request.method != "server/discover":  # Its client goes on to `initialize`.
            self._warn(f"{self._name}: {failure}")
        await self._reply(_error(request.id, f"{self._name}: {failure}", CONNECTION_CLOSED))

    def _retire(self, session: _Session) -> None:
        if self._session is session:
            self._session = None

    def _note(self, request: JSONRPCRequest, result: Json) -> None:
        """Keep what later requests need: the handshake, and the arguments that go in headers."""
        if request.method == "initialize":
            self._handshake = request.model_copy(update={"id": _REPEATED_HANDSHAKE})
            self._version = str(result.get("protocolVersion", ""))
        for tool in list_at(result, "tools") if request.method == "tools/list" else ():
            with suppress(KeyError, TypeError):
                if not inbound.find_invalid_x_mcp_header(tool["inputSchema"]):
                    self._mirrored[tool["name"]] = inbound.x_mcp_header_map(tool["inputSchema"])

    async def _reply(self, reply: JSONRPCResponse | JSONRPCError) -> None:
        assert reply.id is not None
        await self._settle(reply.id, to_line(reply))

    async def _settle(self, request_id: RequestId, reply: bytes | None) -> None:
        """Pass on a request's reply. One that was cancelled has none."""
        if batch := self._batches.pop(request_id, None):
            batch.waiting.discard(request_id)
            batch.replies += filter(None, [reply])
            await self._emit_if_complete(batch)
        elif reply:
            await self._emit(reply)
        self.unanswered.discard(request_id)
        self._repeated.discard(request_id)

    async def _emit_if_complete(self, batch: _Batch) -> None:
        if batch.replies and not batch.waiting:
            await self._emit(b"[%s]\n" % b",".join(map(bytes.strip, batch.replies)))


def _batch_parts(line: bytes) -> list[bytes] | None:
    """Return the messages of a batch, or None if the line holds no batch."""
    if line.lstrip().startswith(b"["):
        with suppress(ValueError, RecursionError):
            return [json.dumps(item).encode() for item in json.loads(line)] or None
    return None


def _read(parts: list[bytes]) -> tuple[list[JSONRPCMessage], list[bytes]]:
    """Return the messages among the parts, and a refusal for each of the others."""
    messages, refusals = [], []
    for part in parts:
        try:
            messages.append(from_line(part))
        except ValueError:
            error = _error(message_id(part), "This is no MCP message.", INVALID_REQUEST)
            refusals.append(to_line(error))
    return messages, refusals


def _awaited(messages: list[JSONRPCMessage]) -> Iterator[RequestId]:
    for message in messages:
        if isinstance(message, JSONRPCRequest) and message.method != "subscriptions/listen":
            yield message.id


def _error(request_id: RequestId | None, message: str, code: int) -> JSONRPCError:
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=code, message=message))
