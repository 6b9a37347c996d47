"""Finds tools that read so alike that neither a model nor a search can tell them apart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltax._util.text import first_sentence, name_words
from tooltax.analysis.verbs import effect_of, main_verb
from tooltax.catalog import Tool
from tooltax.schema import properties

_SYNONYMS = {
    **dict.fromkeys(("fetch", "retrieve", "read", "obtain", "return", "load", "give"), "get"),
    **dict.fromkeys(("find", "query", "lookup", "look"), "search"),
    **dict.fromkeys(("edit", "modify", "change"), "update"),
    **dict.fromkeys(("add", "make"), "create"),
    "remove": "delete",
}
_FILLER = frozenset(
    name_words(
        "a an the this that of in on to for from by with and or at as is are it its their up "
        "given specific specified single new existing tool info information detail details "
        "detailed data about using use"
    )
)
_OPPOSING_PREFIXES = ("un", "de", "dis", "non", "in")
_NOT_LATIN = re.compile(r"[\u0370-\u1dff\u2e80-\ud7ff]")
_STEM_LETTERS = 5
_READ_AT_MOST = 1_000
_LEAST_OVERLAP = 0.6
# A tool is compared with this many of its kind, and paired with one, so that time is linear.
_WINDOW = 200


class _Traits(NamedTuple):
    tool: Tool
    verb: str | None
    """`get` for reading one thing, `list` for many, or the verb of a tool that writes."""
    name: frozenset[str]
    """The words of the name."""
    opening: frozenset[str]
    """The stems of the description's first sentence."""
    stems: frozenset[str]
    """The stems of the name and of the whole description."""
    subject: frozenset[str]
    """The stems of the name that the description bears out."""


def fingerprint(tool: Tool) -> str:
    """Return a key that is the same for `get_user(id)` and `fetchUser(id)`."""
    words = _plain_words(tool.name)
    return repr((words, sorted(properties(tool.input_schema)))) if words else ""


def find_similar(tools: Sequence[Tool]) -> Iterator[tuple[Tool, Tool]]:
    """Pair tools that take the same arguments, and whose names and openings say the same.

    It goes by words alone, so it finds the same on every machine, and needs no model.
    """
    kinds: dict[tuple[str, ...], list[Tool]] = defaultdict(list)
    for tool in tools:
        # `id` and `customer_id` take the same argument.
        endings = ("".join(name_words(name)[-1:]) for name in properties(tool.input_schema))
        kinds[tuple(sorted(endings))].append(tool)
    for kind in kinds.values():
        if len(kind) > 1:
            rows = sorted(map(_traits, kind), key=lambda row: (sorted(row.subject), row.tool.key))
            for at, first in enumerate(rows):
                later = rows[at + 1 : at + 1 + _WINDOW]
                if second := next((row for row in later if _alike(first, row)), None):
                    yield first.tool, second.tool


def _alike(left: _Traits, right: _Traits) -> bool:
    if not (left.subject <= right.stems and right.subject <= left.stems):
        return False
    if left.tool.name == right.tool.name or (left.verb and right.verb and left.verb != right.verb):
        return False
    if _opposes(left, right) or _opposes(right, left):
        return False
    shared, both = len(left.opening & right.opening), len(left.opening) + len(right.opening)
    return shared > 0 and 2 * shared >= _LEAST_OVERLAP * both


def _opposes(first: _Traits, second: _Traits) -> bool:
    """Tell whether the second undoes the first, as `unfavorite_dag` does `favorite_dag`."""
    return any(prefix + word in second.name for word in first.name for prefix in _OPPOSING_PREFIXES)


def _traits(tool: Tool) -> _Traits:
    words, text = _plain_words(tool.name), tool.description[:_READ_AT_MOST]
    verb = main_verb(words)
    if verb and effect_of(verb) == "read":
        nouns = [word for word in words if word not in _FILLER]
        verb = "list" if verb == "list" or "".join(nouns).endswith("s") else "get"
    named, described = _stems(words), _stems(_plain_words(text))
    # A description in another script cannot bear out an English name.
    latin = _NOT_LATIN.search(first_sentence(text)) is None
    return _Traits(
        tool,
        verb=verb,
        name=frozenset(words),
        opening=_stems(_plain_words(first_sentence(text))),
        stems=named | described,
        subject=named & described if described and latin else named,
    )


def _plain_words(text: str) -> list[str]:
    return [_SYNONYMS.get(word.removesuffix("s"), word) for word in name_words(text)]


def _stems(words: list[str]) -> frozenset[str]:
    """Stem the words that name something. Any verb of reading is as good as another."""
    return frozenset(
        word.lstrip("0").removesuffix("s")[:_STEM_LETTERS]
        for word in words
        if word not in _FILLER and effect_of(word.removesuffix("s")) != "read"
    )
