"""The changes that a diff is made of, and the phrases that describe them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from tooltax._util.text import compact_json, first_few, one_line

Kind = Literal["added", "removed", "renamed", "changed", "reordered"]
Place = tuple[str, ...]
"""The way to a parameter: property names, `ITEMS` and `OTHERS`."""

ITEMS = "[]"
OTHERS = "*"

_CONTEXT_WORDS = 4
_VALUES_NAMED = 6
# Aligning words takes quadratic time at worst; past this, a passage counts as replaced whole.
_MAX_WORD_PAIRS = 4_000_000


class Edit(NamedTuple):
    """A run of words in a text that changed."""

    kind: Literal["same", "removed", "added"]
    text: str

    def __str__(self) -> str:
        return {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}[self.kind].format(self.text)


@dataclass(frozen=True)
class Difference:
    text: str
    breaking: bool = False
    edits: tuple[Edit, ...] = ()

    def __str__(self) -> str:
        return f"{self.text}: {' '.join(map(str, self.edits))}" if self.edits else self.text


@dataclass(frozen=True)
class Change:
    """All that happened to one tool. `tool` is its old name, and empty for server instructions."""

    kind: Kind
    server: str
    tool: str
    differences: tuple[Difference, ...]
    old_tokens: int = 0
    new_tokens: int = 0
    new_name: str | None = None

    @property
    def breaking(self) -> bool:
        return any(difference.breaking for difference in self.differences)

    @property
    def growth(self) -> int:
        return self.new_tokens - self.old_tokens

    @property
    def detail(self) -> str:
        return "; ".join(map(str, self.differences))


def text_difference(label: str, old: str, new: str) -> Difference:
    """Compare two texts word by word, with a few unchanged words around each edit."""
    before, after = old.split(), new.split()
    if before == after:
        return Difference(f"{label} changed only in white space")
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    edits = [
        *_context(before[:start], keep_start=False),
        *_edits(before[start : len(before) - end], after[start : len(after) - end]),
        *_context(before[len(before) - end :], keep_end=False),
    ]
    return Difference(label, edits=tuple(edits))


def place_name(place: Place) -> str:
    return "".join(step if step == ITEMS else f".{step}" for step in place).removeprefix(".")


def show(value: Any) -> str:
    return one_line(compact_json(value), 60)


def show_all(values: Sequence[Any]) -> str:
    return first_few(list(map(show, values)), _VALUES_NAMED)


def type_names(kinds: Iterable[str]) -> str:
    names = list(kinds)
    return " or ".join(kind for kind in names if kind != "integer" or "number" not in names)


def _shared_start(before: list[str], after: list[str]) -> int:
    unequal = (at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(unequal, min(len(before), len(after)))


def _edits(before: list[str], after: list[str]) -> Iterable[Edit]:
    shared = []
    if len(before) * len(after) <= _MAX_WORD_PAIRS:
        blocks = SequenceMatcher(None, before, after).get_matching_blocks()
        # A lone shared word between two edits is chance, and would shred both texts.
        shared = [tuple(block) for block in blocks if block.size > 1]
    old_at = new_at = 0
    for old_start, new_start, size in [*shared, (len(before), len(after), 0)]:
        if old_at < old_start:
            yield Edit("removed", " ".join(before[old_at:old_start]))
        if new_at < new_start:
            yield Edit("added", " ".join(after[new_at:new_start]))
        old_at, new_at = old_start + size, new_start + size
        yield from _context(before[old_start:old_at])


def _context(words: list[str], *, keep_start: bool = True, keep_end: bool = True) -> list[Edit]:
    start = words[:_CONTEXT_WORDS] if keep_start else []
    end = words[-_CONTEXT_WORDS:] if keep_end else []
    kept = words if len(words) <= len(start) + len(end) + 1 else [*start, "…", *end]
    return [Edit("same", " ".join(kept))] if kept else []
