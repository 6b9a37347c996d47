"""Finds what a new version no longer tells the model, though every call still works."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tooltax._util.text import first_few, name_words, one_line
from tooltax.catalog import Server, Tool
from tooltax.diff.alignment import Slot, aligned
from tooltax.diff.changes import place_name
from tooltax.schema import Normalizer, TooIntricate, walk

_NAMES_SHOWN = 4
_FEWEST_LOST_WORDS = 5
_GUIDING_KEYWORDS = ("format", "pattern", "examples")


class Loss(NamedTuple):
    """`tool` is the tool's old name, and empty for a server's instructions."""

    server: str
    tool: str
    message: str


class Prose:
    """The texts of the new side. What has only moved to one of them is not lost."""

    def __init__(self, *texts: str) -> None:
        words = name_words(" ".join(texts))
        self._words, self._running = set(words), f" {' '.join(words)} "

    def has_phrase(self, words: list[str]) -> bool:
        return f" {' '.join(words)} " in self._running

    def lacks(self, words: set[str]) -> set[str]:
        return words - self._words


def instruction_losses(old: Server, new: Server) -> Iterator[Loss]:
    if old.instructions != new.instructions and new.tools:
        elsewhere = [Prose(*(tool.description for tool in new.tools))]
        if how := _text_loss(old.instructions, new.instructions, elsewhere):
            yield Loss(new.name, "", f"lost {how} instructions")


def tool_losses(old: Tool, new: Tool, instructions: Prose) -> Iterator[Loss]:
    """Say what the tool has lost, with one message for each kind of information."""
    nested = [str(node.get("description", "")) for _, node in walk(new.input_schema)]
    if how := _text_loss(old.description, new.description, [instructions, Prose(*nested)]):
        yield Loss(new.server, old.name, f"lost {how} description")
    elsewhere = [instructions, Prose(new.description)]
    places: dict[str, list[str]] = {}
    with suppress(TooIntricate, RecursionError):  # The change then counts as breaking.
        for place, was, now in aligned(Normalizer(old.input_schema), Normalizer(new.input_schema)):
            for what in _parameter_losses(was, now, elsewhere) if place else ():
                places.setdefault(what, []).append(f"`{one_line(place_name(place), 60)}`")
    for what, names in places.items():
        yield Loss(new.server, old.name, f"lost {what} of {first_few(names, _NAMES_SHOWN)}")


def _parameter_losses(was: Slot, now: Slot, elsewhere: list[Prose]) -> Iterator[str]:
    if how := _text_loss(was.description, now.description, elsewhere):
        yield "the description" if how == "its" else "most of the description"
    if was.values and not now.values:
        told = Prose(now.description)
        if not all(told.has_phrase(name_words(str(value))) for value in was.values.values()):
            yield "the list of values"
    if was.keywords.get("default") is not None and "default" not in now.keywords:
        yield "the default"
    guides = [keyword for keyword in _GUIDING_KEYWORDS if keyword in was.keywords]
    if guides and not now.values and now.keywords.keys().isdisjoint(_GUIDING_KEYWORDS):
        yield f"the {guides[0]}"


def _text_loss(old: str, new: str, elsewhere: list[Prose]) -> str | None:
    """Return "its" if a text is gone, "most of its" if it has shrunk by over half, or None."""
    before, after = name_words(old), name_words(new)
    if not before or 2 * len(after) >= len(before):
        return None
    if not after:
        return None if any(prose.has_phrase(before) for prose in elsewhere) else "its"
    lost = set(before).difference(after)
    for prose in elsewhere:
        lost = prose.lacks(lost)
    is_most = len(lost) >= _FEWEST_LOST_WORDS and 2 * len(lost) > len(set(before))
    return "most of its" if is_most else None
