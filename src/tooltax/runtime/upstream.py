"""One server of the pool, across its restarts."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from tooltax.catalog import Json, Server, ServerSpec
from tooltax.connect import ConnectError, ConnectionLost, RpcError, UnreadableReply
from tooltax.runtime.backend import NoResult, NotSent
from tooltax.runtime.caller import Caller
from tooltax.runtime.catalog_cache import CatalogCache, Listing
from tooltax.runtime.link import Link
from tooltax.runtime.offers import change_notices, declared_offers, list_offers, watch_resource
from tooltax.runtime.rounds import request_in_rounds

if TYPE_CHECKING:
    from tooltax.connect import Connection

T = TypeVar("T")

_BACK_OFF_SECONDS = (0, 0.5, 1, 2, 5, 10, 30)
_SECONDS_WORTH_WAITING = 2.0
_SECONDS_OF_SLACK = 0.02  # A timer can fire a little early.
_LISTINGS_AWAITED = 3  # A server that announces changes without end must still be callable.

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shared:
    """What the servers of one pool have in common."""

    cache: CatalogCache
    timeout: float
    call_timeout: float
    client: Callable[[], Caller]
    on_change: Callable[[], None]
    on_notification: Callable[[str, str, Json], None]


class Upstream:
    def __init__(self, spec: ServerSpec, shared: Shared) -> None:
        self.spec = spec
        self.listing = shared.cache.listing(spec)
        self.error: str | None = None
        """Why it is out of use now."""
        self.server = self._as_known()
        self.link: Link | None = None
        self._subscriptions: set[str] = set()
        self._shared = shared
        self._lives: set[asyncio.Task[None]] = set()
        self._offers_listed: asyncio.Task[None] | None = None
        self._offers_due: Connection | None = None
        self._announce_offers = False
        self._restart: asyncio.Task[None] | None = None
        self._storing = asyncio.Lock()
        self._failures = 0
        self._retry_at = 0.0
        self._closed = False

    @property
    def running(self) -> bool:
        return bool(self.link and self.link.connection and not self.link.ended)

    @property
    def stale(self) -> bool:
        client = self._shared.client().capabilities
        return self.listing is not None and not self.listing.is_fresh(self.spec, client)

    def start(self) -> Link | None:
        """Its present life or a new one; None while it is backing off."""
        if self.link is None or self.link.ended:
            if self._closed or time.monotonic() < self._retry_at:
                return None
            self.link = Link(self, self._shared.client, self._shared.timeout)
            self._lives.add(self.link.task)
            self.link.task.add_done_callback(self._lives.discard)
        return self.link

    async def ready(self, caller: Caller) -> tuple[Link, "Connection"]:
        """Running, with `listing` as the server has it now."""
        if (in_use := self._in_use()) and in_use[0].listed.is_set() and not in_use[0].failure:
            return in_use
        link = await self._listed_link(caller)
        # A server learns what the client can do, and asks for its roots, only as it starts.
        outdated = (
            link.switchboard.missed_roots or link.client != self._shared.client().capabilities
        )
        if outdated and not (link.used or link.failure):
            link.stop()
            link = await self._listed_link(caller)
        if link.failure or link.ended or not link.connection:
            raise self._unavailable()
        link.used = True
        return link, link.connection

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        """Never repeated: whether a request that got no answer has run is not known."""
        link, connection = self._in_use() or await self.ready(caller)
        link.switchboard.waiting.append(caller)
        link.calls += 1
        try:
            async with asyncio.timeout(self._shared.call_timeout):
                result = await request_in_rounds(connection, method, params, caller)
        except asyncio.CancelledError:
            link.relist()  # The caller may have given up on a server that has frozen.
            raise
        except TimeoutError:
            link.relist()
            raise self._lost(f"it took more than {self._shared.call_timeout:g} s.") from None
        except UnreadableReply as error:
            raise self._lost(str(error)) from None
        except RpcError:
            raise
        except ConnectError as error:
            if connection.closed:
                await link.fail(error)
            cause = f"The server {self.spec.name}: {error}"
            if not isinstance(error, ConnectionLost):
                raise NoResult("unavailable", cause) from error
            if error.sent:
                raise self._lost(str(error)) from error
            link.relist()  # It may have been refused for a definition that is out of date.
            raise NotSent("unavailable", cause) from error
        finally:
            link.calls -= 1
            link.switchboard.waiting.remove(caller)
        self._failures = 0
        return result

    async def subscribe(self, uri: str, caller: Caller) -> None:
        """Hear of the resource's updates from now on, also after a restart."""
        link, connection = await self.ready(caller)
        if uri not in self._subscriptions:
            if connection.modern:
                link.spawn(watch_resource(connection, uri))
            else:
                await self.request("resources/subscribe", {"uri": uri}, caller)
            self._subscriptions.add(uri)

    async def offers_listed(self, *, again: bool = False) -> None:
        """Wait for the listing of prompts and resources, which a running server can do `again`."""
        if again and self.running and self.link and self.link.connection:
            self._relist_offers(self.link.connection, announce=False)
        if self._offers_listed:
            await asyncio.wait([self._offers_listed])

    async def close(self) -> None:
        self._closed = True
        if self._restart:
            self._restart.cancel()
        if self.link:
            self.link.stop()
        if self._lives:
            await asyncio.wait(self._lives)

    async def listed(self, server: Server, connection: "Connection") -> None:
        old = self.listing
        for notice in server.notices:
            if old is None or notice not in old.server.notices:
                _logger.warning("%s: %s", server.name, notice)
        changed = old is None or _differ(old.server, server)
        offers = declared_offers(connection, old.offers if old else {})
        self.listing = Listing(
            # What merely differs in form keeps its old bytes, for the sake of prompt caches.
            server if changed or old is None else old.server,
            offers,
            complete=not offers or bool(old and old.complete and old.offers == offers),
            client=self.link.client if self.link else {},
            time=time.time(),
        )
        if changed or self.error:
            self._set_error(None)
        if self.link and not self.running:
            self._relist_offers(connection, announce=True)
            for uri in self._subscriptions:
                self.link.spawn(watch_resource(connection, uri))
        await self._store(self._shared.cache.save, self.listing)

    async def failed(self, error: ConnectError) -> None:
        if self._closed:  # Ending it has cut a listing short, which is no fault of its own.
            return
        pause = _BACK_OFF_SECONDS[min(self._failures, len(_BACK_OFF_SECONDS) - 1)]
        self._failures += 1
        self._retry_at = time.monotonic() + pause
        if self.link and self.link.used:  # If this restart fails too, the next call tries again.
            self._restart = asyncio.create_task(self._start_after(pause))
        if str(error) != self.error:
            _logger.warning("%s: %s", self.spec.name, error)
            self._set_error(str(error))
        await self._store(self._shared.cache.save_error, str(error))

    async def heard(self, method: str, params: Json) -> None:
        if not method.endswith("/list_changed"):
            self._shared.on_notification(self.spec.name, method, params)
        elif self.running and self.link and self.link.connection:
            self._relist_offers(self.link.connection, announce=True)

    def _in_use(self) -> tuple[Link, "Connection"] | None:
        link = self.link
        if link and link.used and link.connection and not link.ended:
            return link, link.connection
        return None

    def _as_known(self) -> Server:
        if self.listing is None:
            return Server(
                self.spec.name, status="failed" if self.error else "skipped", error=self.error
            )
        server = self.listing.server
        return replace(server, status="failed", error=self.error) if self.error else server

    def _set_error(self, error: str | None) -> None:
        self.error = error
        self.server = self._as_known()
        self._shared.on_change()

    async def _start_after(self, pause: float) -> None:
        await asyncio.sleep(pause + _SECONDS_OF_SLACK)
        self.start()

    async def _listed_link(self, caller: Caller) -> Link:
        if 0 < (pause := self._retry_at - time.monotonic()) <= _SECONDS_WORTH_WAITING:
            await asyncio.sleep(pause + _SECONDS_OF_SLACK)
        if not (link := self.start()):
            raise self._unavailable()
        if link.failure and link.listed.is_set():
            link.relist()
        link.switchboard.waiting.append(caller)
        try:
            for _ in range(_LISTINGS_AWAITED):
                await link.listed.wait()
        finally:
            link.switchboard.waiting.remove(caller)
        return link

    def _lost(self, cause: str) -> NoResult:
        return NoResult(
            "lost",
            "No answer came. The call may have run, and was not repeated: check its effect before "
            f"you try again.\nThe server {self.spec.name}: {cause}",
        )

    def _unavailable(self) -> NoResult:
        pause = math.ceil(self._retry_at - time.monotonic())
        when = f"in {pause} s" if pause > _SECONDS_WORTH_WAITING else "at the next call"
        return NoResult(
            "unavailable",
            f"The server {self.spec.name} is down. Nothing was sent. It is tried again {when}; if "
            f"it stays down, tell the user.\nThe cause: {self.error or 'it has stopped.'}",
        )

    def _relist_offers(self, connection: "Connection", *, announce: bool) -> None:
        """However often it is asked for, one listing runs and at most one waits."""
        assert self.link
        self._announce_offers |= announce
        if self._offers_due is not connection:
            self._offers_due = connection
            self._offers_listed = self.link.spawn(
                self._list_offers(connection, self._offers_listed)
            )

    async def _list_offers(
        self, connection: "Connection", after: asyncio.Task[None] | None
    ) -> None:
        if after:
            await asyncio.wait([after])
        announce, self._announce_offers, self._offers_due = self._announce_offers, False, None
        assert self.listing
        offers = await list_offers(connection, self.listing.offers, self._shared.timeout)
        notices = change_notices(self.listing.offers, offers)
        if notices or not self.listing.complete:
            self.listing = replace(self.listing, offers=offers, complete=True)
            for method in notices if announce else ():
                self._shared.on_notification(self.spec.name, method, {})
            await self._store(self._shared.cache.save, self.listing)

    async def _store(self, save: Callable[[ServerSpec, T], None], value: T) -> None:
        async with self._storing:  # In order: threads could overtake each other.
            await asyncio.to_thread(save, self.spec, value)


def _differ(old: Server, new: Server) -> bool:
    """In meaning. A digest is slow, so only tools whose text has changed get one."""
    before, after = (Counter(tool.text for tool in each.tools) for each in (old, new))
    digests = [
        sorted(tool.digest for tool in each.tools if before[tool.text] != after[tool.text])
        for each in (old, new)
    ]
    return (old.instructions, old.dropped, digests[0]) != (
        new.instructions,
        new.dropped,
        digests[1],
    )
