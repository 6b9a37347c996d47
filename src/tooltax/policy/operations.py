"""What an entry such as `tool:operation` says of a call. In doubt, the stricter reading wins."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from tooltax.catalog import SELECTOR_NAMES, Tool
from tooltax.policy.patterns import name_matches
from tooltax.schema import choices, flat_parameters

OTHER_OPERATION = "\0"
"""Stands for any operation that no entry names."""


class Picker(NamedTuple):
    """A parameter through which a call may pick an operation."""

    parameter: str
    values: tuple[Any, ...]
    """Empty if the parameter is not an enum."""
    default: Any

    def chosen(self, arguments: Mapping[str, Any]) -> list[str] | None:
        """Return the operations that a call picks, or None if only the server can tell."""
        # Some servers, such as those that use Go's JSON decoder, ignore the case of keys.
        folded = self.parameter.casefold()
        given = [value for name, value in arguments.items() if name.casefold() == folded]
        if self.parameter not in arguments:
            given.append(None)
        given = [self.default if value in (None, "", []) else value for value in map(_read, given)]
        flat = [item for value in given for item in (value if isinstance(value, list) else [value])]
        if not flat or not all(isinstance(item, str | int | float) for item in flat):
            return None
        return list(map(_spelling, flat))


@dataclass(slots=True)
class Match:
    """What one of the policy's lists says of one tool."""

    whole: bool = False
    groups: frozenset[str] = frozenset()
    operations: tuple[tuple[Picker, str], ...] = ()

    def restricts(self, arguments: Mapping[str, Any]) -> bool:
        """Return True unless the call is certainly outside the list."""
        return self.whole or any(
            (chosen := selector.chosen(arguments)) is None
            or any(name_matches(pattern, operation) for operation in chosen)
            for selector, pattern in self.operations
        )

    def grants(self, arguments: Mapping[str, Any]) -> bool:
        """Return True only if the call is certainly inside the list."""
        if self.whole or not self.operations:
            return self.whole
        return all(
            (chosen := selector.chosen(arguments)) is not None
            and all(self._names(selector, operation) for operation in chosen)
            for selector, _ in self.operations
        )

    def _names(self, selector: Picker, operation: str) -> bool:
        return any(
            own is selector and name_matches(pattern, operation) for own, pattern in self.operations
        )


class Pickers:
    """Finds the parameters of one tool that an entry's operation refers to."""

    def __init__(self, tool: Tool, extra_names: Iterable[str]) -> None:
        usual = SELECTOR_NAMES.union(name.lower() for name in extra_names)
        self._reads = tool.read_only_hint
        self._all = [
            Picker(name, tuple(choices(node, tool.input_schema)), node.get("default"))
            for name, node in flat_parameters(tool.input_schema).items()
        ]
        self._enums = [
            picker for picker in self._all if picker.parameter.lower() in usual and picker.values
        ]
        self._free = [
            picker
            for picker in self._all
            if picker.parameter.lower() in usual and not picker.values
        ]

    def for_restriction(self, operation: str, *, tool_is_named: bool) -> list[Picker]:
        if usual := _holding(self._enums, operation):
            return usual
        if tool_is_named:
            return self._free + _holding(self._all, operation)
        if self._reads:  # A free `action` is a filter here, and leaving it out picks nothing.
            return [
                picker._replace(default=picker.default or OTHER_OPERATION) for picker in self._free
            ]
        return self._free

    def for_grant(self, operation: str, *, tool_is_named: bool) -> list[Picker]:
        """Prefer a true selector to a lesser parameter that happens to take the word."""
        if self._enums:
            return _holding(self._enums, operation)
        return self._free or (_holding(self._all, operation) if tool_is_named else [])


def _read(value: Any) -> Any:
    """Parse text that is the JSON of a list, an object or null, as Python's SDK does."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", "null")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _spelling(operation: Any) -> str:
    """Write an operation as text. In JSON, 1.0 is the same number as 1."""
    whole = isinstance(operation, float) and operation.is_integer()
    return str(int(operation) if whole else operation).strip()


def _holding(pickers: list[Picker], operation: str) -> list[Picker]:
    return [
        picker
        for picker in pickers
        if any(name_matches(operation, _spelling(v)) for v in picker.values)
    ]
