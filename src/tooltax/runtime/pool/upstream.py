"""One server of the pool, across its restarts."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from tooltax.catalog import Command, Json, Server, ServerSpec
from tooltax.connect import ConnectError, ConnectionLost, RpcError, UnreadableReply
from tooltax.runtime.backend import NoResult, NotSent
from tooltax.runtime.caller import Caller
from tooltax.runtime.pool.catalog_cache import Listing
from tooltax.runtime.pool.prompts_resources import ItemListCache, watch_resource
from tooltax.runtime.pool.server_requests import request_in_rounds
from tooltax.runtime.pool.server_session import ServerSession

if TYPE_CHECKING:
    from tooltax.connect import Connection
    from tooltax.runtime.pool.backend import Pool

T = TypeVar("T")

_BACK_OFF_SECONDS = (0, 0.5, 1, 2, 5, 10, 30)
_SECONDS_WORTH_WAITING = 2.0
_TIMER_SLACK_SECONDS = 0.02  # A timer can fire a little early.
_MAX_LISTINGS_AWAITED = 3  # A server that announces changes without end must still be callable.
_MAX_CONVERSATIONS = 10_000

_logger = logging.getLogger(__name__)


class Upstream:
    """Holds what is known of a server, and restarts it with growing pauses when it exits."""

    def __init__(self, spec: ServerSpec, pool: "Pool") -> None:
        self.spec = spec
        self.listing = pool.cache.listing(spec)
        self.error: str | None = None
        """Why the server is down."""
        self.server = self._as_known()
        self.prompts_resources = ItemListCache(
            self.listing.item_lists if self.listing else {}, pool.timeout, self._on_item_lists
        )
        self._pool = pool
        self._session: ServerSession | None = None
        self._session_tasks: set[asyncio.Task[None]] = set()
        self.restarts = _RestartNotes(spec)
        self._restarting: asyncio.Task[None] | None = None
        self._storing = asyncio.Lock()
        self._failures = 0
        self._retry_at = 0.0
        self._closed = False

    @property
    def can_stay_stopped(self) -> bool:
        """Whether it was never started, and its cached list is recent enough to stand in."""
        if self._session or not (self.listing and self.listing.server.tools):
            return False
        return self.listing.is_fresh(self.spec, self._pool.client.capabilities)

    def start(self) -> ServerSession | None:
        """Return the running session or a new one; None during the pause after a failure."""
        session = self._session
        # A server learns what the client can do only as it starts.
        capabilities = self._pool.client.capabilities
        if session and not session.used and session.capabilities != capabilities:
            session.stop()
        if session is None or session.ended:
            if self._closed or time.monotonic() < self._retry_at:
                return None
            session = self._session = ServerSession(self, self._pool)
            self._session_tasks.add(session.task)
            session.task.add_done_callback(self._session_tasks.discard)
        return session

    async def ready(self, caller: Caller) -> tuple[ServerSession, "Connection"]:
        """Wait until the server runs and `listing` is current, or raise `NoResult`."""
        if (in_use := self._in_use()) and in_use[0].listed.is_set():
            return in_use
        session = await self._listed_session(caller)
        if session.router.missed_roots and not (session.used or session.failure):
            session.stop()  # It asks for roots only as it starts, and now someone can answer.
            session = await self._listed_session(caller)
        if session.ended or not session.connection:
            raise self._unavailable()
        session.used = True
        return session, session.connection

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        """Send a request once. One that got no answer may have run, so it is never repeated."""
        session, connection = self._in_use() or await self.ready(caller)
        session.router.waiting.append(caller)
        try:
            async with asyncio.timeout(self._pool.call_timeout):
                result = await request_in_rounds(connection, method, params, caller)
        except TimeoutError:
            raise self._lost(f"it took more than {self._pool.call_timeout:g} s.") from None
        except UnreadableReply as error:
            raise self._lost(str(error)) from None
        except RpcError:
            raise
        except ConnectError as error:
            if connection.closed:
                await session.fail(error)
            cause = f"The server {self.spec.name}: {error}"
            if not isinstance(error, ConnectionLost):
                raise NoResult("unavailable", cause) from error
            if error.sent:
                raise self._lost(str(error)) from error
            session.relist()  # It may have been refused for a definition that is out of date.
            raise NotSent("unavailable", cause) from error
        finally:
            session.router.waiting.remove(caller)
        self._failures = 0
        return result

    async def subscribe(self, uri: str, caller: Caller) -> None:
        session, connection = await self.ready(caller)
        if uri not in self.prompts_resources.subscriptions:
            if connection.modern:
                session.spawn(watch_resource(connection, uri))
            else:
                await self.request("resources/subscribe", {"uri": uri}, caller)
            self.prompts_resources.subscriptions.add(uri)

    def notify(self, method: str) -> None:
        if (session := self._session) and session.connection and not session.ended:
            session.spawn(session.connection.notify(method))

    async def close(self) -> None:
        self._closed = True
        if self._restarting:
            self._restarting.cancel()
        if self._session:
            self._session.stop()
        if self._session_tasks:
            await asyncio.wait(self._session_tasks)

    async def on_listed(
        self, session: ServerSession, server: Server, connection: "Connection"
    ) -> None:
        old = self.listing
        for notice in server.notices:
            if old is None or notice not in old.server.notices:
                _logger.warning("%s: %s", server.name, notice)
        if session.connection is None:
            self.prompts_resources.attach(session, connection)
        changed = old is None or differ(old.server, server)
        lists = self.prompts_resources.lists
        self.listing = Listing(
            # A list that differs only in form keeps its old bytes, for the sake of prompt caches.
            server if changed or old is None else old.server,
            lists,
            complete=not lists or bool(old and old.complete and old.item_lists == lists),
            client=session.capabilities,
            time=time.time(),
        )
        if changed or self.error:
            self._set_error(None)
        await self._store(self._pool.cache.save, self.listing)

    async def on_failed(self, session: ServerSession, error: ConnectError) -> None:
        if self._closed:  # Closing has cut a listing short, which is no error of the server's.
            return
        pause = _BACK_OFF_SECONDS[min(self._failures, len(_BACK_OFF_SECONDS) - 1)]
        self._failures += 1
        self._retry_at = time.monotonic() + pause
        # A server that never came up is tried again only at the next search or call.
        if connection := session.connection:
            self.restarts.count_restart(connection)
            self._restarting = asyncio.create_task(self._start_after(pause))
        if str(error) != self.error:
            _logger.warning("%s: %s", self.spec.name, error)
            self._set_error(str(error))
        await self._store(self._pool.cache.save_error, str(error))

    async def _on_item_lists(self, notifications: set[str]) -> None:
        assert self.listing
        lists = self.prompts_resources.lists
        for method in notifications:
            self._pool.emit(self.spec.name, method, {})
        if lists != self.listing.item_lists or not self.listing.complete:
            self.listing = replace(self.listing, item_lists=lists, complete=True)
            await self._store(self._pool.cache.save, self.listing)

    def _in_use(self) -> tuple[ServerSession, "Connection"] | None:
        session = self._session
        if session and session.used and session.connection and not session.ended:
            return session, session.connection
        return None

    def _as_known(self) -> Server:
        server = self.listing.server if self.listing else Server(self.spec.name, status="skipped")
        return replace(server, status="failed", error=self.error) if self.error else server

    def _set_error(self, error: str | None) -> None:
        self.error = error
        self.server = self._as_known()
        self._pool.on_change()

    async def _start_after(self, pause: float) -> None:
        await asyncio.sleep(pause + _TIMER_SLACK_SECONDS)
        self.start()

    async def _listed_session(self, caller: Caller) -> ServerSession:
        if 0 < (pause := self._retry_at - time.monotonic()) <= _SECONDS_WORTH_WAITING:
            await asyncio.sleep(pause + _TIMER_SLACK_SECONDS)
        if not (session := self.start()):
            raise self._unavailable()
        session.router.waiting.append(caller)
        try:
            for _ in range(_MAX_LISTINGS_AWAITED):
                await session.listed.wait()
        finally:
            session.router.waiting.remove(caller)
        return session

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

    async def _store(self, save: Callable[[ServerSpec, T], None], value: T) -> None:
        async with self._storing:  # Without the lock, threads could overtake each other.
            await asyncio.to_thread(save, self.spec, value)


class _RestartNotes:
    """Tells the model, in the first result after a restart, that the server's state is gone.

    Where conversations share the server, each one that had used it is told.
    """

    def __init__(self, spec: ServerSpec) -> None:
        self._local = isinstance(spec.launch, Command)
        subject = "the server" if self._local else "the session with the server"
        self._note = (
            f"Note: {subject} {spec.name} restarted before this call and lost its state. Anything "
            "that earlier calls had opened, selected or kept in its memory must be set up again."
        )
        self._restarts = self._reported = 0
        self._known_to: dict[Hashable, int] = {}

    def count_restart(self, ended: "Connection") -> None:
        if self._local or not ended.modern:  # A modern remote server has no session to lose.
            self._restarts += 1

    def take(self, conversation: Hashable) -> str | None:
        known = self._known_to.pop(conversation, self._reported)
        self._known_to[conversation] = self._reported = self._restarts
        if len(self._known_to) > _MAX_CONVERSATIONS:
            del self._known_to[next(iter(self._known_to))]
        return None if known == self._restarts else self._note


def differ(old: Server, new: Server) -> bool:
    """Tell whether two lists differ in meaning. Only changed texts are digested, which is slow."""
    before, after = (Counter(tool.text for tool in server.tools) for server in (old, new))

    def meaning(server: Server) -> object:
        changed = (tool for tool in server.tools if before[tool.text] != after[tool.text])
        return server.instructions, server.dropped, sorted(tool.digest for tool in changed)

    return meaning(old) != meaning(new)
