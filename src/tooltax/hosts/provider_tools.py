"""Every tool that may be called, under a name and with a schema that the provider takes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tooltax.catalog import Json, Tool
from tooltax.cost import characters
from tooltax.policy import Mode
from tooltax.providers import Repaired
from tooltax.runtime import Toolbox
from tooltax.surface import (
    CALL_READ_TOOL,
    CALL_WRITE_TOOL,
    FIND_TOOLS,
    META_TOOLS,
    Surface,
    brief_definition,
    present,
    search_definition,
)


class ProviderTools:
    """A name, once given, keeps its tool, whatever becomes of the servers."""

    def __init__(self, toolbox: Toolbox, keys_by_name: Mapping[str, str] = {}) -> None:
        self.toolbox = toolbox
        self._keys = dict(keys_by_name)
        self._names = {key: name for name, key in keys_by_name.items()}
        self._presented: dict[str, tuple[Tool, Repaired]] = {}
        self._sizes: dict[str, int] = {}
        self.by_name: dict[str, Tool] = {}
        """The tools, in a stable order."""
        self._name_tools()

    def surface(self, mode: Mode) -> Surface:
        """Return the toolbox's surface as it would be in this mode."""
        own = self.toolbox.surface
        return own if own.policy.mode == mode else own.with_policy(own.policy.with_flags(mode=mode))

    @cached_property
    def eager(self) -> list[Tool]:
        keys = {tool.key for tool in self.surface("progressive").shown.values()}
        return [tool for tool in self.by_name.values() if tool.key in keys]

    @cached_property
    def hidden(self) -> list[Tool]:
        eager = {tool.key for tool in self.eager}
        return [tool for tool in self.by_name.values() if tool.key not in eager]

    @cached_property
    def whole_list(self) -> int:
        """The characters of all the definitions."""
        return sum(map(self.size, self.by_name.values()))

    def size(self, tool: Tool) -> int:
        """Count a definition's characters, once: prefetch asks again with each message."""
        if tool.key not in self._sizes:
            self._sizes[tool.key] = characters([tool.definition])
        return self._sizes[tool.key]

    def meta_tools(
        self, mode: Mode, *, search_loads: bool = False, call_tools: bool = True
    ) -> list[Json]:
        """Return the meta-tools' definitions. The call tools stay if they show any tool."""
        surface = self.surface(mode)
        tools = {name: meta.definition(surface.mode) for name, meta in META_TOOLS.items()}
        if search_loads:
            tools[FIND_TOOLS] = search_definition(surface.mode, loads=True)
        if not (call_tools or surface.listed or surface.named):
            del tools[CALL_READ_TOOL], tools[CALL_WRITE_TOOL]
        return [*filter(None, tools.values()), *surface.mode.named_tier.more.values()]

    def name(self, tool: Tool) -> str:
        if tool.key not in self._names:  # Its server has changed, or has come up late.
            self._name_tools()
        return self._names.get(tool.key, tool.key)

    def get(self, name: str) -> Tool | None:
        """Return the tool as its server lists it now, or None if it is gone."""
        key = self._keys.get(name)
        return self.toolbox.surface.reachable.get(key) if key else None

    def resolve(self, name: str) -> Tool:
        """Return the tool with this shown name, key or own name, or raise an error."""
        return self.get(name) or self.toolbox.surface.reachable.resolve(name)

    def definition(self, tool: Tool) -> Json:
        return self.presented(tool).definition | {"name": self.name(tool)}

    def brief_definition(self, tool: Tool) -> Json:
        """Return the definition as brief mode lists it, which may be whole."""
        surface = self.surface("brief")
        exposed = surface.lookup.get(tool)
        if exposed is None or not surface.mode.shortens(exposed):
            return self.definition(tool)
        boilerplate = surface.lookup.views[tool.server].boilerplate
        return brief_definition(self.definition(tool), boilerplate, may_write=not exposed.read_only)

    def native_call(self, name: str, arguments: Any) -> tuple[str, Any]:
        """Undo the renaming of a tool and its parameters in a call."""
        if (tool := self.get(name)) and isinstance(arguments, dict):
            arguments = self.presented(tool).native_arguments(arguments)
        return self._keys.get(name, name), arguments

    def presented(self, tool: Tool) -> Repaired:
        known = self._presented.get(tool.key)
        if known is None or known[0] is not tool:
            # Some servers shuffle their schemas at each start. The canonical form holds still.
            known = tool, present(tool.canonical, self.toolbox.surface.target)
            self._presented[tool.key] = known
        return known[1]

    def _name_tools(self) -> None:
        self.by_name = {}
        mode: Mode = "brief" if self.toolbox.surface.policy.mode == "brief" else "static"
        for name, tool in self.surface(mode).shown.items():
            if tool.key not in self._names and name not in self._keys:
                self._keys[name], self._names[tool.key] = tool.key, name
            self.by_name[self._names.get(tool.key, tool.key)] = tool
