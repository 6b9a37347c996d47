"""One native tool with its override applied, and with the operations it may not use taken out."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Json, Tool
from tooltax.policy import Override, Tightening
from tooltax.schema import (
    ArgumentCheck,
    choices,
    coerce,
    edit_parameters,
    effective,
    flat_parameters,
    narrowed,
    required,
)


@dataclass(frozen=True)
class OverriddenTool:
    native: Tool
    override: Override
    operations: Mapping[str, list[Any]]
    """What the guard leaves of each enum that it narrows."""

    @property
    def name(self) -> str:
        return self.override.name or self.native.name

    @cached_property
    def definition(self) -> Json:
        changes: Json = {}
        if self.override.name:
            changes["name"] = self.override.name
        if self.override.description is not None:
            changes["description"] = self.override.description
        if self.operations or self.override.fixed or self.override.tighten:
            changes["inputSchema"] = self._edited_schema()
        return self.native.definition | changes if changes else self.native.definition

    @property
    def schema(self) -> Json:
        schema: Json = self.definition["inputSchema"]
        return schema

    @cached_property
    def lost_parameters(self) -> list[str]:
        """The fixed or tightened parameters that the tool lacks, so that no limit can hold."""
        limited = [*self.override.fixed, *self.override.tighten]
        return [name for name in limited if name not in self._parameters]

    @cached_property
    def within(self) -> dict[str, list[Any]]:
        """The values to which the override limits parameters."""
        enums = {
            name: list(limit.enum) for name, limit in self.override.tighten.items() if limit.enum
        }
        return enums | {name: [value] for name, value in self.override.fixed.items()}

    def checked(self, given: Json) -> tuple[Json, list[str]]:
        """Return the arguments to send, converted if their types are wrong, and their errors."""
        arguments, errors = self._validated(given)
        if errors:
            return self._validated(coerce(given, self.native.input_schema))
        return arguments, []

    def _validated(self, given: Json) -> tuple[Json, list[str]]:
        arguments = {**given, **self.override.fixed} if self.override.fixed else given
        return arguments, self._override_errors(given) or self._native_check.errors(arguments)

    def _override_errors(self, arguments: Json) -> list[str]:
        """Say how a call gets round a fixed or tightened parameter."""
        fixed, tighten = self.override.fixed, self.override.tighten
        if not fixed and not tighten:
            return []
        limited = {name.casefold() for name in (*fixed, *tighten)}
        errors = [
            f"{name}: is not a parameter; leave it out"
            for name, value in arguments.items()
            if name.casefold() in limited
            and name not in tighten
            and not (name in fixed and value == fixed[name])
        ]
        return errors + self._tight_check.errors(arguments)

    @cached_property
    def _parameters(self) -> dict[str, Json]:
        return flat_parameters(self.native.input_schema)

    @cached_property
    def _native_check(self) -> ArgumentCheck:
        return ArgumentCheck(self.native.input_schema)

    @cached_property
    def _limits(self) -> dict[str, Json]:
        return {
            name: _limit_schema(tightening, self._parameters[name], self.native.input_schema)
            for name, tightening in self.override.tighten.items()
            if name in self._parameters
        }

    @cached_property
    def _needed(self) -> list[str]:
        """The tightened parameters that become required, since their default is ruled out."""
        return [
            name
            for name, limit in self._limits.items()
            if (default := self._parameters[name].get("default")) is not None
            and ArgumentCheck(limit, formats=True).errors(default)
        ]

    @cached_property
    def _tight_check(self) -> ArgumentCheck:
        # Apart from the native schema, which is not enforced if it does not compile.
        return ArgumentCheck({"properties": self._limits, "required": self._needed}, formats=True)

    def _edited_schema(self) -> Json:
        root = self.native.input_schema
        nodes: dict[str, Json | None] = {}
        needed = list(self._needed)
        for name in dict.fromkeys([*self.operations, *self._limits]):
            node = self._parameters[name]
            if name in self._limits:
                node = _tightened(node, self._limits[name], root)
            if name in self.operations:
                offered = choices(node, root)
                node = narrowed(
                    node, [value for value in self.operations[name] if value in offered]
                )
                if "default" not in node and name not in required(root):
                    needed.append(name)
            nodes[name] = {k: v for k, v in node.items() if k != "default" or name not in needed}
        return edit_parameters(root, nodes | dict.fromkeys(self.override.fixed), needed)


def _limit_schema(tightening: Tightening, node: Json, root: Json) -> Json:
    """Write the limits as a schema. On a list, they hold for each item."""
    limit: Json = {}
    for field in fields(tightening):
        value = getattr(tightening, field.name)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is not None and field.name != "description":
            limit[field.name] = list(value) if isinstance(value, tuple) else value
    is_list = node.get("type") == "array"
    # These keywords pass any value of another type, which a lenient server would then convert.
    if tightening.pattern or tightening.format:
        limit["type"] = "string"
    elif tightening.minimum is not None or tightening.maximum is not None:
        own = effective(node.get("items"), root) if is_list else node
        limit["type"] = "integer" if own.get("type") == "integer" else "number"
    schema = {"type": "array", "items": limit} if is_list else limit
    return schema | ({"description": tightening.description} if tightening.description else {})


def _tightened(node: Json, limit: Json, root: Json) -> Json:
    if "items" in limit:
        items = _tightened(effective(node.get("items"), root), limit["items"], root)
        return node | limit | {"items": items}
    if "enum" in limit:
        own = set(map(compact_json, choices(node, root)))
        both = [value for value in limit["enum"] if not own or compact_json(value) in own]
        return narrowed(node | limit, both)
    return node | limit
