"""The modes, which decide what the model sees of the tools before it calls any."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool
from tooltax.policy import Mode, Policy
from tooltax.providers import fit_names
from tooltax.results import ResultsSetting
from tooltax.surface.brief import brief_definitions
from tooltax.surface.calls import Refusal
from tooltax.surface.definitions import Target, always_loaded, present
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.base import FIND_TOOLS, MAX_DESCRIPTION, server_list
from tooltax.surface.meta.call_tools import call_tool_of, description_with_lines, lines_that_fit
from tooltax.surface.meta.named_tier import NamedTier, named_tier
from tooltax.surface.meta.registry import META_TOOLS
from tooltax.surface.name_lookup import NameLookup
from tooltax.surface.prose import loses_prose
from tooltax.surface.search_replies import instructions_note
from tooltax.surface.server_view import ServerView, app_only

if TYPE_CHECKING:
    from tooltax.providers import Repaired


class ModeStrategy(ABC):
    """Builds the tool list and the instructions. To add a mode, subclass it and extend `MODES`."""

    searches: ClassVar[bool]
    """Whether the model can search. The first list then stays as it is, for the prompt cache."""

    def __init__(self, lookup: NameLookup, policy: Policy, target: Target) -> None:
        self.lookup = lookup
        self.policy = policy
        self.target = target
        self._presented: dict[str, Repaired] = {}

    @property
    @abstractmethod
    def instructions(self) -> str:
        """The instructions of the surface as a whole."""

    @property
    @abstractmethod
    def awaited(self) -> frozenset[str]:
        """The servers whose tools must be known to build the list."""

    @abstractmethod
    def _chosen(self) -> Iterable[ExposedTool]:
        """Return the tools that this mode lists natively."""

    @abstractmethod
    def _note(self, view: ServerView) -> str:
        """Return what goes with a server's listed tools of that server's own instructions."""

    @cached_property
    def lines(self) -> dict[str, dict[str, str | None]]:
        """The listed tier: each tool's line by call tool and key, or None if it found no room."""
        return {}

    @cached_property
    def named(self) -> dict[str, ExposedTool]:
        """The tools of which the list holds only the name, by key."""
        return {}

    @cached_property
    def named_tier(self) -> NamedTier:
        groups = _by_call_tool(self.named.values())
        room = {name: MAX_DESCRIPTION - len(description_with_lines(name, self)) for name in groups}
        return named_tier(groups, room, self.lookup)

    @cached_property
    def brief(self) -> dict[str, Json]:
        """The brief definitions, by the name that the model sees."""
        return {}

    @cached_property
    def servers_with_pages(self) -> frozenset[str]:
        """The servers whose own pages may call their tools, in a client that shows MCP Apps."""
        views = self.lookup.views.items() if self.policy.apps else ()
        return frozenset(name for name, view in views if any(map(_has_page, view.natives.values())))

    @cached_property
    def eager(self) -> dict[str, ExposedTool]:
        return self._matching(self.policy.eager)

    @cached_property
    def native(self) -> dict[str, ExposedTool]:
        """The tools whose definitions are listed, by the name that the model sees."""
        lookup, tools = self.lookup, list(self._chosen())
        if self.policy.by_name:
            tools += (exposed for exposed in lookup.all() if exposed.by_name)
        if self.policy.apps:
            tools += filter(_has_page, lookup.all())
            for view in lookup.views.values():
                tools += (exposed for exposed in view.natives.values() if app_only(exposed.tool))
        by_name = {lookup.name_of(exposed.tool): exposed for exposed in tools if exposed.allowed}
        fitted = fit_names(by_name, self.target.name_limit)
        # A cleaned name must not be one that a meta-tool or a hidden tool answers to.
        clashes = [
            new
            for old, new in fitted.items()
            if new != old and (new in lookup.reserved or lookup.find(new))
        ]
        if clashes:
            fitted = fit_names([*by_name, *clashes], self.target.name_limit)
        return {fitted[name]: by_name[name] for name in sorted(by_name)}

    @cached_property
    def names(self) -> dict[str, str]:
        """The name that the model sees for each of `native`, by key."""
        return {exposed.tool.key: name for name, exposed in self.native.items()}

    @cached_property
    def definitions(self) -> list[Json]:
        """The tool list: meta-tools first, and then the native tools by name."""
        tools = [tool for meta in META_TOOLS.values() if (tool := meta.definition(self))]
        tools += self.named_tier.more.values()
        if self.policy.always_load:
            tools = list(map(always_loaded, tools))
        notes = self._notes()
        for name, exposed in self.native.items():
            tool = self.brief.get(name, self.presented(name).definition) | {"name": name}
            if "outputSchema" in tool and self._may_change_structure(exposed):
                del tool["outputSchema"]
            if name in notes:
                tool["description"] = f"{tool.get('description', '')}\n\n{notes[name]}".lstrip()
            marked = self.policy.always_load and exposed.tool.key in self.eager
            tools.append(always_loaded(tool) if marked else tool)
        return tools

    def presented(self, name: str) -> "Repaired":
        """Return the definition of one of `native`, still under the tool's own name."""
        if name not in self._presented:
            self._presented[name] = present(self.native[name].tool.definition, self.target)
        return self._presented[name]

    def name_of(self, exposed: ExposedTool) -> str:
        """Return the name under which the model calls a tool."""
        return self.names.get(exposed.tool.key) or self.lookup.name_of(exposed.tool)

    def shortens(self, exposed: ExposedTool) -> bool:
        """Return whether the list shows the tool without all its prose."""
        return self.names.get(exposed.tool.key) in self.brief

    def untold_instructions(self, exposed: ExposedTool) -> str:
        """Return the instructions of a shortened tool's server, unless the list holds them."""
        return ""

    def results_setting(self, native: Tool) -> ResultsSetting:
        """Return how a native tool's results are shaped. A page parses them, so they stay raw."""
        exposed = self.lookup.views[native.server].natives.get(native.name)
        if exposed is None or _has_page(exposed):
            return "raw"
        return exposed.routes[0].target.override.results or self.policy.results

    def shows_definition(self, exposed: ExposedTool) -> bool:
        """Return whether the model has the tool's definition. A host loads any that it finds."""
        return self.target.api is not None or exposed.tool.key in self.names

    def find(self, name: str, *, direct: bool) -> ExposedTool:
        """Return the tool that a call names, or raise `Refusal`."""
        found = self.lookup.for_model(name)
        if not found and (shown := self.native.get(name)) and not app_only(shown.tool):
            found = [shown]
        if not found and direct and self.policy.apps:  # A page calls its tools by bare name.
            found = self.lookup.find(name)
        if len(found) == 1:
            return found[0]
        if found:
            keys = ", ".join(exposed.tool.key for exposed in found[:8])
            raise Refusal("unknown", f"{name!r} is on several servers. Use one of: {keys}.")
        views = [view for view in self.lookup.candidates(name) if not view.guard.shuts_out]
        if len(views) == 1 and not views[0].has_tools and views[0].server.status != "ok":
            raise Refusal("unavailable", views[0].why_unavailable, name=name)
        # A denied tool is answered like one that does not exist.
        tools = (tool.tool for view in views for tool in view.exposed.values() if tool.allowed)
        message = f"No tool named {name[:200]!r} is available."
        if close := self.lookup.nearest(name, tools):
            message += f" The nearest: {', '.join(map(self.lookup.name_of, close))}."
        if self.searches:
            message += f" {FIND_TOOLS} searches them all."
        raise Refusal("unknown", one_line(message), name=name)

    def _may_change_structure(self, exposed: ExposedTool) -> bool:
        return not self.target.display.keeps_output_schemas and any(
            self.results_setting(route.target.native) != "raw" for route in exposed.routes
        )

    def _notes(self) -> dict[str, str]:
        """Put each server's instructions on one of its tools, so that they are sent only once.

        The shortest description has the most room under a client's limit.
        """
        if self.target.api:  # The author of a host decides whether to trust them.
            return {}
        carriers: dict[str, str] = {}
        by_length = sorted(self.native.items(), key=lambda item: len(item[1].tool.description))
        for name, exposed in by_length:
            if not app_only(exposed.tool):
                carriers.setdefault(exposed.tool.server, name)
        notes = {name: self._note(self.lookup.views[server]) for server, name in carriers.items()}
        return {name: note for name, note in notes.items() if note}

    def _matching(self, entries: Iterable[str]) -> dict[str, ExposedTool]:
        matches = (exposed for entry in entries for exposed in self.lookup.matching(entry))
        return {exposed.tool.key: exposed for exposed in matches if exposed.allowed}

    def _naming_servers(self, advice: str = "") -> str:
        """Write instructions that only name the servers. Some clients repeat them on every tool."""
        form = "Tools of {} are available here." + advice
        return form.format(server_list(self.lookup.open_servers(), MAX_DESCRIPTION - len(form)))


