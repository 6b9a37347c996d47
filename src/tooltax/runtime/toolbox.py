"""The one call path: resolve, connect, decide, validate, confirm, send once, emit one event."""

import asyncio
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from tooltax.catalog import KEY_SEPARATOR, Json, Tool
from tooltax.connect import RpcError
from tooltax.policy import Policy
from tooltax.runtime.backend import Backend, NoResult, NotSent, text_result
from tooltax.runtime.caller import Caller
from tooltax.runtime.events import CallEvent, Event, Listener, Outcome, SearchEvent
from tooltax.runtime.finder import Finder
from tooltax.runtime.promises import Promises
from tooltax.runtime.recent import RecentSearches
from tooltax.surface import META_TOOLS, NativeCall, Refusal, Search, Surface, Target

if TYPE_CHECKING:
    from tooltax.search import Hit

_NOBODY = Caller()
_RANKED_PER_HIT = 6  # Tools that are switched off take places in the ranking, not in the reply.
_OUTCOMES: dict[str, Outcome] = {
    "unknown": "unknown",
    "unavailable": "unavailable",
    "invalid": "invalid",
    "denied": "refused",
    "off": "refused",
}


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
        self._catalog = backend.catalog
        self._surface = Surface(self._catalog, policy, target, filters=backend.filters)
        self._frozen: list[Json] | None = None
        self._promises = Promises()
        self._finder = Finder()
        self._recent = RecentSearches()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._finder.close()
        await self.backend.close()

    @property
    def surface(self) -> Surface:
        """Over what is known of the backend now."""
        if (catalog := self.backend.catalog) is not self._catalog:
            for old, new in zip(self._catalog.servers, catalog.servers, strict=True):
                if old is not new:
                    self._surface = self._surface.with_server(new)
            self._catalog = catalog
        return self._surface

    def set_policy(self, policy: Policy) -> None:
        """For what is known only once a client has spoken. Call it before any list or search."""
        old = self.surface
        self._surface = Surface(old.catalog, policy, old.target, filters=self.backend.filters)

    async def tools(self) -> list[Json]:
        """The definitions to show. In progressive mode the first answer holds for good."""
        if self._frozen is None:
            # No search could make up for a `by_name` tool that missed the list.
            wait = self.surface.policy.mode == "progressive" and bool(self.surface.policy.by_name)
            await self.backend.discover(self.surface.awaited, wait=wait)
            if self.surface.policy.mode == "static":
                self._promises = Promises(self.surface.tools)
                return self.surface.tools
            self._frozen = self._frozen or self.surface.tools
            self._promises = Promises(self._frozen, frozen=True)
        return self._frozen

    async def warm(self, *, wait: bool = False) -> None:
        """Learn the servers' tools, and start to build the index; with `wait`, finish both.

        Otherwise a search waits a few seconds for each, and then does with what there is.
        """
        await self.backend.discover(wait=wait)
        self._finder.start(self.surface)
        if wait:
            await self._finder.index(self.surface, wait=True)

    def learn(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Teach the index (query, key) pairs, as `Index.learn` does."""
        self._finder.learn(pairs)

    async def search(
        self,
        query: str,
        limit: int = 5,
        *,
        server: str | None = None,
        caller: Caller | None = _NOBODY,
    ) -> list["Hit"]:
        """The best of `surface.reachable`. With `caller=None`, as for a prefetch, no event."""
        started = time.perf_counter()
        await self.backend.discover(None if server is None else [server])
        surface = self.surface
        index = await self._finder.index(surface)
        allowed = {tool.key for tool in surface.reachable} if len(surface.switched_off) else None
        hits = index.search(query, limit, server=server, keys=allowed)
        if caller:
            self._searched(query, [hit.tool for hit in hits], caller, started)
        return hits

    async def find(self, search: Search, caller: Caller = _NOBODY) -> list[Tool]:
        """What `find_tools` answers from: tools of `surface.searchable`, best first."""
        started = time.perf_counter()
        await self.backend.discover(None if search.server is None else [search.server])
        surface = self.surface
        if surface.exact_reply(search):
            named = surface.reachable.matching(search.query.strip().strip("`\"'"))
            ranked = [tool for tool in named if search.server in (None, tool.server)]
        else:
            index = await self._finder.index(surface)
            hits = index.search(search.query, search.limit * _RANKED_PER_HIT, server=search.server)
            ranked = [hit.tool for hit in hits]
        shown = [tool for tool in ranked if surface.reachable.get(tool.key)][: search.limit]
        self._searched(search.query, shown, caller, started)
        return ranked

    async def call(self, name: str, arguments: Any = None, caller: Caller = _NOBODY) -> Json:
        """The MCP result of a call on the surface. What a model can mend is an error result.

        `name` is a meta-tool, a shown name or a key; `arguments` is an object, or its JSON.
        """
        started = time.perf_counter()
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        call: NativeCall | Search | None = None
        refused: Tool | None = None
        result: Json | None = None
        outcome: Outcome | None = None
        try:
            call = await self._admit(name, arguments, caller)
            if isinstance(call, Search):
                ranked = await self.find(call, caller)
                return text_result(self.surface.reply(call, ranked))
            result = await self._send(call, name, arguments, caller)
            if result.get("resultType") != "input_required":  # Else the call is not over yet.
                outcome = "error" if result.get("isError") else "ok"
        except Refusal as refusal:
            outcome, refused = _OUTCOMES[refusal.kind], refusal.tool
            result = text_result(str(refusal), is_error=True)
        except NoResult as failure:
            outcome, refused = failure.outcome, failure.tool
            result = text_result(str(failure), is_error=outcome != "withheld")
        except RpcError as error:
            outcome = "error"
            if caller.relays_errors:
                raise
            result = text_result(f"Error {error.code}: {error.message}", is_error=True)
        except asyncio.CancelledError:
            outcome = "cancelled"
            raise
        finally:
            if outcome and not isinstance(call, Search):
                self._called(name, arguments, call or refused, outcome, result, caller, started)
        return result

    async def _admit(self, name: str, arguments: Any, caller: Caller) -> NativeCall | Search:
        """What the call comes to, by its server's current definitions and not cached ones."""
        surface = self.surface
        try:
            call = surface.resolve(name, arguments)
        except Refusal as refusal:
            await self._look_again(refusal, name, arguments, caller)
            surface = self.surface
            call = surface.resolve(name, arguments)
        while isinstance(call, NativeCall):
            try:
                await self.backend.prepare(call.tool.server, caller)
            except NoResult as failure:
                failure.tool = call.tool
                raise
            if self.surface is surface:
                return self._promises.kept(name, call)
            surface = self.surface
            call = surface.resolve(name, arguments)
        return call

    async def _look_again(
        self, refusal: Refusal, name: str, arguments: Any, caller: Caller
    ) -> None:
        """The tool may be new or changed, or on a server that has not been listed."""
        if refusal.tool:
            with suppress(NoResult):
                await self.backend.prepare(refusal.tool.server, caller)
            return
        servers = self.surface.servers_for(name, arguments)
        wanted = (
            arguments.get("name") if name in META_TOOLS and isinstance(arguments, dict) else name
        )
        only = len(self._catalog.servers) == 1
        for server in servers:
            if only or str(wanted).startswith(server + KEY_SEPARATOR):
                await self.backend.prepare(server, caller)
                return
        await self.backend.discover(servers)

    async def _send(self, call: NativeCall, name: str, arguments: Any, caller: Caller) -> Json:
        if call.decision.verdict == "confirm":
            await _confirm(call, caller)
            await self._admit_again(call, name, arguments, caller)
        try:
            return await self.backend.send(call, caller)
        except NotSent:
            await self._admit_again(call, name, arguments, caller)
            return await self.backend.send(call, caller)

    async def _admit_again(
        self, call: NativeCall, name: str, arguments: Any, caller: Caller
    ) -> None:
        """The server may have changed since: while the user was thinking, or by a restart."""
        now = await self._admit(name, arguments, caller)
        if isinstance(now, Search) or _essence(now) != _essence(call):
            raise NoResult("unavailable", "The tool has just changed, so it was not called. Retry.")

    def _searched(self, query: str, found: Iterable[Tool], caller: Caller, started: float) -> None:
        keys = self.surface.native_keys(found)
        self._recent.add(caller.conversation, query, keys)
        self._emit(SearchEvent(query, keys, time.perf_counter() - started, caller.conversation))

    def _called(
        self,
        name: str,
        arguments: Any,
        reached: NativeCall | Tool | None,
        outcome: Outcome,
        result: Json | None,
        caller: Caller,
        started: float,
    ) -> None:
        key, offered_as, query = None, None, None
        if isinstance(reached, NativeCall):
            key, offered_as, arguments = reached.tool.key, reached.offered_as, reached.arguments
        else:
            key = reached.key if reached else None
            if name in META_TOOLS and isinstance(arguments, dict) and key:
                arguments = arguments.get("arguments")
        if key:
            succeeded = outcome in ("ok", "withheld")
            query = self._recent.query_for(caller.conversation, key, succeeded=succeeded)
        given = arguments if isinstance(arguments, dict) else {}
        seconds = time.perf_counter() - started
        self._emit(
            CallEvent(
                name, key, offered_as, given, outcome, seconds, query, result, caller.conversation
            )
        )

    def _emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)


async def _confirm(call: NativeCall, caller: Caller) -> None:
    agreed = await caller.confirm(call.tool, call.arguments)
    if agreed is None:
        raise NoResult(
            "unconfirmed",
            f"This call was not made: {call.decision.reason}, and this client cannot ask the "
            "user. Tell the user; do not try another way.",
        )
    if not agreed:
        raise NoResult("unconfirmed", "The user did not confirm this call, so it was not made.")


def _essence(call: NativeCall) -> tuple[object, ...]:
    return call.tool.key, call.tool.digest, call.arguments, call.decision
