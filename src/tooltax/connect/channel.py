"""Raw JSON-RPC over one opened transport, through the SDK's dispatcher."""

import asyncio
import itertools
import logging
from functools import cache
from typing import Any

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp_types import METHOD_NOT_FOUND

from tooltax.catalog import Json
from tooltax.connect.errors import (
    SERVER_BUG,
    ConnectError,
    ConnectionLost,
    RpcError,
    UnreadableReply,
)
from tooltax.connect.limits import MAX_OPEN_REQUESTS
from tooltax.connect.sdk.provisional import CallOptions, Dispatcher, why_unreadable
from tooltax.connect.transport import Transport
from tooltax.schema import dict_at

LISTS = ("tools", "prompts", "resources")


class Channel:
    """Sends requests and takes the server's own. The transport's errors cancel no caller."""

    _dispatcher: Dispatcher

    def __init__(self, transport: Transport) -> None:
        silence_sdk_logs()
        self.transport = transport
        self.hooks = transport.hooks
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
                    self._dispatcher = Dispatcher(*streams)
                    await self._dispatch()
        except Exception as error:
            self._break(error)
        finally:
            self.close()

    async def _dispatch(self) -> None:
        try:
            await self._dispatcher.serve(self._answer, self._on_notification, self._opened.set)
        except Exception as error:
            self._break(error)
        self._break(None)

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

    async def notify(self, method: str, options: CallOptions) -> None:
        await self._dispatcher.notify(method, None, options)

    def _break(self, error: Exception | None) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        self.failure = self.failure or self.transport.explain(error)
        self.close()

    def _explain(self, error: Exception) -> ConnectError:
        if type(error) is MCPError:
            if cause := why_unreadable(error):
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

    async def _answer(self, method: str, params: Json) -> Json:
        self._count_request()
        if method == "ping":
            return {}
        if self.hooks.on_request is None:
            raise MCPError(METHOD_NOT_FOUND, "Method not found")
        try:
            return await self.hooks.on_request(method, params)
        except RpcError as error:
            raise MCPError(error.code, error.message, error.data) from None

    def _count_request(self) -> None:
        """Limit a server's open requests. Each has a task, which lives until it is answered."""
        task = asyncio.current_task()
        assert task
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        if len(self._answering) > MAX_OPEN_REQUESTS and not self.failure:
            cause = f"has more than the limit of {MAX_OPEN_REQUESTS:,} requests of its own open"
            self._break(ConnectionLost(f"{cause}. {SERVER_BUG}"))

    async def _on_notification(self, method: str, params: Json) -> None:
        emit = self.hooks.on_notification
        if emit is None or method == "notifications/progress":
            return
        if method == "notifications/cancelled":
            if subscription := self._listening.get(str(params.get("requestId"))):
                subscription.cancel()
        elif method == "notifications/message":  # Clients write these to files.
            await emit(method, self.transport.redactor.scrub(params))
        elif method != "notifications/subscriptions/acknowledged":
            await emit(method, params)
        elif not self.subscribed.is_set():
            self.subscribed.set()
        else:
            for kind in LISTS:  # A change may have been missed while the subscription was down.
                if dict_at(params, "notifications").get(f"{kind}ListChanged"):
                    await emit(f"notifications/{kind}/list_changed", {})


@cache
def silence_sdk_logs() -> None:
    """Keep logging from printing the SDK's unredacted tracebacks where no handler is set up."""
    for name in ("mcp.client", "mcp.shared", "mcp.os"):
        logging.getLogger(name).addHandler(logging.NullHandler())
