"""All the servers' offers, by the names that people and models use for them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from tooltax.catalog import KEY_SEPARATOR, Tool
from tooltax.errors import nearest
from tooltax.policy import ServerNames, is_pattern, name_matches
from tooltax.surface.meta_tools import CALL_READ_TOOL, CALL_WRITE_TOOL, META_TOOLS
from tooltax.surface.offers import Offer
from tooltax.surface.view import ServerView, app_only

_NEAREST = 4


@dataclass(frozen=True)
class Directory:
    servers: ServerNames
    views: Mapping[str, ServerView]
    """In the order of their names."""

    def open_servers(self) -> list[str]:
        """Those to tell the model of. It does not depend on whether their tools are known."""
        return [name for name, view in self.views.items() if not view.guard.shuts_out]

    def offers(self) -> Iterator[Offer]:
        return (offer for view in self.views.values() for offer in view.offers.values())

    def offer(self, tool: Tool) -> Offer | None:
        view = self.views.get(tool.server)
        return view.offers.get(tool.name) if view else None

    def name_of(self, tool: Tool) -> str:
        """What the model calls the tool, before any shortening."""
        return tool.key if self.servers.several or tool.name in META_TOOLS else tool.name

    def candidates(self, text: str) -> list[ServerView]:
        """The servers on which a key or a bare name may be."""
        return [self.views[name] for name in self.servers.owners(text) or self.servers.all]

    def find(self, name: str) -> list[Offer]:
        """The offer with this key, else those with this bare name."""
        if not self.servers.several and (found := self._with_bare_name(name)):
            return found
        for server in self.servers.owners(name):
            if offer := self.views[server].find(name[len(server) + len(KEY_SEPARATOR) :]):
                return [offer]
        return [] if self.servers.owners(name) else self._with_bare_name(name)

    def matching(self, entry: str) -> list[Offer]:
        """The offers that an `eager` or `listed` entry names, also by the tools behind them."""
        entry = entry.strip()
        views = self.candidates(entry)
        if not is_pattern(entry):
            local = ((view, self.servers.local(entry, view.server.name) or "") for view in views)
            if exact := [view.offers[name] for view, name in local if name in view.offers]:
                return exact
        return [
            offer
            for view in views
            for offer in view.offers.values()
            if any(
                name_matches(entry, tool.key) or name_matches(entry, tool.name)
                for tool in (offer.tool, *(route.target.native for route in offer.routes))
            )
        ]

    def nearest(self, text: str, tools: Iterable[Tool]) -> list[Tool]:
        """Those that `text` may be a slip for. A shared server prefix would make all look alike."""
        by_name: dict[str, list[Tool]] = {}
        for tool in tools:
            by_name.setdefault(tool.name, []).append(tool)
        bare = text.partition(KEY_SEPARATOR)[2] or text
        return [tool for name in nearest(bare, by_name) for tool in by_name[name]][:_NEAREST]

    def _with_bare_name(self, name: str) -> list[Offer]:
        found = (view.find(name) for view in self.views.values())
        return [offer for offer in found if offer]

    def for_model(self, name: str) -> list[Offer]:
        """Like `find`, without app-only tools, and preferring those that may be called."""
        found = [offer for offer in self.find(name) if not app_only(offer.tool)]
        return [offer for offer in found if offer.allowed] or found


def call_tool_of(offer: Offer) -> str:
    return CALL_READ_TOOL if offer.read_only else CALL_WRITE_TOOL
