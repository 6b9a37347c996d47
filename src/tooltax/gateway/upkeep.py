"""The gateway's work in the background: listing, indexing, notices, and news of a changed list."""

import asyncio
import logging
from contextlib import suppress

from mcp.shared.subscriptions import ToolsListChanged

from tooltax.catalog import Json
from tooltax.gateway.news import News
from tooltax.runtime import Pool, Toolbox

_SECONDS_FOR_A_BURST = 0.2
_SECONDS_FOR_A_WAITING_CLIENT = 0.25
_SECONDS_FOR_A_CLIENT = 2.0

_logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, toolbox: Toolbox, pool: Pool, news: News) -> None:
        self.known_tools: list[Json] | None = None
        """The list that clients have been given or told of."""
        self._toolbox = toolbox
        self._pool = pool
        self._news = news
        self._begun = asyncio.Event()
        self._changed = asyncio.Event()
        self._said: set[str] = set()
        pool.watchers.append(self._changed.set)

    def begin(self, delay: float) -> None:
        """Starting servers and loading the encoder would slow the first list down."""
        if not self._begun.is_set():
            asyncio.get_running_loop().call_later(delay, self._begun.set)

    async def run(self) -> None:
        await self._begins_within(_SECONDS_FOR_A_WAITING_CLIENT)  # Notices look at every tool.
        self.say_notices()
        if self._owes_a_count and not len(self._toolbox.surface.switched_off):
            _logger.warning(
                "Access is read-only, unless you pass --access read-write. "
                "What that hides is told once the servers have listed their tools."
            )
        if not await self._begins_within(_SECONDS_FOR_A_CLIENT):
            # It may have been started by hand, to see what it says.
            await self.count_hidden_tools(None)
        await self._begun.wait()
        self._pool.refresh()
        static = self._toolbox.surface.policy.mode == "static"
        await (self._pool.discover() if static else self._toolbox.warm())
        while True:
            self._changed.clear()
            self.say_notices()
            if static and self.known_tools not in (None, tools := self._toolbox.surface.tools):
                self.known_tools = tools
                self._news.tell(ToolsListChanged())
            await self._changed.wait()
            await asyncio.sleep(_SECONDS_FOR_A_BURST)

    async def _begins_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._begun.wait(), seconds)
        return self._begun.is_set()

    async def count_hidden_tools(self, seconds: float | None) -> None:
        """Tell what read-only access hides, also on servers of which the cache knows nothing."""
        if self._owes_a_count:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._pool.discover(), seconds)
        self.say_notices()

    @property
    def _owes_a_count(self) -> bool:
        unheard = (not (one.listing or one.error) for one in self._pool.upstreams.values())
        return self._toolbox.surface.policy.access == "read-only" and any(unheard)

    def say_notices(self) -> None:
        for line in self._toolbox.surface.notices:
            if line not in self._said:
                self._said.add(line)
                _logger.warning("%s", line)
