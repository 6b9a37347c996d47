"""What a constraint's check looks at, and what it reports."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tooltax.providers.api import Api
from tooltax.schema import (
    DEFINITION_KEYWORDS,
    Json,
    Path,
    follow,
    listed,
    ref_path,
    subschemas,
    walk,
)


class Subject:
    """One definition. All checks share its walk."""

    def __init__(self, definition: Json) -> None:
        self.name: str = definition["name"]
        self.schema: Json = definition.get("inputSchema") or {}

    @cached_property
    def nodes(self) -> list[tuple[Path, Json]]:
        return list(walk(self.schema))

    def in_use(self, skipping: tuple[str, ...] = ()) -> list[tuple[Path, Json]]:
        """The schemas that the root leads to, also through `$ref`, but not through `skipping`."""
        found: dict[int, tuple[Path, Json]] = {}
        pending: list[tuple[Path, Json]] = [((), self.schema)]
        for path, node in pending:
            if id(node) in found:
                continue
            found[id(node)] = path, node
            for step, child in subschemas(node):
                if step[0] not in DEFINITION_KEYWORDS and step[0] not in skipping:
                    pending.append((path + step, child))
            if isinstance(target := follow(node.get("$ref"), self.schema), dict):
                pending.append((ref_path(node["$ref"]) or (), target))
        return list(found.values())


class Fault(NamedTuple):
    path: Path = ()
    detail: str = ""
    only: frozenset[Api] | None = None
    """Set when fewer APIs refuse this than the constraint binds."""


Check = Callable[[Sequence[Subject]], Iterable[tuple[int | None, Fault]]]
"""Gives each fault with the position of its tool, or with None for the list as a whole."""


def each_tool(check: Callable[[Subject], Iterable[Fault]]) -> Check:
    def over_all(tools: Sequence[Subject]) -> Iterator[tuple[int, Fault]]:
        return ((index, fault) for index, tool in enumerate(tools) for fault in check(tool))

    return over_all


def has_type(node: Json, kind: str) -> bool:
    return node.get("type") == kind or kind in listed(node, "type")
