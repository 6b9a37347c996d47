"""Telling modern and legacy clients that a list or a resource has changed."""

import asyncio
from collections.abc import Callable

from mcp.server.subscriptions import ListenHandler
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_to_notification

from tooltax.connect import Context
from tooltax.gateway.session import ClientSession, notify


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
