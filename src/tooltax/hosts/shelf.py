"""Every tool that may be called, under a name and with a schema that the provider takes."""

from collections.abc import Iterable, Mapping
from typing import Any

from tooltax.catalog import Json, Tool
from tooltax.cost import characters
from tooltax.policy import Mode
from tooltax.providers import Repaired
from tooltax.runtime import Toolbox
from tooltax.surface import Surface, present

_FEW_TOOLS = 10
_FEW_CHARACTERS = 3_000


class Shelf:
    """A name, once given, keeps its tool, whatever becomes of the servers."""

    def __init__(self, toolbox: Toolbox, given: Mapping[str, str] = {}) -> None:
        self._toolbox = toolbox
        self._target = toolbox.surface.target
        self._keys = dict(given)
        self._names = {key: name for name, key in given.items()}
        self._presented: dict[str, tuple[Tool, Repaired]] = {}
        self.tools: dict[str, Tool] = {}
        """By name, in a stable order."""
        self._take_stock()

    def surface(self, mode: Mode) -> Surface:
        """The toolbox's surface as it would be in this mode."""
        own = self._toolbox.surface
        return own if own.policy.mode == mode else own.with_policy(own.policy.with_flags(mode=mode))

    def is_small(self) -> bool:
        """Whether all the tools together cost no more than a search and what it loads."""
        tools = self.tools.values()
        return (
            len(tools) <= _FEW_TOOLS and characters(map(self.definition, tools)) <= _FEW_CHARACTERS
        )

    def name(self, tool: Tool) -> str:
        if tool.key not in self._names:  # Its server has changed, or has come up late.
            self._take_stock()
        return self._names.get(tool.key, tool.key)

    def key(self, name: str) -> str | None:
        return self._keys.get(name)

    def keys(self, tools: Iterable[Tool]) -> dict[str, str]:
        return {self.name(tool): tool.key for tool in tools}

    def tool(self, name: str) -> Tool | None:
        """As its server lists it now; None if it is gone."""
        key = self._keys.get(name)
        return self._toolbox.surface.reachable.get(key) if key else None

    def definition(self, tool: Tool) -> Json:
        return self._present(tool).definition | {"name": self.name(tool)}

    def native_parameters(self, tool: Tool) -> Mapping[str, str]:
        """The own name of each parameter that was renamed for the provider, by its new one."""
        return self._present(tool).native_keys

    def native_arguments(self, name: str, arguments: Any) -> Any:
        """With the parameters that were renamed for the provider under their own names again."""
        tool = self.tool(name)
        if tool is None or not isinstance(arguments, dict):
            return arguments
        return self._present(tool).native_arguments(arguments)

    def _present(self, tool: Tool) -> Repaired:
        known = self._presented.get(tool.key)
        if known is None or known[0] is not tool:
            # Some servers shuffle their schemas at each start. The canonical form holds still.
            known = tool, present(tool.canonical, self._target)
            self._presented[tool.key] = known
        return known[1]

    def _take_stock(self) -> None:
        self.tools = {}
        for name, tool in self.surface("static").shown.items():
            if tool.key not in self._names and name not in self._keys:
                self._keys[name], self._names[tool.key] = tool.key, name
            self.tools[self._names.get(tool.key, tool.key)] = tool
