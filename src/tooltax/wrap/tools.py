"""One server's tools under a policy, each under its own name and in its own place."""

from dataclasses import replace
from typing import Any

from tooltax.catalog import Catalog, Json, Server, Tool, definition_error
from tooltax.policy import Policy
from tooltax.results import READ_RESULT, Display, ResultsSetting, Shaped, read_result, shape_result
from tooltax.sessions import used_tools
from tooltax.surface import (
    DESCRIBE_TOOL,
    Invocation,
    NativeCall,
    Refusal,
    Surface,
    Target,
    as_object,
)
from tooltax.wrap.brief import BriefTools
from tooltax.wrap.listing import name_in, slimmed

_WRITES = "@write"


class Tools:
    """Says how the tools of one list are shown, what a call means, and what its result becomes."""

    def __init__(
        self,
        name: str,
        definitions: list[Any],
        policy: Policy,
        display: Display,
        brief: BriefTools | None,
        *,
        shows_pages: bool = False,
    ) -> None:
        tools = tuple(filter(None, (_tool(name, definition) for definition in definitions)))
        self._tools = {tool.name: tool for tool in reversed(tools)}
        self._guarded = policy.has_guards
        self._display = display
        self._brief = brief
        self._writes_stay_whole = _WRITES in policy.eager
        policy = _keeping_names(policy, clips=READ_RESULT["name"] not in self._tools)
        self._surface = Surface(Catalog((Server(name, tools),)), policy, Target(display=display))
        self._natives = self._surface.lookup.views[name].natives
        self.added: list[Json] = []
        """The definitions of the meta-tools."""
        if brief:
            self._shorten(brief, tools, shows_pages)
        if policy.clips_results and display.shows != "script":
            self.added.append(READ_RESULT)

    def _shorten(self, brief: BriefTools, tools: tuple[Tool, ...], shows_pages: bool) -> None:
        offered = {name: exposed for name, exposed in self._natives.items() if exposed.allowed}
        mode = self._surface.mode
        whole = {exposed.tool.name for exposed in mode.eager.values()}
        whole |= {name for name, exposed in offered.items() if exposed.by_name}
        if self._writes_stay_whole:
            whole |= {name for name, exposed in offered.items() if not exposed.read_only}
        # A server's own page calls its tools too, and cannot give the code.
        if (shows_pages and mode.servers_with_pages) or DESCRIBE_TOOL["name"] in self._tools:
            whole = set(offered)
        definitions = [offered[tool.name].tool.definition for tool in tools if tool.name in offered]
        reads = {name: exposed.read_only for name, exposed in offered.items()}
        brief.choose(list(map(slimmed, definitions)), whole, reads)
        if brief.short:
            self.added.append(DESCRIBE_TOOL)

    @property
    def notices(self) -> list[str]:
        return self._surface.notices

    def knows(self, name: str) -> bool:
        return name in self._tools or name in map(name_in, self.added)

    def lists(self, tool: Tool) -> bool:
        return self._tools.get(tool.name) == tool

    def shown(self, definition: Any) -> Any:
        """Return a definition as the policy leaves it, or None if it is not to be listed."""
        exposed = self._natives.get(name_in(definition))
        if exposed is None or not exposed.allowed:
            return None if self._guarded else slimmed(definition)
        native = exposed.routes[0].target.native
        if self._brief and (short := self._brief.list_short(native.name)):
            return short
        changes = exposed.tool.definition.items()
        shown = definition | {
            key: new for key, new in changes if new is not native.definition.get(key)
        }
        if not self._display.keeps_output_schemas and self._setting(native) != "raw":
            shown.pop("outputSchema", None)
        return slimmed(shown)

    def answer(self, name: str, arguments: Any) -> Json | None:
        """Return the result of a meta-tool, or None for another tool. May raise `Refusal`."""
        if name == READ_RESULT["name"] and READ_RESULT in self.added:
            setting = self._surface.policy.results
            return read_result(as_object(arguments), setting, display=self._display)
        if self._brief and name == DESCRIBE_TOOL["name"] and name not in self._tools:
            return self._brief.describe(as_object(arguments).get("name"))
        return None

    def authorize(self, name: str, arguments: Any) -> NativeCall | None:
        """Return the call to send, None for one that is the server's to refuse, or raise."""
        exposed = self._natives.get(name)
        if not self._guarded and not (exposed and isinstance(arguments, dict | None)):
            return None
        if exposed is None:
            # A lenient server could take an unlisted name for that of a denied tool.
            tool = self._tools.get(name)
            message = f"No tool named {name[:200]!r} is available."
            raise Refusal("denied" if tool else "unknown", message, tool)
        invocation = Invocation(exposed, as_object(arguments))
        return self._surface.authorize(invocation, server_validates=True)

    def shape(self, call: NativeCall, result: Json) -> Shaped:
        return shape_result(
            result,
            self._setting(call.tool),
            tool=call.tool.definition,
            arguments=call.arguments,
            display=self._display,
        )

    def _setting(self, tool: Tool) -> ResultsSetting:
        return self._surface.mode.results_setting(tool)


def shown_tools(name: str, definitions: list[Json], policy: Policy, display: Display) -> list[Json]:
    """Return what a relay that started now would list for these definitions."""
    brief = BriefTools(used_tools(name)) if policy.mode == "brief" else None
    tools = Tools(name, definitions, policy, display, brief)
    return [*filter(None, map(tools.shown, definitions)), *tools.added]


def _tool(server: str, definition: Any) -> Tool | None:
    """Return the tool to decide on. A client may accept one that is malformed, so it counts."""
    if not (name := name_in(definition)):
        return None
    if definition_error(tool := Tool(server, definition)):
        return Tool(server, {"name": name, "inputSchema": {}, "annotations": tool.annotations})
    return tool


def _keeping_names(policy: Policy, *, clips: bool) -> Policy:
    """Return the policy without what would rename a tool, or hide one behind a search."""

    def possible(setting: Any) -> Any:
        return "compact" if isinstance(setting, int) and not clips else setting

    overrides = {
        key: replace(override, name=None, results=possible(override.results))
        for key, override in policy.tools.items()
    }
    return replace(
        policy,
        mode="static",
        eager=tuple(entry for entry in policy.eager if entry != _WRITES),
        listed=(),
        apps=True,
        results=possible(policy.results),
        tools=overrides,
        merge={},
        split={},
    )
