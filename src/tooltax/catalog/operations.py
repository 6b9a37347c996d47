"""The operations behind a dispatch tool."""

from collections.abc import Collection
from typing import Any, NamedTuple

from tooltax.schema import Json, choices, declarations

SELECTOR_NAMES = frozenset(
    {"action", "operation", "op", "command", "cmd", "method", "verb", "mode"}
)


class Selector(NamedTuple):
    """A parameter whose value picks what the tool does."""

    parameter: str
    operations: tuple[Any, ...]


def selectors(schema: Json, extra_names: Collection[str] = ()) -> list[Selector]:
    """Return the schema's selectors, the one with the most operations first."""
    names = SELECTOR_NAMES.union(name.lower() for name in extra_names)
    offered: dict[str, dict[str, Any]] = {}
    for name, node in declarations(schema):
        for value in choices(node, schema) if name.lower() in names else ():
            offered.setdefault(name, {})[repr(value)] = value
    found = [Selector(name, tuple(values.values())) for name, values in offered.items()]
    return sorted(found, key=lambda selector: -len(selector.operations))