class StaticMode(ModeStrategy):
    """Lists every allowed tool natively."""

    searches = False

    @cached_property
    def instructions(self) -> str:
        several = self.lookup.servers.several
        if several and not self.target.api:
            return self._naming_servers()
        return "\n\n".join(
            f"# {name}\n{text}" if several else text
            for name, view in self.lookup.views.items()
            if (text := view.server.instructions.strip())
            and any(exposed.allowed for exposed in view.exposed.values())
        )

    @property
    def awaited(self) -> frozenset[str]:
        return frozenset(self.lookup.views)

    def _chosen(self) -> Iterable[ExposedTool]:
        return self.lookup.all()

    def _note(self, view: ServerView) -> str:
        return instructions_note(view, whole=True) if self.lookup.servers.several else ""


class BriefMode(StaticMode):
    """Lists every allowed tool natively, and shortens those for which it pays."""

    @cached_property
    def brief(self) -> dict[str, Json]:
        by_server: dict[str, list[Json]] = {}
        for name, exposed in self.native.items():
            # A client asks before each call to a `by_name` tool, and would have to ask twice.
            whole = exposed.by_name or exposed.tool.key in self.eager
            if not whole and exposed.tool.server not in self.servers_with_pages:
                definition = self.presented(name).definition | {"name": name}
                by_server.setdefault(exposed.tool.server, []).append(definition)
        brief: dict[str, Json] = {}
        for tools in by_server.values():
            brief |= brief_definitions(
                tools, reads=lambda tool: self.native[tool["name"]].read_only
            )
        return brief


