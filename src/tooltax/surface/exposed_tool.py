"""A tool as the model sees it, and the routes from it back to native tools."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tooltax.catalog import Json, Tool
from tooltax.policy import ToolAccess
from tooltax.schema import flat_parameters, required_parameters
from tooltax.surface.prose import prose_of
from tooltax.surface.transforms.overrides import OverriddenTool
from tooltax.surface.whole_definition import takes_checked

ACTION = "action"


class Unroutable(Exception):
    """The arguments pick no native call; the message says why."""


@dataclass(frozen=True)
class Route:
    """Leads from an exposed tool to one native tool. A merged tool has several."""

    target: OverriddenTool
    access: ToolAccess
    action: str | None = None
    """The value of a merged tool's `action` that picks this route."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Native name to shown name, for the parameters that a merge had to tell apart."""
    implied: Mapping[str, Any] = field(default_factory=dict)
    """The operation that a part of a split stands for."""
    within: Mapping[str, list[Any]] = field(default_factory=dict)
    """The operations that a part of a split is limited to."""

    @cached_property
    def takes(self) -> dict[str, str]:
        """Shown name to native name."""
        names = [*flat_parameters(self.target.schema), *required_parameters(self.target.schema)]
        return {self.renamed.get(name, name): name for name in names}

    @cached_property
    def needs(self) -> list[str]:
        return [self.renamed.get(name, name) for name in required_parameters(self.target.schema)]

    @cached_property
    def restricts_arguments(self) -> bool:
        """Whether a transform limits the values that a call may have."""
        return bool(self.within or self.target.override.fixed or self.target.override.tighten)

    def to_shown(self, native: Json) -> Json:
        hidden = {*self.implied, *self.target.override.fixed}
        shown = {
            self.renamed.get(name, name): native[name] for name in native if name not in hidden
        }
        return shown if self.action is None else {ACTION: self.action} | shown


@dataclass(frozen=True)
class ExposedTool:
    """A native tool, a merge of several or a part of a split one, as the model may call it."""

    tool: Tool
    routes: tuple[Route, ...]
    merged: bool = False

    @cached_property
    def allowed(self) -> bool:
        return self.routes[0].access.best.allowed

    @property
    def read_only(self) -> bool:
        return all(route.access.read_only for route in self.routes)

    @cached_property
    def prose(self) -> list[str]:
        return prose_of(self.tool.definition)

    @cached_property
    def stays_whole(self) -> bool:
        """Whether it has prose to lose, and a parameter of its own where the check code goes."""
        return takes_checked(self.tool.definition) and bool(self.prose)

    @property
    def by_name(self) -> bool:
        return any(route.access.by_name for route in self.routes)

    def pick(self, arguments: Json) -> Route:
        if not self.merged:
            return self.routes[0]
        if self.routes[0].action is None:
            return self._pick_by_parameters(arguments)
        for route in self.routes:
            if route.action == arguments.get(ACTION):
                return route
        actions = ", ".join(str(route.action) for route in self.routes)
        raise Unroutable(f"{ACTION}: must be one of {actions}")

    def undo(self, route: Route, arguments: Json) -> Json:
        """Return the arguments for the route's native tool, except those that are fixed."""
        if self.merged:
            return self._unmerged(route, arguments)
        native = {**route.implied, **arguments} if route.implied else arguments
        for name, values in route.within.items():
            default = flat_parameters(self.tool.input_schema).get(name, {}).get("default")
            spellings = [key for key in native if key.casefold() == name.casefold()]
            if any(native.get(key, default) not in values for key in {name, *spellings}):
                raise Unroutable(f"{name}: here it can only be {' or '.join(map(str, values))}")
        return native

    def redo(self, native: Tool, arguments: Json) -> Json | None:
        """Return the arguments that make this native call, or None if this tool cannot."""
        for route in self.routes:
            if route.target.native is native:
                shown, fixed = route.to_shown(arguments), route.target.override.fixed
                with suppress(Unroutable):
                    undone = {**self.undo(route, shown), **fixed}
                    if self.pick(shown) is route and undone == {**fixed, **arguments}:
                        return shown
        return None

    @cached_property
    def _own_names(self) -> set[str]:
        return {name for route in self.routes for name in route.takes}

    def _unmerged(self, route: Route, arguments: Json) -> Json:
        native = {}
        for name, value in arguments.items():
            if name in route.takes:
                native[route.takes[name]] = value
            elif name in self._own_names or (name in route.renamed and name != ACTION):
                if value is not None:  # Strict modes fill every unused parameter with null.
                    raise Unroutable(f"{name}: is not a parameter of this action")
            elif name != ACTION or route.action is None:
                native[name] = value
        return native

    def _pick_by_parameters(self, arguments: Json) -> Route:
        given = {name for name, value in arguments.items() if value is not None}
        fitting = [
            route
            for route in self.routes
            if given & self._own_names <= set(route.takes) and set(route.needs) <= set(arguments)
        ]
        if not fitting:
            forms = "; ".join(map(parameter_list, self.routes))
            raise Unroutable(f"no tool serves this combination of parameters. Use one of: {forms}")
        return max(fitting, key=lambda route: set(route.needs) <= given)


def parameter_list(route: Route) -> str:
    """Write the route's parameters as in `(owner, repo, page?)`."""
    optional = [f"{name}?" for name in route.takes if name not in route.needs]
    return f"({', '.join([*route.needs, *optional])})"
