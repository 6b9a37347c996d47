"""MCP servers as a backend. They run side by side, and one that fails affects no other."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from tooltax.catalog import Catalog, Json, Server, ServerSpec
from tooltax.connect import DEFAULT_TIMEOUT, ConnectError, require_sdk
from tooltax.policy import Guard, Policy, ServerNames
from tooltax.runtime.backend import Backend, NoResult
from tooltax.runtime.caller import Caller
from tooltax.runtime.pool.catalog_cache import CatalogCache
from tooltax.runtime.pool.prompts_resources import ItemLists
from tooltax.runtime.pool.server_session import ServerSession
from tooltax.runtime.pool.upstream import Upstream
from tooltax.surface import NativeCall

BRIEF_WAIT_SECONDS = 5.0
"""How long after a listing began it is still awaited by those who can do without it."""


class Pool(Backend):
    """Runs the servers of `Inventory.members` from the first `discover` until `close`.

    A saved list among them can be listed and searched, but not called. A server has `timeout`
    seconds to start and list its tools, and `call_timeout` to answer a call. Until its live list
    arrives, `catalog` shows the cached one.
    """

    def __init__(
        self,
        members: Iterable[Server | ServerSpec],
        *,
        timeout: float = DEFAULT_TIMEOUT,
        call_timeout: float = 3600,
    ) -> None:
        self._members = list(members)
        self.live = {spec.name: spec for spec in self._members if isinstance(spec, ServerSpec)}
        """The launch settings of each member that is a server, and not a saved list."""
        if self.live:
            require_sdk()
        self.listeners: list[Callable[[str, str, Json], None]] = []
        """Each gets the server, method and params of notifications about resources and prompts."""
        self.client_reading = asyncio.Event()
        """While it is cleared, running servers are not read from, and so have to wait."""
        self.client_reading.set()
        self.client = Caller()
        """The caller that declares its capabilities to servers, and answers them between calls."""
        self.timeout = timeout
        self.call_timeout = call_timeout
        self.cache = CatalogCache()
        self._upstreams = {name: Upstream(spec, self) for name, spec in self.live.items()}
        self._excluded: set[str] | None = None
        self._start_on_first_use = False
        super().__init__(self._assemble())
        self.filters = {name: spec.tool_filter for name, spec in self.live.items()}

    @property
    def allowed(self) -> list[str]:
        """The names of the servers that may be started, in order."""
        return sorted(self.live.keys() - (self._excluded or set()))

    def configure(self, policy: Policy) -> None:
        """Exclude the servers that this policy, and each earlier one, leaves no tool."""
        names = ServerNames(member.name for member in self._members)
        denied = {name for name in self.live if Guard(policy, Server(name), names).shuts_out}
        self._excluded = denied if self._excluded is None else self._excluded & denied
        self._start_on_first_use = policy.start_on_first_use

    def validates(self, server: str) -> bool:
        return server in self.live

    async def discover(self, servers: Collection[str] | None = None, *, wait: bool = False) -> None:
        """Start the servers. Await their live lists if `wait`, else briefly those not cached."""
        for upstream, session in self._start(servers):
            if wait:
                await session.listed.wait()
            elif upstream.listing is None:
                seconds_left = session.listing_since + BRIEF_WAIT_SECONDS - time.monotonic()
                with suppress(TimeoutError):
                    await asyncio.wait_for(session.listed.wait(), seconds_left)

    async def start_all(self) -> Catalog:
        """Start and list every server, which fills the cache. One that cannot be is "failed"."""

        async def start(upstream: Upstream) -> None:
            with suppress(NoResult):
                await upstream.ready(self.client)
                await upstream.prompts_resources.wait()

        await asyncio.gather(*(start(self._upstreams[name]) for name in self.allowed))
        return self.catalog

    async def list_again(self, server: str) -> Server:
        """Ask a server for its tools, which it may have changed without announcing it."""
        with suppress(NoResult, ConnectError):
            if upstream := self._upstreams.get(server):
                _, connection = await upstream.ready(self.client)
                return await connection.list_tools()
        return self.catalog.server(server)

    async def prepare(self, server: str, caller: Caller) -> None:
        if server in self._upstreams and server not in (self._excluded or ()):
            await self._upstreams[server].ready(caller)

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        if call.tool.server not in self._upstreams:
            return await super().send(call, caller)
        params = {"name": call.tool.name, "arguments": call.arguments}
        return await self.request(call.tool.server, "tools/call", params, caller)

    def take_restart_note(self, server: str, caller: Caller) -> str | None:
        upstream = self._upstreams.get(server)
        return upstream.restarts.take(caller.conversation) if upstream else None

    async def request(self, server: str, method: str, params: Json, caller: Caller) -> Json:
        """Send a request at most once, and return its result, or raise `NoResult` or `RpcError`."""
        return await self._upstreams[server].request(method, params, caller)

    def notify(self, method: str) -> None:
        """Pass a client's notification on to the servers that are running."""
        for upstream in self._upstreams.values():
            upstream.notify(method)

    def item_lists(self, server: str) -> ItemLists | None:
        """Return a server's prompts, resources and templates; None if it was never listed."""
        upstream = self._upstreams[server]
        return upstream.prompts_resources.lists if upstream.listing else None

    async def wait_for_item_lists(self, *, again: bool = False) -> None:
        """Wait for the listings of prompts and resources. With `again`, ask for new ones first."""
        for upstream in self._upstreams.values():
            if again:
                upstream.prompts_resources.relist(announce=False)
        for upstream in self._upstreams.values():
            await upstream.prompts_resources.wait()

    async def subscribe(self, server: str, uri: str, caller: Caller) -> None:
        """Pass the resource's updates to `listeners`, also after the server restarts."""
        await self._upstreams[server].subscribe(uri, caller)

    async def close(self) -> None:
        await asyncio.gather(*(upstream.close() for upstream in self._upstreams.values()))

    def on_change(self) -> None:
        """Renew `catalog`, after a server's tools or its error have changed."""
        self._catalog = self._assemble()
        for watcher in self.watchers:
            watcher()

    def emit(self, server: str, method: str, params: Json) -> None:
        for listener in self.listeners:
            listener(server, method, params)

    def _start(self, servers: Collection[str] | None) -> list[tuple[Upstream, ServerSession]]:
        """Start those that should run, and return the ones whose list is worth waiting for."""
        pending = []
        for name in self.allowed:
            upstream = self._upstreams[name]
            if servers is not None and name not in servers:
                continue
            if self._start_on_first_use and upstream.can_stay_stopped:
                continue
            # A server that has failed is tried again, but nobody waits for it a second time.
            if (session := upstream.start()) and not (upstream.error or session.listed.is_set()):
                pending.append((upstream, session))
        return pending

    def _assemble(self) -> Catalog:
        return Catalog(
            tuple(
                member if isinstance(member, Server) else self._upstreams[member.name].server
                for member in self._members
            )
        )
