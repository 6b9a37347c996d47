"""Raw JSON-RPC over one opened transport, through the SDK's dispatcher."""

import asyncio
import itertools
from collections.abc import Mapping
from typing import Any

import anyio
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp_types import CONNECTION_CLOSED, METHOD_NOT_FOUND, PARSE_ERROR

from tooltax.catalog import Json
from tooltax.connect.failures import (
    SERVERS_FAULT,
    ConnectError,
    ConnectionLost,
    RpcError,
    UnreadableReply,
)
from tooltax.connect.hooks import Hooks
from tooltax.connect.limits import MAX_OPEN_REQUESTS, TOO_LARGE
from tooltax.connect.transport import Transport

LISTS = ("tools", "prompts", "resources")


class Channel:
    """`run` holds the transport in a task of its own, so that its faults cancel no caller."""

    _dispatcher: JSONRPCDispatcher[Any]

    def __init__(self, transport: Transport, hooks: Hooks) -> None:
        self.transport = transport
        self.hooks = hooks
        self.failure: ConnectError | None = None
        self.ended = anyio.Event()
        self.subscribed = anyio.Event()
        self._opened = anyio.Event()
        self._scope = anyio.CancelScope()
        self._answering: set[asyncio.Task[Any]] = set()
        self._listening: dict[str, anyio.CancelScope] = {}
        self._listens = itertools.count(1)

    async def run(self) -> None:
        try:
            with self._scope:
                async with self.transport.open(self._break) as streams:
                    self._dispatcher = JSONRPCDispatcher(*streams)
                    await self._dispatch()
        except Exception as error:
            self._break(error)
        finally:
            self.close()

    async def _dispatch(self) -> None:
        try:
            await self._dispatcher.run(self._answer, self._hear, task_status=self)
        except Exception as error:
            self._break(error)
        self._break(None)

    def started(self, value: None = None) -> None:
        """The dispatcher calls this once it takes requests."""
        self._opened.set()

    async def wait_until_open(self) -> None:
        await self._opened.wait()
        if self.failure:
            raise self.failure

    def close(self) -> None:
        self.failure = self.failure or ConnectionLost("the connection was closed.")
        self._scope.cancel()
        self._opened.set()
        self.ended.set()

    async def request(self, method: str, params: Json | None, options: CallOptions) -> Json:
        if isinstance(self.failure, ConnectionLost):
            raise ConnectionLost(str(self.failure), sent=False)
        if self.failure:
            raise self.failure.with_traceback(None)
        try:
            return await self._dispatcher.send_raw_request(method, params, options)
        except Exception as error:
            failure = self._explain(error)
        raise failure

    async def listen(self, params: Json, options: CallOptions) -> None:
        """Hold one subscription open until the server ends it, by a result or by cancelling it."""
        name = f"listen-{next(self._listens)}"
        try:
            with anyio.CancelScope() as self._listening[name]:
                await self.request("subscriptions/listen", params, {**options, "request_id": name})
        finally:
            del self._listening[name]

    async def notify(self, method: str, params: Json | None, options: CallOptions) -> None:
        await self._dispatcher.notify(method, params, options)

    def _break(self, error: Exception | None) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        self.failure = self.failure or self.transport.explain(error)
        self.close()

    def _explain(self, error: Exception) -> ConnectError:
        if type(error) is MCPError:
            if cause := _why_unreadable(error):
                return UnreadableReply(error.code, cause)
            reason = self.transport.redactor.quote(error.message)
            line = f"answered with error {error.code}: {reason}"
            return RpcError(error.code, error.message, error.data, line=line)
        if isinstance(error, ConnectionClosedError) and error.__cause__ is None and self.failure:
            # What broke the connection may have been another request, which alone was not sent.
            return ConnectionLost(str(self.failure))
        failure = self.transport.explain(error)
        if self.transport.is_final(failure):
            self._break(failure)
        return failure

    async def _answer(self, _: object, method: str, params: Mapping[str, Any] | None) -> Json:
        self._count_request()
        if method == "ping":
            return {}
        if self.hooks.on_request is None:
            raise MCPError(METHOD_NOT_FOUND, "Method not found")
        try:
            return await self.hooks.on_request(method, dict(params or {}))
        except RpcError as error:
            raise MCPError(error.code, error.message, error.data) from None

    def _count_request(self) -> None:
        """The dispatcher gives each one a task, which lives until the answer is written."""
        task = asyncio.current_task()
        assert task
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        if len(self._answering) > MAX_OPEN_REQUESTS and not self.failure:
            cause = f"has more than the limit of {MAX_OPEN_REQUESTS:,} requests of its own open"
            self._break(ConnectionLost(f"{cause}. {SERVERS_FAULT}"))

    async def _hear(self, _: object, method: str, params: Mapping[str, Any] | None) -> None:
        hear, params = self.hooks.on_notification, dict(params or {})
        if hear is None or method == "notifications/progress":
            return
        if method == "notifications/cancelled":
            if subscription := self._listening.get(str(params.get("requestId"))):
                subscription.cancel()
        elif method == "notifications/message":  # Clients write these to files.
            await hear(method, self.transport.redactor.scrub(params))
        elif method != "notifications/subscriptions/acknowledged":
            await hear(method, params)
        elif not self.subscribed.is_set():
            self.subscribed.set()
        elif isinstance(granted := params.get("notifications"), dict):
            for kind in LISTS:  # A change may have been missed while the subscription was down.
                if granted.get(f"{kind}ListChanged"):
                    await hear(f"notifications/{kind}/list_changed", {})


def _why_unreadable(error: MCPError) -> str | None:
    """For an error that a transport has put in place of a reply."""
    if error.code == PARSE_ERROR and error.message.startswith("Failed to parse"):
        # Not the SDK's own text, which quotes pieces of the reply too short to be redacted.
        return "the reply is not a valid MCP message, or is nested too deeply."
    if error.code == CONNECTION_CLOSED and error.message.endswith(" byte limit."):
        return f"the reply is {TOO_LARGE}."
    return None
