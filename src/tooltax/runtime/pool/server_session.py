"""One run of a server, from its start until it exits or is stopped."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio

from tooltax.catalog import Json
from tooltax.connect import ConnectError, Hooks, connect
from tooltax.runtime.pool.server_requests import ServerRequestRouter

if TYPE_CHECKING:
    from tooltax.connect import Connection
    from tooltax.runtime.pool.backend import Pool
    from tooltax.runtime.pool.upstream import Upstream

_RELIST_SECONDS = 600.0
_RELIST_RETRY_SECONDS = 30.0
_SECONDS_BETWEEN_LISTINGS = 0.05

_logger = logging.getLogger(__name__)


class ServerSession:
    """Starts a server, and keeps its upstream's list of tools current.

    Once the server has listed its tools, silence never ends the session: a server that does not
    answer may be busy with a write, or paused.
    """

    def __init__(self, upstream: "Upstream", pool: "Pool") -> None:
        self.router = ServerRequestRouter(lambda: pool.client)
        self.capabilities = pool.client.capabilities
        """The client's, as they were declared to the server."""
        self.connection: Connection | None = None
        """Set once the server has listed its tools."""
        self.failure: ConnectError | None = None
        self.used = False
        """Whether a caller has been given the session, so that it may hold their state."""
        self.listed = asyncio.Event()
        """Set unless the first listing, or that of an announced change, is awaited."""
        self.listing_since = time.monotonic()
        self._upstream = upstream
        self._pool = pool
        self._change_announced = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._background: set[asyncio.Task[None]] = set()
        self.task = asyncio.create_task(self._run())

    @property
    def ended(self) -> bool:
        return self._scope.cancel_called or bool(self.connection and self.connection.closed)

    def stop(self) -> None:
        self._scope.cancel()

    def relist(self) -> None:
        """List the tools again, and have calls wait for that."""
        if not (self._change_announced.is_set() or self.ended):
            self.listed, self.listing_since = asyncio.Event(), time.monotonic()
            self._change_announced.set()

    async def fail(self, error: ConnectError) -> None:
        """Report to the upstream why the session ended, unless that has been done."""
        if self.failure is None:
            self.failure = error
            await self._upstream.on_failed(self, error)

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a job in the background for as long as the session lasts."""
        task = asyncio.create_task(job)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def _run(self) -> None:
        hooks = Hooks(self.capabilities, self.router.answer, self._on_notification, self._may_read)
        timeout = self._pool.timeout
        deadline = time.monotonic() + timeout
        try:
            with self._scope:
                async with connect(self._upstream.spec, hooks, timeout=timeout) as connection:
                    self.spawn(self._keep_listed(connection, deadline))
                    await self.fail(await connection.wait_closed())
        except ConnectError as error:
            await self.fail(error)
        finally:
            self.stop()
            self.listed.set()
            for task in self._background:
                task.cancel()
            await asyncio.gather(*self._background, return_exceptions=True)

    async def _keep_listed(self, connection: "Connection", first_deadline: float) -> None:
        timeout = first_deadline - time.monotonic()
        while True:
            self._change_announced.clear()
            listed = self.listed
            try:
                succeeded = await self._list(connection, timeout)
            finally:
                listed.set()
            await asyncio.sleep(_SECONDS_BETWEEN_LISTINGS)
            # Not every server announces its changes.
            with suppress(TimeoutError):
                async with asyncio.timeout(_RELIST_SECONDS if succeeded else _RELIST_RETRY_SECONDS):
                    await self._change_announced.wait()
            timeout = self._pool.timeout

    async def _list(self, connection: "Connection", timeout: float) -> bool:
        try:
            server = await connection.list_tools(timeout)
        except ConnectError as error:
            if self.connection is None or connection.closed:
                self.stop()
                await self.fail(error)
            else:
                _logger.debug("%s keeps its last list of tools: %s", connection.spec.name, error)
            return False
        await self._upstream.on_listed(self, server, connection)
        if self.connection is None:
            await self.router.wait_for_roots()
            self.connection = connection
        return True

    async def _may_read(self) -> None:
        if self.connection:  # A server that was held back as it starts would miss its timeout.
            await self._pool.client_reading.wait()

    async def _on_notification(self, method: str, params: Json) -> None:
        if method == "notifications/tools/list_changed":
            self.relist()
        elif method.endswith("/list_changed"):
            self._upstream.prompts_resources.relist(announce=True)
        elif method not in ("notifications/message", "notifications/elicitation/complete"):
            self._pool.emit(self._upstream.spec.name, method, params)
        elif caller := self.router.addressee():
            await caller.notify(method, params)
