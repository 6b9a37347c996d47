"""MCP servers as a backend: each starts at its first call, and its faults are its own."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from tooltax.catalog import Catalog, Json, Server, ServerSpec
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.runtime.backend import Backend, NoResult
from tooltax.runtime.caller import Caller
from tooltax.runtime.catalog_cache import CatalogCache
from tooltax.runtime.upstream import Shared, Upstream
from tooltax.surface import NativeCall

PATIENCE = 5.0
"""For how many seconds from its first start a server with no cached list is waited for."""


class Pool(Backend):
    """Takes `Inventory.members`. Nothing starts until it is needed; `close` ends all that did.

    A saved list among them can be listed and searched, but not called. A server has `timeout`
    seconds to start and list its tools, and `call_timeout` to answer a call.
    """

    def __init__(
        self,
        members: Iterable[Server | ServerSpec],
        *,
        timeout: float = DEFAULT_TIMEOUT,
        call_timeout: float = 3600,
    ) -> None:
        self.client = Caller()
        """Declares its capabilities to servers, and is asked and told things between calls."""
        self.listeners: list[Callable[[str, str, Json], None]] = []
        """Each gets the server, method and params of notifications about resources and prompts."""
        self._members = list(members)
        shared = Shared(
            CatalogCache(), timeout, call_timeout, lambda: self.client, self._changed, self._tell
        )
        self.upstreams = {
            member.name: Upstream(member, shared)
            for member in self._members
            if isinstance(member, ServerSpec)
        }
        self._refreshing: asyncio.Task[None] | None = None
        super().__init__(self._assemble())
        self.filters = {name: one.spec.tool_filter for name, one in self.upstreams.items()}

    async def discover(self, servers: Collection[str] | None = None, *, wait: bool = False) -> None:
        awaited = []
        for name, upstream in self.upstreams.items():
            if (upstream.listing is None or upstream.error) and (
                servers is None or name in servers
            ):
                # One that has failed before is tried again in the background.
                failed_before = upstream.error is not None
                if (link := upstream.start()) and (wait or not failed_before):
                    awaited.append(link)
        for link in awaited:
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    None if wait else link.started + PATIENCE - time.monotonic()
                ):
                    await link.listed.wait()

    def refresh(self) -> None:
        """In the background, list the servers of which the cache has nothing, or nothing fresh."""
        for upstream in self.upstreams.values():
            if upstream.listing is None:
                upstream.start()
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._refresh_stale())

    async def start_all(self) -> Catalog:
        """Start and list every server, which fills the cache. One that cannot be is "failed"."""
        await asyncio.gather(*map(self._start, self.upstreams.values()))
        return self.catalog

    async def prepare(self, server: str, caller: Caller) -> None:
        if upstream := self.upstreams.get(server):
            await upstream.ready(caller)

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        if upstream := self.upstreams.get(call.tool.server):
            params = {"name": call.tool.name, "arguments": call.arguments}
            return await upstream.request("tools/call", params, caller)
        return await super().send(call, caller)

    def notify(self, method: str) -> None:
        """Pass a client's notification on to the servers that are running."""
        for upstream in self.upstreams.values():
            if upstream.running and upstream.link and upstream.link.connection:
                upstream.link.spawn(upstream.link.connection.notify(method))

    async def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        await asyncio.gather(*(upstream.close() for upstream in self.upstreams.values()))

    async def _start(self, upstream: Upstream) -> None:
        with suppress(NoResult):
            await upstream.ready(self.client)
            await upstream.offers_listed()

    async def _refresh_stale(self) -> None:
        """One at a time: nobody is waiting, and the user's machine has other work."""
        for upstream in self.upstreams.values():
            if upstream.stale and not upstream.error and (link := upstream.start()):
                with suppress(TimeoutError):
                    await asyncio.wait_for(link.listed.wait(), PATIENCE)

    def _assemble(self) -> Catalog:
        return Catalog(
            tuple(
                member if isinstance(member, Server) else self.upstreams[member.name].server
                for member in self._members
            )
        )

    def _changed(self) -> None:
        self._catalog = self._assemble()
        for watcher in self.watchers:
            watcher()

    def _tell(self, server: str, method: str, params: Json) -> None:
        for listener in self.listeners:
            listener(server, method, params)
