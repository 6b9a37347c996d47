"""A server's prompts, resources and resource templates."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.connect import ConnectError

if TYPE_CHECKING:
    from tooltax.connect import Connection
    from tooltax.runtime.pool.server_session import ServerSession

ITEM_FIELDS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
"""The method that gives each list, and the field of its result that holds the items."""

ItemLists = dict[str, list[Json]]
"""The lists that a server declares, by the method that gives each."""


class ItemListCache:
    """Keeps one server's lists current, and its subscriptions alive across restarts.

    After each listing, `on_listed` gets the notifications that are due to clients.
    """

    def __init__(
        self, lists: ItemLists, timeout: float, on_listed: Callable[[set[str]], Awaitable[None]]
    ) -> None:
        self.lists = lists
        self.subscriptions: set[str] = set()
        self._timeout = timeout
        self._on_listed = on_listed
        self._attached: tuple[ServerSession, Connection] | None = None
        self._listing: asyncio.Task[None] | None = None
        self._queued = self._announce = False

    def attach(self, session: "ServerSession", connection: "Connection") -> None:
        """List and subscribe on a server that has just started."""
        declared = (method for method in ITEM_FIELDS if _kind(method) in connection.capabilities)
        self.lists = {method: self.lists.get(method, []) for method in declared}
        self._attached, self._queued = (session, connection), False
        self.relist(announce=True)
        for uri in self.subscriptions:
            session.spawn(watch_resource(connection, uri))

    def relist(self, *, announce: bool) -> None:
        """Ask a running server again. One listing runs at a time, and at most one more waits."""
        if self._attached and not self._attached[0].ended:
            session, connection = self._attached
            self._announce |= announce
            if not self._queued:
                self._queued = True
                self._listing = session.spawn(self._list(connection, after=self._listing))

    async def wait(self) -> None:
        if self._listing:
            await asyncio.wait([self._listing])

    async def _list(self, connection: "Connection", after: asyncio.Task[None] | None) -> None:
        if after:
            await asyncio.wait([after])
        announce, self._announce, self._queued = self._announce, False, False
        lists = dict(self.lists)
        for method in lists:
            with suppress(ConnectError, TimeoutError):  # The list then stays as it is known.
                async with asyncio.timeout(self._timeout):
                    items = await connection.list_all(method, ITEM_FIELDS[method])
                lists[method] = [
                    connection.redactor.scrub(item) for item in items if isinstance(item, dict)
                ]
        changed = {_kind(method) for method in lists if lists[method] != self.lists.get(method)}
        self.lists = lists
        await self._on_listed(
            {f"notifications/{kind}/list_changed" for kind in changed if announce}
        )


async def watch_resource(connection: "Connection", uri: str) -> None:
    """Subscribe to a resource. With a modern server, this lasts as long as the subscription."""
    with suppress(ConnectError):
        if connection.modern:
            await connection.listen({"resourceSubscriptions": [uri]})
        else:
            await connection.request("resources/subscribe", {"uri": uri})


def _kind(method: str) -> str:
    return method.partition("/")[0]
