"""The exposed tools of all servers, by the names that people and models use for them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from tooltax.catalog import KEY_SEPARATOR, Catalog, Tool
from tooltax.errors import nearest
from tooltax.policy import ServerNames, is_pattern, name_matches
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.server_view import ServerView, app_only

_NEAREST = 4


@dataclass(frozen=True)
class NameLookup:
    """Finds exposed tools by key, bare name or pattern."""

    servers: ServerNames
    views: Mapping[str, ServerView]
    """The servers, in the order of their names."""
    reserved: Container[str]
    """The meta-tools' names. A tool that has one of them goes by its key."""

    def all(self) -> Iterator[ExposedTool]:
        return (exposed for view in self.views.values() for exposed in view.exposed.values())

    def get(self, tool: Tool) -> ExposedTool | None:
        view = self.views.get(tool.server)
        return view.exposed.get(tool.name) if view else None

    def catalog(self, keep: Callable[[ExposedTool], bool]) -> Catalog:
        """Return some of the exposed tools as a catalog."""
        servers = []
        for view in self.views.values():
            tools = tuple(exposed.tool for exposed in view.exposed.values() if keep(exposed))
            servers.append(replace(view.server, tools=tools))
        return Catalog(tuple(servers))

    def examples(self) -> list[tuple[str, str]]:
        """Return the policy's example requests, each with the key of the tool to find."""
        return [
            (example, exposed.tool.key)
            for exposed in self.all()
            for route in exposed.routes
            for example in route.target.override.examples
        ]

    def open_servers(self) -> list[str]:
        """Return the servers to tell the model of, whether or not their tools are known."""
        return [name for name, view in self.views.items() if not view.guard.shuts_out]

    def name_of(self, tool: Tool) -> str:
        """Return what the model calls the tool, before any shortening."""
        return tool.key if self.servers.several or tool.name in self.reserved else tool.name

    def purpose_of(self, tool: Tool) -> str:
        """Return the description without an opening that many tools of its server share."""
        return self.views[tool.server].boilerplate.purpose(tool.description)

    def candidates(self, text: str) -> list[ServerView]:
        """Return the servers on which a key or a bare name may be."""
        return [self.views[name] for name in self.servers.owners(text) or self.servers.all]

    def find(self, name: str) -> list[ExposedTool]:
        """Return the tool with this key, or else those with this bare name."""
        if not self.servers.several and (found := self._with_bare_name(name)):
            return found
        for server in self.servers.owners(name):
            if exposed := self.views[server].find(name[len(server) + len(KEY_SEPARATOR) :]):
                return [exposed]
        return [] if self.servers.owners(name) else self._with_bare_name(name)

    def for_model(self, name: str) -> list[ExposedTool]:
        """Do as `find` does, without app-only tools, and preferring those that may be called."""
        found = [exposed for exposed in self.find(name) if not app_only(exposed.tool)]
        return [exposed for exposed in found if exposed.allowed] or found

    def matching(self, entry: str) -> list[ExposedTool]:
        """Return the tools that a tier's entry names, also by the native tools behind them."""
        entry = entry.strip()
        views = self.candidates(entry)
        if not is_pattern(entry):
            local = ((view, self.servers.local(entry, view.server.name) or "") for view in views)
            if exact := [view.exposed[name] for view, name in local if name in view.exposed]:
                return exact
        return [
            exposed
            for view in views
            for exposed in view.exposed.values()
            if any(
                name_matches(entry, tool.key) or name_matches(entry, tool.name)
                for tool in (exposed.tool, *(route.target.native for route in exposed.routes))
            )
        ]

    def nearest(self, text: str, tools: Iterable[Tool]) -> list[Tool]:
        """Return the tools for which `text` may be a typo."""
        by_name: dict[str, list[Tool]] = {}
        for tool in tools:
            by_name.setdefault(tool.name, []).append(tool)
        bare = text.partition(KEY_SEPARATOR)[2] or text  # A shared prefix makes all look alike.
        return [tool for name in nearest(bare, by_name) for tool in by_name[name]][:_NEAREST]

    def _with_bare_name(self, name: str) -> list[ExposedTool]:
        return list(filter(None, (view.find(name) for view in self.views.values())))
