"""A schema as the alternative forms that a value may take, whichever way it was spelled."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeGuard

from tooltax._util.text import compact_json
from tooltax.schema.refs import follow
from tooltax.schema.traversal import SAFE_INTEGER, Json, list_at, properties, required

TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
UNFOLDED = frozenset({"$ref", "allOf", "anyOf", "oneOf"})

_MAX_STEPS = 200_000  # This limits unions. A `$ref` costs nothing, as its target unfolds only once.

Parts = tuple[Any, ...]
"""Schemas that all apply to one value."""


class TooIntricate(Exception):
    """Comparing this schema would take time out of proportion to its size."""


class Bound(NamedTuple):
    """Upper bounds are negated, so that the greater of two is always the tighter."""

    value: float
    exclusive: bool = False


@dataclass(frozen=True)
class Form:
    """One alternative. Its parts all apply, and their unions and `$ref`s are already unfolded."""

    parts: tuple[Json, ...]

    def all(self, keyword: str) -> Parts:
        return tuple(part[keyword] for part in self.parts if keyword in part)

    @cached_property
    def types(self) -> list[str]:
        """The types that it admits. Whatever admits "number" also lists "integer"."""
        return [kind for kind in TYPES if all(_admits(part, kind) for part in self.parts)]

    @cached_property
    def values(self) -> list[Any] | None:
        """The candidates of an enum or const; None if there is neither."""
        if consts := self.all("const"):
            return [consts[0]]
        return next((values for values in self.all("enum") if isinstance(values, list)), None)

    @cached_property
    def fields(self) -> dict[str, None]:
        return {name: None for part in self.parts for name in properties(part)}

    @cached_property
    def required(self) -> dict[str, None]:
        return {name: None for part in self.parts for name in required(part)}

    @property
    def closed(self) -> bool:
        return any(schema is False for schema in self.field(None))

    def field(self, name: str | None) -> Parts:
        """Return what applies to a property; None stands for any undeclared one."""
        found = [
            properties(part)[name] if name in properties(part) else part.get("additionalProperties")
            for part in self.parts
        ]
        if name not in self.fields:
            found += self.all("unevaluatedProperties")
        return tuple(schema for schema in found if schema is not None)

    @property
    def tuple_length(self) -> int:
        return max((len(_positions(part)) for part in self.parts), default=0)

    def item(self, index: int) -> Parts:
        found = [
            _positions(part)[index]
            if index < len(_positions(part))
            else part.get("additionalItems" if isinstance(part.get("items"), list) else "items")
            for part in self.parts
        ]
        return tuple(schema for schema in found if schema is not None)

    def bound(self, keyword: str, *, whole: bool) -> Bound:
        """Return the tightest `maximum`, `minLength` or the like, over whole numbers or all."""
        sign = 1 if keyword.startswith("min") else -1
        exclusive = f"exclusive{keyword.title()}"
        bounds = [Bound(0 if sign == 1 and keyword != "minimum" else -math.inf)]
        for part in self.parts:
            # Draft 4 writes `exclusiveMinimum: true` beside `minimum`.
            stated = (part.get(keyword), part.get(exclusive) is True), (part.get(exclusive), True)
            bounds += [Bound(sign * value, strict) for value, strict in stated if is_limit(value)]
        tightest = max(bounds)
        if not whole or math.isinf(tightest.value):
            return tightest
        value, strict = tightest
        return Bound(math.floor(value) + 1 if strict else math.ceil(value))


class Normalizer:
    """Unfolds the parts of one tool's schema into their forms."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._forms: dict[int, list[Form]] = {}
        self._steps = 0

    def spend(self, steps: int) -> None:
        """Count work against the limit, which exists because nested unions multiply."""
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise TooIntricate

    def forms(self, parts: Parts) -> list[Form]:
        return self._combined(self._unfold(part) for part in parts)

    def _unfold(self, node: Any) -> list[Form]:
        if not isinstance(node, dict):
            return [] if node is False else [Form(())]
        if id(node) not in self._forms:
            self._forms[id(node)] = []  # A `$ref` that leads back here adds no alternative.
            self._forms[id(node)] = self._combined(self._choices(node))
        return self._forms[id(node)]

    def _choices(self, node: Json) -> Iterator[list[Form]]:
        yield [] if node.get("not") in ({}, True) else [Form((node,))]
        if "$ref" in node:
            yield self._unfold(follow(node["$ref"], self.root))
        yield from map(self._unfold, list_at(node, "allOf"))
        for keyword in ("anyOf", "oneOf"):
            if branches := list_at(node, keyword):
                yield [form for branch in branches for form in self._unfold(branch)]

    def _combined(self, choices: Iterable[list[Form]]) -> list[Form]:
        groups = list(choices)
        if len(groups) == 1:
            return groups[0]
        self.spend(math.prod(map(len, groups)) * len(groups))
        return [
            Form(tuple({id(part): part for form in picked for part in form.parts}.values()))
            for picked in product(*groups)
        ]


def identity(parts: Parts) -> tuple[int, ...]:
    return tuple(map(id, parts))


def unchanged(old: Parts, new: Parts) -> bool:
    """Return whether both have the same text and no `$ref`, which spares a full comparison."""
    return old == new and "$ref" not in (text := compact_json(old)) and text == compact_json(new)


def is_limit(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and abs(value) < SAFE_INTEGER


def _admits(part: Json, kind: str) -> bool:
    stated = part.get("type")
    kinds = [stated] if isinstance(stated, str) else stated
    return (
        not isinstance(kinds, list)
        or kind in kinds
        or (kind == "integer" and "number" in kinds)
        or (kind == "null" and part.get("nullable") is True)
    )


def _positions(part: Json) -> list[Any]:
    return list_at(part, "prefixItems") or list_at(part, "items")
