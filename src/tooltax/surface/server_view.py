"""One server under a policy: the tools that it exposes after guards and transforms."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TypeVar

from tooltax._util.text import name_words, one_line
from tooltax.catalog import Json, Server, Tool, ToolFilter
from tooltax.errors import did_you_mean
from tooltax.policy import Guard, Merge, Override, Policy, ServerNames
from tooltax.schema import dict_at, rewrite
from tooltax.surface.exposed_tool import ExposedTool, Route
from tooltax.surface.prose import Boilerplate
from tooltax.surface.transforms.merges import merged_tool, overlap
from tooltax.surface.transforms.overrides import OverriddenTool
from tooltax.surface.transforms.splits import split_selector, split_tools

T = TypeVar("T")

_UNCHANGED = Override()
_WORD = re.compile(r"[\w-]+")


@dataclass
class _Result:
    exposed: dict[str, ExposedTool] = field(default_factory=dict)
    natives: dict[str, ExposedTool] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


class ServerView:
    """Applies the policy to one server's tools, the first time that they are asked for."""

    def __init__(
        self, server: Server, policy: Policy, servers: ServerNames, tool_filter: ToolFilter | None
    ) -> None:
        self.server = server
        self.guard = Guard(policy, server, servers, tool_filter)
        self._policy = policy
        self._servers = servers

    @property
    def has_tools(self) -> bool:
        """Whether the server's tools are known."""
        return bool(self.server.tools)

    @property
    def exposed(self) -> Mapping[str, ExposedTool]:
        """The tools that the model may learn of, by name, including those switched off."""
        return self._result.exposed

    @property
    def natives(self) -> Mapping[str, ExposedTool]:
        """Every tool that is not denied, by native name, before any merge or split."""
        return self._result.natives

    @property
    def notices(self) -> list[str]:
        return self._result.notices

    def lists(self, tool: Tool) -> bool:
        """Return whether the server lists this very definition."""
        return self._tools.get(tool.name) == tool or tool in self.server.tools

    def find(self, name: str) -> ExposedTool | None:
        return self.exposed.get(name) or self.natives.get(name)

    @property
    def why_unavailable(self) -> str:
        cause = one_line(self.server.error or "it has not listed its tools yet", 240)
        return f"{self.server.name} is unavailable: {cause.rstrip('.')}."

    @cached_property
    def boilerplate(self) -> Boilerplate:
        return Boilerplate(tool.description for tool in self.server.tools)

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in reversed(self.server.tools)}

    @cached_property
    def _result(self) -> _Result:
        result = _Result()
        overrides = self._by_tool(self._policy.tools, "tools", result)
        for name in sorted(self._tools):
            if route := self._route(
                self._tools[name], reduce(_combined, overrides.get(name, ()), _UNCHANGED), result
            ):
                result.natives[name] = _marked(_whole(route))
        free = {
            name: whole.routes[0]
            for name, whole in result.natives.items()
            if not app_only(whole.tool)
        }
        transformed = [*self._merges(free, result), *self._splits(free, result)]
        renamed = [result.natives[name] for name in free if result.natives[name].tool.name != name]
        result.exposed = {
            name: result.natives[name] for name in free if result.natives[name].tool.name == name
        }
        for exposed in (*renamed, *transformed):
            self._add(exposed, result)
        result.exposed = _with_new_names(dict(sorted(result.exposed.items())))
        return result

    def _route(self, tool: Tool, override: Override, result: _Result) -> Route | None:
        if self._servers.owners(tool.key) != [tool.server]:
            result.notices.append(
                f"{tool.key} of the server {tool.server} is not served: its key reads as another "
                "server's. Rename one of the two servers."
            )
            return None
        target = OverriddenTool(tool, override, {})
        if override is not _UNCHANGED and target.lost_parameters:
            result.notices.append(
                f"{tool.key} is not served: it has no parameter {target.lost_parameters[0]!r} "
                "to fix or tighten. Correct the policy."
            )
            return None
        access = self.guard.access(tool, target.within)
        if access.best.verdict == "deny":
            return None
        return Route(
            OverriddenTool(tool, override, access.operations) if access.operations else target,
            access,
        )

    def _add(self, exposed: ExposedTool, result: _Result) -> None:
        """Add a tool under its new name, which may replace only a tool that it stands for."""
        name = exposed.tool.name
        own = [route.target.native.name for route in exposed.routes]
        foreign_key = self._servers.owners(exposed.tool.key) != [self.server.name]
        if name in result.exposed or (name in self._tools and name not in own) or foreign_key:
            result.notices.append(
                f"{exposed.tool.key} is taken, so it cannot name a transformed tool."
            )
            for native, route in zip(own, exposed.routes, strict=True):
                whole = result.natives[native]
                tool = whole.tool.changed(name=native)
                result.exposed.setdefault(route.target.native.name, replace(whole, tool=tool))
        else:
            result.exposed[name] = _marked(exposed)

    def _merges(self, free: dict[str, Route], result: _Result) -> Iterator[ExposedTool]:
        for key, merge in self._policy.merge.items():
            name = self._servers.local(key, self.server.name)
            if not name or not self.has_tools or (name == key and self._is_not_bare(key)):
                continue
            routes = list(self._members(key, merge, free, result))
            by_action = merge.by == "action"
            if not by_action and (pair := overlap(routes)):
                by_action = True
                result.notices.append(
                    f"[merge.{key}] is served with an `action`: parameters cannot tell "
                    f"{pair[0].target.name} from {pair[1].target.name}."
                )
            if routes:
                yield merged_tool(name, routes, description=merge.description, by_action=by_action)

    def _is_not_bare(self, name: str) -> bool:
        return self._servers.several or "__" in name

    def _members(
        self, key: str, merge: Merge, free: dict[str, Route], result: _Result
    ) -> Iterator[Route]:
        actions = set()
        for action, entry in [*((None, entry) for entry in merge.tools), *merge.actions.items()]:
            names = self._names(entry)
            if not names:
                result.notices.append(f"[merge.{key}]: {self._gone(entry)}")
            result.notices += [
                f"[merge.{key}] is served without {name}, which an earlier entry has taken."
                for name in names
                if name in result.natives and name not in free and not app_only(self._tools[name])
            ]
            # What access has switched off stays apart, so that a search can say so.
            for name in (
                found for found in names if found in free and free[found].access.best.allowed
            ):
                if (label := action or free[name].target.name) not in actions:
                    actions.add(label)
                    yield replace(free.pop(name), action=label)

    def _splits(self, free: dict[str, Route], result: _Result) -> Iterator[ExposedTool]:
        for name, (*_, split) in self._by_tool(self._policy.split, "split", result).items():
            if name not in free:
                continue
            tool = free[name].target
            selector = split_selector(tool, split, self._policy.audit.selectors)
            if selector is None:
                result.notices.append(
                    f"{tool.native.key} is served whole: it has no enum to split by. Set `by`."
                )
                continue
            del free[name]
            known = {str(operation).casefold() for operation in selector.operations}
            result.notices += [
                f"{tool.native.key} has no operation {operation!r} to put in {group}."
                for group, operations in split.groups.items()
                for operation in operations
                if operation.casefold() not in known
            ]
            yield from split_tools(tool, split, selector, self.guard)

    def _by_tool(self, table: Mapping[str, T], label: str, result: _Result) -> dict[str, list[T]]:
        """Group a table's entries by native name: those under a bare name, then by key."""
        found: dict[str, list[T]] = {}
        for entry in sorted(table, key=lambda entry: bool(self._servers.owners(entry))):
            names = self._names(entry)
            for name in names:
                found.setdefault(name, []).append(table[entry])
            mine = self._servers.owners(entry) == [self.server.name] or not self._servers.several
            if mine and self.has_tools and not names:
                result.notices.append(f"[{label}.{entry}]: {self._gone(entry)}")
        return found

    def _names(self, entry: str) -> list[str]:
        name = self._servers.local(entry, self.server.name)
        for spelling in (name, entry):
            if spelling in self._tools:
                return [spelling]
        return [own for own in sorted(self._tools) if name and own.casefold() == name.casefold()]

    def _gone(self, entry: str) -> str:
        name = self._servers.local(entry, self.server.name) or entry
        return f"{self.server.name} has no tool {name!r}.{did_you_mean(name, self._tools)}"