class ProgressiveMode(ModeStrategy):
    """Lists eager tools natively, listed ones in a line and named ones by name, and can search."""

    searches = True

    @cached_property
    def instructions(self) -> str:
        return self._naming_servers(
            f" Use {FIND_TOOLS} only when you need one that you cannot see."
        )

    @cached_property
    def awaited(self) -> frozenset[str]:
        if self.policy.apps:
            return frozenset(self.lookup.views)
        policy = self.policy
        entries = (*policy.eager, *policy.listed, *policy.named, *policy.by_name)
        views = (view for entry in entries for view in self.lookup.candidates(entry))
        return frozenset(view.server.name for view in views)

    @cached_property
    def lines(self) -> dict[str, dict[str, str | None]]:
        listed = self._matching(self.policy.listed)
        groups = _by_call_tool(exposed for key, exposed in listed.items() if key not in self.names)
        return {name: lines_that_fit(name, tools, self.lookup) for name, tools in groups.items()}

    @cached_property
    def named(self) -> dict[str, ExposedTool]:
        return {
            key: exposed
            for key, exposed in self._matching(self.policy.named).items()
            if key not in self.names and not self._line(exposed)
        }

    def shortens(self, exposed: ExposedTool) -> bool:
        key = exposed.tool.key
        if key not in self._partly_shown or key in self.names:
            return False
        return loses_prose(exposed.prose, self._line(exposed))

    def untold_instructions(self, exposed: ExposedTool) -> str:
        server = exposed.tool.server
        told = not self.target.api and any(
            own.tool.server == server for own in self.native.values()
        )
        if told or not self.shortens(exposed):
            return ""
        return instructions_note(self.lookup.views[server], whole=True)

    @cached_property
    def _partly_shown(self) -> dict[str, ExposedTool]:
        return self._matching((*self.policy.listed, *self.policy.named))

    def _line(self, exposed: ExposedTool) -> str:
        return self.lines.get(call_tool_of(exposed), {}).get(exposed.tool.key) or ""

    def _chosen(self) -> Iterable[ExposedTool]:
        whole = (exposed for exposed in self._partly_shown.values() if exposed.stays_whole)
        return (*self.eager.values(), *whole)

    def _note(self, view: ServerView) -> str:
        return instructions_note(view, whole=False)


MODES: Mapping[Mode, type[ModeStrategy]] = {
    "static": StaticMode,
    "brief": BriefMode,
    "progressive": ProgressiveMode,
}


def _by_call_tool(tools: Iterable[ExposedTool]) -> dict[str, list[ExposedTool]]:
    groups: dict[str, list[ExposedTool]] = {}
    for exposed in tools:
        groups.setdefault(call_tool_of(exposed), []).append(exposed)
    return groups


def _has_page(exposed: ExposedTool) -> bool:
    return "ui" in exposed.tool.meta or "ui/resourceUri" in exposed.tool.meta
