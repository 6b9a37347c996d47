"""What the model sees of a catalog under a policy, and the way back from its calls."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from tooltax._util.text import printable
from tooltax.catalog import Catalog, Json, Server, Tool, ToolFilter
from tooltax.policy import Decision, Policy, ServerNames
from tooltax.surface import meta_tools
from tooltax.surface.calls import NativeCall, Search
from tooltax.surface.directory import Directory, call_tool_of
from tooltax.surface.listing import Listing
from tooltax.surface.meta_tools import CALL_READ_TOOL, CALL_WRITE_TOOL
from tooltax.surface.notices import access_notices, policy_notices, refuse_bare_grants
from tooltax.surface.offers import Offer
from tooltax.surface.presenting import Target
from tooltax.surface.replies import Replies
from tooltax.surface.routing import Router
from tooltax.surface.view import ServerView


class Surface:
    """A pure function of its arguments, worked out server by server as it is asked for.

    A server whose tools are not known yet is a `Server` without tools. If its status is not
    "ok", replies and refusals quote its `error`. `filters` are a client's own per-tool switches,
    by server; they work like `deny`.

    To decide on a live definition: connect to `servers_for(name, arguments)`, take
    `with_server(listing)` whenever a listing is new, then `resolve`.
    """

    def __init__(
        self,
        catalog: Catalog,
        policy: Policy | None = None,
        target: Target | None = None,
        *,
        filters: Mapping[str, ToolFilter] | None = None,
    ) -> None:
        self.catalog = catalog
        self.policy = policy or Policy()
        self.target = target or Target()
        self._filters = filters or {}
        self._names = ServerNames(server.name for server in catalog.servers)
        self._views = {name: self._view(catalog.server(name)) for name in self._names.all}
        self._directory = Directory(self._names, self._views)
        self._listing = Listing(self._directory, self.policy, self.target)
        self._router = Router(self._directory, self._listing, self.policy, self.target)
        self._replies = Replies(self._directory, self._listing)
        refuse_bare_grants(self.policy, self._names)

    def with_server(self, server: Server) -> Self:
        """The surface with one server's listing or status replaced. Others' work is kept."""
        servers = tuple(server if one.name == server.name else one for one in self.catalog.servers)
        new = type(self)(Catalog(servers), self.policy, self.target, filters=self._filters)
        new._views.update((name, view) for name, view in self._views.items() if name != server.name)
        return new

    def with_policy(self, policy: Policy) -> Self:
        """The surface under another policy. If only the tiers differ, the work on tools is kept."""
        new = type(self)(self.catalog, policy, self.target, filters=self._filters)
        if repr(policy.without_tiers()) == repr(self.policy.without_tiers()):  # To `==`, 1 is True.
            new._views.update(self._views)
        return new

    @property
    def tools(self) -> list[Json]:
        """The definitions for `tools/list`, in a stable order. Do not change them."""
        return self._listing.definitions

    @cached_property
    def instructions(self) -> str:
        """In static mode there is no search to bring the servers' own, so they stand here."""
        if self.policy.mode == "progressive":
            return meta_tools.instructions(self._directory.open_servers())
        return "\n\n".join(
            f"# {name}\n{text}" if self._names.several else text
            for name, view in self._views.items()
            if (text := view.server.instructions.strip())
            and any(offer.allowed for offer in view.offers.values())
        )

    @cached_property
    def awaited(self) -> frozenset[str]:
        """The servers on whose listings `tools` depends: none, if it has only meta-tools."""
        if self.policy.mode == "static" or self.policy.apps:
            return frozenset(self._views)
        entries = (*self.policy.eager, *self.policy.listed, *self.policy.by_name)
        return frozenset(v.server.name for one in entries for v in self._directory.candidates(one))

    def servers_for(self, name: str, arguments: Any = None) -> tuple[str, ...]:
        """The server that a call concerns; for a bare name that none is known to have, those
        that have not listed their tools; none for a search."""
        if name in (CALL_READ_TOOL, CALL_WRITE_TOOL) and isinstance(arguments, dict):
            name = str(arguments.get("name")).strip()
        elif name in meta_tools.META_TOOLS:
            return ()
        if shown := self._listing.native.get(name):
            return (shown.tool.server,)
        if owners := self._names.owners(name) if self._names.several else self._names.all:
            return tuple(owners)
        found = self._directory.for_model(name) or self._directory.find(name)
        if found:
            return (found[0].tool.server,) if len(found) == 1 else ()
        return tuple(name for name, view in self._views.items() if not view.listed)

    def resolve(self, name: str, arguments: Any = None) -> Search | NativeCall:
        """What a call asks for: name looked up, recut undone, access decided, arguments checked.

        `name` is a meta-tool, a shown name, a key or a unique bare name. Raises `Refusal`.
        """
        return self._router.resolve(name, arguments)

    def decide(self, tool: Tool, arguments: Json | None = None) -> Decision:
        """The access decision on this native definition: for one call, or else at its best."""
        view = self._views[tool.server]
        if not view.lists(tool):
            others = (one for one in view.server.tools if one.name != tool.name)
            view = self._view(replace(view.server, tools=(tool, *others)))
        guard = view.guard
        return guard.reach(tool).best if arguments is None else guard.decide(tool, arguments)

    def call_for(self, key: str, arguments: Json) -> tuple[str, Json]:
        """The call on this surface that makes a native call: the inverse of `resolve`."""
        tool = self.catalog.resolve(key)
        view = self._views[tool.server]
        for offer in (*view.offers.values(), *filter(None, [view.natives.get(tool.name)])):
            if (shown := offer.redo(tool, arguments)) is not None:
                return self._call_on(offer, shown)
        return tool.key, arguments

    @cached_property
    def reachable(self) -> Catalog:
        """The tools that the model may call, after recuts and before trimming."""
        return self._catalog_of(allowed=(True,))

    @cached_property
    def searchable(self) -> Catalog:
        """What to index: `reachable`, and what access has switched off, which replies mention."""
        return self._catalog_of(allowed=(True, False))

    @cached_property
    def switched_off(self) -> Catalog:
        """What read-only access hides, by server."""
        return self._catalog_of(allowed=(False,))

    @property
    def examples(self) -> list[tuple[str, str]]:
        """The policy's example requests, for `Index(surface.searchable).learn`."""
        return [pair for view in self._views.values() for pair in view.examples]

    def natives(self, tool: Tool | None = None) -> list[Tool]:
        """The native tools behind one tool of `reachable`, or behind all of them."""
        offers = filter(None, [self._directory.offer(tool)]) if tool else self._directory.offers()
        routes = (route for offer in offers if offer.allowed for route in offer.routes)
        return list({route.target.native.key: route.target.native for route in routes}.values())

    def native_keys(self, tools: Iterable[Tool]) -> tuple[str, ...]:
        """Of the native tools behind these tools of `reachable`, each once."""
        return tuple(dict.fromkeys(one.key for tool in tools for one in self.natives(tool)))

    @property
    def unconfirmed_destructive(self) -> list[Tool]:
        """The native tools that can destroy something without the user being asked."""
        routes = (route for offer in self._directory.offers() for route in offer.routes)
        found = (route.target.native for route in routes if route.reach.unconfirmed_destructive)
        return list({tool.key: tool for tool in found}.values())

    @property
    def shown(self) -> dict[str, Tool]:
        """The tools of `reachable` that are listed natively, by the name that the model sees."""
        return {name: offer.tool for name, offer in self._listing.native.items()}

    @property
    def listed(self) -> dict[str, str]:
        """The line of each tool in the listed tier, by key."""
        return {key: line for key, line in self._listing.lines.items() if line}

    def exact_reply(self, search: Search) -> str | None:
        """The whole definition if the query is a tool's name; no search is needed then."""
        return self._replies.exact(search)

    def reply(self, search: Search, ranked: Iterable[Tool]) -> str:
        """The answer of `find_tools`, from tools of `searchable`, best first.

        Rank several times `search.limit`: those that are switched off take no place.
        """
        return self.exact_reply(search) or self._replies.ranked(search, ranked)

    def notes(self, search: Search, ranked: Iterable[Tool]) -> list[str]:
        """All that `reply` says beside the signatures, for a host that hands over definitions."""
        return self._replies.notes(search, ranked)

    @cached_property
    def notices(self) -> list[str]:
        """For the user: entries that match nothing, recuts that cannot be made, hidden tools."""
        lines = (
            *policy_notices(self._directory, self.policy, self._listing),
            *access_notices(self._directory, self.policy),
        )
        return [printable(line) for line in dict.fromkeys(lines)]

    def _view(self, server: Server) -> ServerView:
        return ServerView(server, self.policy, self._names, self._filters.get(server.name))

    def _catalog_of(self, allowed: tuple[bool, ...]) -> Catalog:
        return Catalog(
            tuple(
                replace(
                    view.server,
                    tools=tuple(one.tool for one in view.offers.values() if one.allowed in allowed),
                )
                for view in self._views.values()
            )
        )

    def _call_on(self, offer: Offer, arguments: Json) -> tuple[str, Json]:
        for name, native in self._listing.native.items():
            if native is offer:
                keys = {old: new for new, old in self._listing.presented(name).native_keys.items()}
                return name, {keys.get(key, key): value for key, value in arguments.items()}
        name = self._directory.name_of(offer.tool)
        if self.policy.mode == "static":
            return name, arguments
        return call_tool_of(offer), {"name": name, "arguments": arguments}
