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
from tooltax.connect.framing import message_id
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
        self.unanswered: set[RequestId] = set()

    async def take(self, line: bytes) -> None:
        for part in _parts(line):
            try:
                message = from_line(part)
            except ValueError:
                await self._fail(message_id(part), "This is no MCP message.", INVALID_REQUEST)
                continue
            if isinstance(message, JSONRPCRequest) and message.method != "subscriptions/listen":
                self.unanswered.add(message.id)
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
                self.unanswered.discard(cancelled)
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
        await self._fail(request.id, f"{self._name}: {failure}", CONNECTION_CLOSED)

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

    async def _fail(self, request_id: RequestId | None, message: str, code: int) -> None:
        error = ErrorData(code=code, message=message)
        await self._reply(JSONRPCError(jsonrpc="2.0", id=request_id, error=error))

    async def _reply(self, reply: JSONRPCResponse | JSONRPCError) -> None:
        await self._emit(to_line(reply))
        self.unanswered -= {reply.id}
        self._repeated -= {reply.id}


def _parts(line: bytes) -> Iterator[bytes]:
    """Yield the messages on a line. The SDK's transport carries no batch."""
    if line.lstrip().startswith(b"["):
        with suppress(ValueError, RecursionError):
            yield from [json.dumps(item).encode() for item in json.loads(line)]
            return
    if line.strip():
        yield line
