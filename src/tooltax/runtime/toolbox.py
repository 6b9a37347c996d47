"""The toolbox: a backend's tools under a policy, kept up to date, to list, search and call."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from tooltax.catalog import Json, Tool
from tooltax.policy import Policy
from tooltax.runtime.backend import Backend
from tooltax.runtime.caller import Caller
from tooltax.runtime.events import Listener, RecentSearches, SearchEvent, emit
from tooltax.runtime.index_builder import IndexBuilder
from tooltax.runtime.pipeline import Pipeline
from tooltax.runtime.seen_tools import AdvertisedHints, Conversations
from tooltax.surface import NEXT_BEST, NativeCall, Refusal, Search, Surface, Target, parse_arguments

if TYPE_CHECKING:
    from tooltax.search import Hit

_NOBODY = Caller()
_RANKED_PER_HIT = 3  # Tools that are switched off take places in the ranking, not in the reply.


class Toolbox:
    """Finds and calls a backend's tools under a policy. Use it on one asyncio loop.

        async with Toolbox(Pool(inventory.members), policy) as toolbox:
            definitions = await toolbox.tools()
            result = await toolbox.call("find_tools", {"query": "open a pull request"})

    Leaving the block closes the backend. Several toolboxes may share one: then close only that.
    """

    def __init__(
        self, backend: Backend, policy: Policy | None = None, target: Target | None = None
    ) -> None:
        self.backend = backend
        self.listeners: list[Listener] = []
        """Each gets an event for every call and search, also for a call that is refused."""
        self.advertised = AdvertisedHints()
        self.searches = RecentSearches()
        self.seen = Conversations()
        self._catalog = backend.catalog
        self._surface = Surface(self._catalog, policy, target, filters=backend.filters)
        self._frozen: list[Json] | None = None
        self._indexes = IndexBuilder()
        backend.configure(self._surface.policy)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._indexes.close()
        await self.backend.close()

    @property
    def surface(self) -> Surface:
        """The surface over what is known of the backend now."""
        if (catalog := self.backend.catalog) is not self._catalog:
            for old, new in zip(self._catalog.servers, catalog.servers, strict=True):
                if old is not new:
                    self._surface = self._surface.with_server(new)
            self._catalog = catalog
        return self._surface

    def set_policy(self, policy: Policy, target: Target | None = None) -> None:
        """Change the policy once a client has introduced itself, before any list or search."""
        self.backend.configure(policy)
        old = self.surface
        self._surface = Surface(
            old.catalog, policy, target or old.target, filters=self.backend.filters
        )

    async def tools(self) -> list[Json]:
        """Return the definitions to show. If the model can search, the first answer is final."""
        if self._frozen is None:
            mode = self.surface.mode
            # No search could make up for a `by_name` tool that missed the list.
            wait = not mode.searches or bool(mode.policy.by_name)
            await self.backend.discover(mode.awaited, wait=wait)
            tools = self._frozen or self.surface.tools
            self.advertised = AdvertisedHints(tools, frozen=mode.searches)
            if not mode.searches:
                return tools
            self._frozen = tools
        return self._frozen

    async def warm(self, *, wait: bool = False) -> None:
        """Learn the servers' tools, and start to build the index; with `wait`, finish both.

        Otherwise a search waits for the servers, but only a few seconds for the index.
        """
        await self.backend.discover(wait=wait)
        self._indexes.start(self.surface)
        if wait:
            await self._indexes.index(self.surface, wait=True)

    def learn(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Teach the index (query, key) pairs, as `Index.learn` does."""
        self._indexes.learn(pairs)

    async def search(self, query: str, limit: int = 5) -> list["Hit"]:
        """Return the best of `surface.reachable`. Unlike `find`, this emits no event."""
        await self.backend.discover(wait=True)
        surface = self.surface
        index = await self._indexes.index(surface)
        allowed = {tool.key for tool in surface.reachable} if len(surface.switched_off) else None
        return index.search(query, limit, keys=allowed)

    async def find(self, search: Search, caller: Caller) -> tuple[list[Tool], float]:
        """Rank `surface.searchable` for `find_tools`. Return it with the best hit's confidence."""
        started = time.perf_counter()
        await self.backend.discover(None if search.server is None else [search.server], wait=True)
        surface = self.surface
        if exact := surface.replies.exact(search):
            ranked, confidence = [exact.tool], 1.0
        else:
            index = await self._indexes.index(surface)
            count = (search.limit + NEXT_BEST) * _RANKED_PER_HIT
            hits = index.search(search.query, count, server=search.server)
            confidence = max((hit.confidence for hit in hits), default=0.0)
            ranked = [hit.tool for hit in hits]
        shown = [tool for tool in ranked if surface.reachable.get(tool.key)][: search.limit]
        seconds = time.perf_counter() - started
        event = SearchEvent(search.query, surface.native_keys(shown), seconds, caller.conversation)
        self.searches.add(event)
        emit(event, [caller.record, *self.listeners])
        return ranked, confidence

    async def call(self, name: str, arguments: Any = None, caller: Caller = _NOBODY) -> Json:
        """Make a call, and return its MCP result. A refusal is an error result.

        `name` is a meta-tool, a listed name or a key; `arguments` is an object, or its JSON.
        """
        return await Pipeline(self, name, arguments, caller).run()

    def only_reads(self, name: str, arguments: Any = None, caller: Caller = _NOBODY) -> bool:
        """Return whether a call changes nothing and asks nobody, so it can run beside others."""
        try:
            call = self.surface.resolve(*caller.translate(name, parse_arguments(arguments)))
        except Refusal:
            return False
        if isinstance(call, NativeCall):
            return call.decision.read_only and call.decision.verdict != "confirm"
        return True
