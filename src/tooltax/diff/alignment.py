"""Walks two versions of a schema side by side, through references and unions."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tooltax._util.text import compact_json
from tooltax.diff.changes import ITEMS, Place
from tooltax.schema import TYPES, Form, Json, Normalizer, Parts, identity, unchanged

_VALUE_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}


@dataclass(frozen=True)
class Slot:
    """One place in a schema, with all of its alternatives taken together."""

    document: Normalizer
    alternatives: tuple[Parts, ...]

    @cached_property
    def forms(self) -> list[Form]:
        return [form for parts in self.alternatives for form in self.document.forms(parts)]

    @cached_property
    def children(self) -> dict[str, "Slot"]:
        found: dict[str, dict[tuple[int, ...], Parts]] = {}
        for form in self.forms:
            own = {name: form.field(name) for name in form.fields}
            if items := form.item(form.tuple_length):
                own[ITEMS] = items
            for name, parts in own.items():
                found.setdefault(name, {})[identity(parts)] = parts
        return {name: Slot(self.document, tuple(found[name].values())) for name in found}

    @cached_property
    def keywords(self) -> Json:
        parts = [part for form in self.forms for part in form.parts]
        return {keyword: value for part in reversed(parts) for keyword, value in part.items()}

    @property
    def description(self) -> str:
        texts = [text for form in self.forms for text in form.all("description")]
        return " ".join({text: None for text in texts if isinstance(text, str)})

    @property
    def types(self) -> list[str]:
        found = {kind for form in self.forms for kind in _types_of(form)}
        return [kind for kind in TYPES if kind in found]

    @property
    def values(self) -> dict[str, Any]:
        return {compact_json(value): value for form in self.forms for value in form.values or ()}

    def requires(self, name: str) -> bool:
        return all(name in form.required for form in self.forms if "object" in form.types)


def aligned(old: Normalizer, new: Normalizer) -> Iterator[tuple[Place, Slot, Slot]]:
    """Walk the places that both have. A shared definition comes once, by its shortest path."""
    pending: deque[tuple[Place, Slot, Slot]] = deque()
    pending.append(((), Slot(old, ((old.root,),)), Slot(new, ((new.root,),))))
    seen = set()
    while pending:
        place, was, now = pending.popleft()
        pair = tuple(frozenset(map(identity, slot.alternatives)) for slot in (was, now))
        if pair not in seen and not unchanged(was.alternatives, now.alternatives):
            seen.add(pair)
            old.spend(len(was.forms) + len(now.forms))
            yield place, was, now
            for name, child in was.children.items():
                if name in now.children:
                    pending.append(((*place, name), child, now.children[name]))
                elif name == ITEMS and "array" in now.types:
                    pending.append(((*place, name), child, Slot(new, ((),))))


def _types_of(form: Form) -> list[str]:
    if form.values is None:
        return form.types
    kinds = ["null" if v is None else _VALUE_TYPES.get(type(v), "object") for v in form.values]
    return [kind for kind in kinds if kind in form.types]