def shows_pages(capabilities: Json) -> bool:
    """Return whether a client with these capabilities shows the pages of MCP Apps."""
    return "io.modelcontextprotocol/ui" in dict_at(capabilities, "extensions")


def app_only(tool: Tool) -> bool:
    """Return whether MCP Apps keeps the tool for a server's own page, and from the model."""
    visibility = dict_at(tool.meta, "ui").get("visibility")
    return isinstance(visibility, list) and "model" not in visibility


def _combined(wide: Override, narrow: Override) -> Override:
    return Override(
        narrow.name or wide.name,
        wide.description if narrow.description is None else narrow.description,
        wide.examples + narrow.examples,
        {**wide.fixed, **narrow.fixed},
        {**wide.tighten, **narrow.tighten},
        narrow.results or wide.results,
    )


def _whole(route: Route) -> ExposedTool:
    native, definition = route.target.native, route.target.definition
    tool = native if definition is native.definition else Tool(native.server, definition)
    return ExposedTool(tool, (route,))


def _marked(exposed: ExposedTool) -> ExposedTool:
    """Return the tool with a `readOnlyHint` that agrees with the policy."""
    if exposed.read_only == exposed.tool.read_only_hint:
        return exposed
    hints = exposed.tool.annotations | {"readOnlyHint": exposed.read_only}
    return replace(exposed, tool=exposed.tool.changed(annotations=hints))


def _with_new_names(tools: dict[str, ExposedTool]) -> dict[str, ExposedTool]:
    """Return one server's tools, with descriptions that use the names that the model sees."""
    names = _new_names(tools)
    return (
        {name: _mentioning(exposed, names) for name, exposed in tools.items()} if names else tools
    )


def _new_names(tools: Mapping[str, ExposedTool]) -> dict[str, str]:
    """Return the new name of each renamed native tool. Plain words are left alone."""
    successors: dict[str, list[str]] = {}
    for name, exposed in tools.items():
        for route in exposed.routes:
            old = route.target.native.name
            if (old != name or route.action) and exposed.allowed and len(name_words(old)) > 1:
                successors.setdefault(old, []).append(
                    f"{name}(action={route.action})" if route.action else name
                )
    # A tool that was split has no one successor, and its native name still works.
    return {old: new[0] for old, new in successors.items() if len(new) == 1}


def _mentioning(exposed: ExposedTool, new_names: Mapping[str, str]) -> ExposedTool:
    # A word that is one of the tool's own actions or parameters means that.
    own = {word for route in exposed.routes for word in (route.action, *route.takes)}
    names = {old: new for old, new in new_names.items() if old not in own}

    def change(node: Json) -> Json:
        if isinstance(text := node.get("description"), str):
            node["description"] = _WORD.sub(lambda word: names.get(word[0], word[0]), text)
        return node

    definition = change(
        exposed.tool.definition | {"inputSchema": rewrite(exposed.tool.input_schema, change)}
    )
    return replace(exposed, tool=Tool(exposed.tool.server, definition))
