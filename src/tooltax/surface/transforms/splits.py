"""Splitting a dispatch tool by its enum."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tooltax.catalog import Json, Selector, Tool, selectors
from tooltax.policy import Guard, Split
from tooltax.schema import (
    choices,
    dict_at,
    edit_parameters,
    effective,
    flat,
    flat_parameters,
    inlined,
    list_at,
    narrowed,
    properties,
    required_parameters,
)
from tooltax.surface.exposed_tool import ExposedTool, Route
from tooltax.surface.slimming import without_unreachable_definitions
from tooltax.surface.transforms.overrides import OverriddenTool

_ITEM = re.compile(r"^\W*((?:\d+\W+)?)", re.M)
_END_OF_A_WORD = re.compile(r"[^\w-]")
_NOTE = re.compile(r"\W*(.+)")


def split_selector(
    tool: OverriddenTool, split: Split, extra_names: Collection[str]
) -> Selector | None:
    """Return the enum to split by, with all its native operations."""
    schema = tool.native.input_schema
    if split.by is None:
        found = selectors(flat(schema), extra_names)
    else:
        node = flat_parameters(schema).get(split.by, {})
        found = [Selector(split.by, tuple(choices(node, schema)))]
    usable = (
        enum for enum in found if enum.operations and enum.parameter not in tool.override.fixed
    )
    return next(usable, None)


def split_tools(
    tool: OverriddenTool, split: Split, selector: Selector, guard: Guard
) -> Iterator[ExposedTool]:
    """Yield the parts, except those whose operations are all denied."""
    name = selector.parameter
    node = flat_parameters(tool.schema)[name]
    notes = _operation_notes(str(node.get("description") or ""), selector.operations)
    union = _Union(tool, name)
    for part, operations in _parts(tool, split, selector).items():
        access = guard.access(tool.native, tool.within | {name: operations})
        if access.best.verdict == "deny":
            continue
        shown = [value for value in operations if value in access.operations.get(name, operations)]
        hidden = len(operations) == 1
        enum = narrowed(node, shown)
        change = {name: None if hidden else enum}
        needed = [] if "default" in enum else [name]
        lead = "" if operations == [None] else _lead(name, shown, notes if hidden else {})
        own = tool.definition.get("description") or ""
        definition = tool.definition | {
            "name": part,
            "description": f"{lead}\n{own}".strip() if lead else own,
            "inputSchema": edit_parameters(union.schema_of(shown), change, needed),
        }
        if lead:
            definition |= _titles(definition, shown)
        implied = {name: shown[0]} if hidden and operations != [None] else {}
        route = Route(tool, access, implied=implied, within={name: operations})
        yield ExposedTool(Tool(tool.native.server, definition), (route,))


class _Union:
    """Gives each part its own parameters, if the root has a branch for each operation."""

    def __init__(self, tool: OverriddenTool, selector: str) -> None:
        root = tool.native.input_schema
        self._tool, self._selector = tool, selector
        self._keyword = "oneOf" if "oneOf" in root else "anyOf"
        self._branches: dict[str, list[Json]] = {}
        for branch in list_at(root, self._keyword):
            operations = choices(properties(effective(branch, root)).get(selector, {}), root)
            if not operations:  # This branch may take any of them.
                self._branches.clear()
                break
            for operation in operations:
                self._branches.setdefault(repr(operation), []).append(branch)

    def schema_of(self, operations: list[Any]) -> Json:
        tool, root = self._tool, self._tool.native.input_schema
        if not all(repr(value) in self._branches for value in operations):
            return tool.schema
        own = {id(branch): branch for value in operations for branch in self._branches[repr(value)]}
        # Written out, since a reference may lead into a branch that is dropped.
        branches = [inlined(branch, root, keep_definitions=True) for branch in own.values()]
        schema = without_unreachable_definitions(root | {self._keyword: branches})
        others = flat_parameters(schema).keys() - {self._selector}
        guarded = {name: kept for name, kept in tool.operations.items() if name in others}
        return OverriddenTool(
            tool.native.changed(inputSchema=schema), tool.override, guarded
        ).schema


def _parts(tool: OverriddenTool, split: Split, selector: Selector) -> dict[str, list[Any]]:
    name = selector.parameter
    group_of = {value.casefold(): group for group, own in split.groups.items() for value in own}
    parts: dict[str, list[Any]] = {}
    for operation in selector.operations:
        if name not in tool.within or operation in tool.within[name]:
            single = f"{tool.name}_{re.sub(r'[^A-Za-z0-9_-]+', '_', str(operation))}"
            parts.setdefault(group_of.get(str(operation).casefold(), single), []).append(operation)
    # Where leaving the selector out is a call of its own, that one keeps the tool's name.
    default = flat_parameters(tool.schema)[name].get("default")
    if name not in required_parameters(tool.schema) and default not in selector.operations:
        parts.setdefault(tool.name, [None])
    return parts


def _titles(definition: Json, operations: list[Any]) -> Json:
    """Add the operations to titles, which a client shows when it asks to allow a call."""

    def titled(holder: Json) -> Json:
        title = holder.get("title")
        return {"title": f"{title} ({', '.join(map(str, operations))})"} if title else {}

    hints = dict_at(definition, "annotations")
    return titled(definition) | ({"annotations": hints | titled(hints)} if titled(hints) else {})


def _lead(selector: str, operations: list[Any], notes: Mapping[str, str]) -> str:
    names = ", ".join(map(str, operations))
    return f"Does only {selector} {names}" + (f": {notes[names]}." if names in notes else ".")


def _operation_notes(text: str, operations: Collection[Any]) -> dict[str, str]:
    """Find what the selector's description says of each operation, for the parts to keep."""
    names = set(map(str, operations))
    longest = max(map(len, names))
    found: dict[str, str] = {}
    for item in _ITEM.finditer(text):
        for start in (item.end(), item.start(1)):
            for end in _END_OF_A_WORD.finditer(text, start, start + longest + 1):
                name = text[start : end.start()]
                if name in names and (said := _NOTE.match(text, end.start())):
                    found.setdefault(name, said[1].rstrip(". "))
    return found
