"""What the model sees of a catalog under a policy, and the way back from its calls."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from tooltax.catalog import Catalog, Json, Server, Tool, ToolFilter, text_result
from tooltax.policy import Decision, Policy, ServerNames
from tooltax.surface.authorization import authorize
from tooltax.surface.calls import (
    Invocation,
    NativeCall,
    Reply,
    Request,
    ResultRead,
    Search,
    as_object,
)
from tooltax.surface.definitions import Target
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.call_tools import call_tool_of
from tooltax.surface.meta.registry import META_TOOLS
from tooltax.surface.modes import MODES
from tooltax.surface.name_lookup import NameLookup
from tooltax.surface.notices import notices, refuse_bare_grants
from tooltax.surface.search_replies import SearchReplies
from tooltax.surface.server_view import ServerView
from tooltax.surface.whole_definition import CHECKED, check_code


class Surface:
    """A pure function of its arguments, worked out server by server as it is asked for.

    `lookup` finds tools by name, `mode` builds the tool list, and `replies` answers searches.
    A server whose tools are not known yet is a `Server` without tools. `filters` are a client's
    own per-tool switches, by server; they work like `deny`.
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
        reserved = {name for name, meta in META_TOOLS.items() if meta.is_reserved(self.policy)}
        self.lookup = NameLookup(self._names, self._views, reserved=reserved)
        self.mode = MODES[self.policy.mode](self.lookup, self.policy, self.target)
        self.replies = SearchReplies(self.mode)
        refuse_bare_grants(self.policy, self._names)

    def with_server(self, server: Server) -> Self:
        """Return the surface with one server replaced. The work on the others is kept."""
        servers = tuple(server if old.name == server.name else old for old in self.catalog.servers)
        new = type(self)(Catalog(servers), self.policy, self.target, filters=self._filters)
        new._views.update((name, view) for name, view in self._views.items() if name != server.name)
        return new

    def with_policy(self, policy: Policy) -> Self:
        """Return the surface under another policy. If only the tiers differ, the work is kept."""
        new = type(self)(self.catalog, policy, self.target, filters=self._filters)
        if repr(policy.without_tiers()) == repr(self.policy.without_tiers()):  # To `==`, 1 is True.
            new._views.update(self._views)
        return new

    @property
    def tools(self) -> list[Json]:
        """The definitions for `tools/list`, in a stable order. Do not change them."""
        return self.mode.definitions

    @property
    def instructions(self) -> str:
        return self.mode.instructions

    @property
    def shown(self) -> dict[str, Tool]:
        """The tools of `reachable` that are listed natively, by the name that the model sees."""
        return {name: exposed.tool for name, exposed in self.mode.native.items()}

    @property
    def listed(self) -> dict[str, str]:
        """The line of each tool in the listed tier, by key."""
        groups = self.mode.lines.values()
        return {key: line for lines in groups for key, line in lines.items() if line}

    @property
    def named(self) -> list[str]:
        """The keys of the tools in the named tier."""
        return list(self.mode.named)

    @cached_property
    def reachable(self) -> Catalog:
        """The tools that the model may call, after transforms and before slimming."""
        return self.lookup.catalog(lambda exposed: exposed.allowed)

    @cached_property
    def switched_off(self) -> Catalog:
        """The tools that read-only access hides."""
        return self.lookup.catalog(lambda exposed: not exposed.allowed)

    @cached_property
    def searchable(self) -> Catalog:
        """The tools to index: `reachable`, and `switched_off`, which replies mention."""
        return self.lookup.catalog(lambda _: True)

    @cached_property
    def notices(self) -> list[str]:
        """What the user should know, such as entries of the policy that match nothing."""
        return notices(self.mode)

    def route(self, name: str, arguments: Any = None) -> Request:
        """Look up a meta-tool, a listed name, a key or a unique bare name, or raise `Refusal`."""
        arguments = as_object(arguments)
        if name in self.lookup.reserved:
            return META_TOOLS[name].resolve(arguments, self.mode)
        if more := self.mode.named_tier.more.get(name):
            return Reply(text_result(more["description"]))
        if exposed := self.mode.native.get(name):
            arguments = self.mode.presented(name).native_arguments(arguments)
        else:
            exposed = self.mode.find(name, direct=True)
        return Invocation(exposed, arguments, shortened=self.mode.shortens(exposed))

    def authorize(self, invocation: Invocation, *, server_validates: bool = False) -> NativeCall:
        """Return the native call to send, or raise `Refusal`.

        With `server_validates`, a natively listed tool's arguments are passed on as written,
        unless the policy restricts them.
        """
        return authorize(invocation, self.mode, server_validates=server_validates)

    def resolve(self, name: str, arguments: Any = None) -> NativeCall | Search | Reply | ResultRead:
        """Route a call and authorize it, or raise `Refusal`."""
        request = self.route(name, arguments)
        return self.authorize(request) if isinstance(request, Invocation) else request

    def call_for(self, key: str, arguments: Json) -> tuple[str, Json]:
        """Return the call on this surface that makes a native call: the inverse of `resolve`."""
        tool = self.catalog.resolve(key)
        view = self._views[tool.server]
        for exposed in (*view.exposed.values(), *filter(None, [view.natives.get(tool.name)])):
            if (shown := exposed.redo(tool, arguments)) is not None:
                return self._call_on(exposed, shown)
        return tool.key, arguments

    def decide(self, tool: Tool, arguments: Json) -> Decision:
        """Decide on one call to a native tool. It may be one that its server no longer lists."""
        view = self._views[tool.server]
        if not view.lists(tool):
            others = (other for other in view.server.tools if other.name != tool.name)
            view = self._view(replace(view.server, tools=(tool, *others)))
        return view.guard.decide(tool, arguments)

    def natives(self, tool: Tool | None = None) -> list[Tool]:
        """Return the native tools behind one tool of `reachable`, or behind all of them."""
        tools = filter(None, [self.lookup.get(tool)]) if tool else self.lookup.all()
        routes = (route for exposed in tools if exposed.allowed for route in exposed.routes)
        return list({route.target.native.key: route.target.native for route in routes}.values())

    def native_keys(self, tools: Iterable[Tool]) -> tuple[str, ...]:
        """Return the keys of the native tools behind these tools of `reachable`, each once."""
        return tuple(dict.fromkeys(native.key for tool in tools for native in self.natives(tool)))

    @property
    def unconfirmed_destructive(self) -> list[Tool]:
        """The native tools that can destroy something without the user being asked."""
        routes = (route for exposed in self.lookup.all() for route in exposed.routes)
        found = (route.target.native for route in routes if route.access.unconfirmed_destructive)
        return list({tool.key: tool for tool in found}.values())

    def _view(self, server: Server) -> ServerView:
        return ServerView(server, self.policy, self._names, self._filters.get(server.name))

    def _call_on(self, exposed: ExposedTool, arguments: Json) -> tuple[str, Json]:
        if self.mode.shortens(exposed) and not exposed.read_only:
            arguments = arguments | {CHECKED: check_code(exposed.tool.definition)}
        name = self.mode.names.get(exposed.tool.key)
        if name and self.mode.native[name] is exposed:
            keys = {old: new for new, old in self.mode.presented(name).native_keys.items()}
            return name, {keys.get(key, key): value for key, value in arguments.items()}
        name = self.lookup.name_of(exposed.tool)
        if self.mode.searches:
            return call_tool_of(exposed), {"name": name, "arguments": arguments}
        return name, arguments
