"""The gateway's work between requests: starting servers, indexing, and reporting changes."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from mcp.server.subscriptions import ListenHandler
from mcp.shared.subscriptions import (
    ResourceUpdated,
    ServerEvent,
    ToolsListChanged,
    event_to_notification,
)

from tooltax.catalog import Json
from tooltax.connect import Context
from tooltax.gateway.session import ClientSession, notify
from tooltax.runtime import Pool, Toolbox

_SECONDS_BEFORE_NOTICES = 0.25
_SECONDS_FOR_A_CLIENT = 2.0
_SECONDS_FOR_A_BURST = 0.2

_logger = logging.getLogger(__name__)


class ChangeNotifier:
    """Serves modern clients as the SDK's `SubscriptionBus`, and pushes to legacy sessions."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[ServerEvent], None]] = []
        self.listen = ListenHandler(self)

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    async def publish(self, event: ServerEvent) -> None:
        self.emit(event)

    def emit(self, event: ServerEvent) -> None:
        for listener in list(self._listeners):
            listener(event)

    async def push_to(self, context: Context, session: ClientSession) -> None:
        """Send changes to a legacy session until it ends, which cancels this."""
        pending: dict[ServerEvent, None] = {}
        arrived = asyncio.Event()

        def take(event: ServerEvent) -> None:
            if not isinstance(event, ResourceUpdated) or session.watches(event.uri):
                pending[event] = None
                arrived.set()

        unsubscribe = self.subscribe(take)
        try:
            while await arrived.wait():
                arrived.clear()
                for event in list(pending):
                    del pending[event]
                    params = {"uri": event.uri} if isinstance(event, ResourceUpdated) else {}
                    await notify(context.session, event_to_notification(event, {}).method, params)
        finally:
            unsubscribe()


class Background:
    """Starts the servers once a client has said what it can do, or has had time to."""

    def __init__(self, toolbox: Toolbox, pool: Pool, notifier: ChangeNotifier) -> None:
        self.known_tools: list[Json] | None = None
        """The list that clients have been given or told of."""
        self._toolbox = toolbox
        self._pool = pool
        self._notifier = notifier
        self._started = asyncio.Event()
        self._changed = asyncio.Event()
        self._logged: set[str] = set()
        pool.watchers.append(self._changed.set)

    def start_after(self, seconds: float) -> None:
        """Start the servers and the index soon. At once, they would slow the first list down."""
        if not self._started.is_set():
            asyncio.get_running_loop().call_later(seconds, self._started.set)

    async def run(self) -> None:
        self.start_after(_SECONDS_FOR_A_CLIENT)
        with suppress(TimeoutError):  # Notices look at every tool, so a waiting client goes first.
            await asyncio.wait_for(self._started.wait(), _SECONDS_BEFORE_NOTICES)
        self.log_notices()
        if self._may_hide_unlisted_tools and not len(self._toolbox.surface.switched_off):
            _logger.warning(
                "Access is read-only, unless you pass --access read-write. "
                "The tools that this hides are counted once the servers have listed them."
            )
        await self._started.wait()
        searches = self._toolbox.surface.mode.searches
        await (self._toolbox.warm() if searches else self._pool.discover())
        while True:
            self._changed.clear()
            self.log_notices()
            if not searches and self.known_tools not in (None, self._toolbox.surface.tools):
                self.known_tools = self._toolbox.surface.tools
                self._notifier.emit(ToolsListChanged())
            await self._changed.wait()
            await asyncio.sleep(_SECONDS_FOR_A_BURST)

    async def wait_for_hidden_tools(self, seconds: float) -> None:
        """Give unlisted servers time, so that a notice can count what read-only access hides."""
        if self._may_hide_unlisted_tools:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._pool.discover(), seconds)

    def log_notices(self) -> None:
        for line in self._toolbox.surface.notices:
            if line not in self._logged:
                self._logged.add(line)
                _logger.warning("%s", line)

    @property
    def _may_hide_unlisted_tools(self) -> bool:
        servers = map(self._pool.catalog.server, self._pool.allowed)
        unlisted = any(server.status == "skipped" for server in servers)
        return unlisted and self._toolbox.surface.policy.access == "read-only"
