"""Finds tools that read so alike that a search cannot tell them apart."""

from collections.abc import Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from tooltax._util.text import name_words
from tooltax.analysis.verbs import effect_of, main_verb
from tooltax.catalog import Catalog, Tool
from tooltax.schema import properties
from tooltax.search import PAIRING_WINDOW, EncoderUnavailable, SimilarPair, ToolSpace, locate

_SYNONYMS = {
    **dict.fromkeys(("fetch", "retrieve", "read"), "get"),
    **dict.fromkeys(("find", "query", "lookup"), "search"),
    **dict.fromkeys(("edit", "modify"), "update"),
    "add": "create",
    "remove": "delete",
}
_MOST_ENCODED = 250
_STEM_LETTERS = 5
_READ_AT_MOST = 1_000


class _Cosines(NamedTuple):
    """The cosines from which a pair is encoded, and from which it counts as alike."""

    worth_encoding: float
    by_meaning: float
    by_keywords: float


_ANY_PAIR = _Cosines(0.85, 0.95, 0.95)
# The same parameters, and no word in either name that sets its tool apart.
_INTERCHANGEABLE = _Cosines(0.3, 0.85, 0.75)


class _Traits(NamedTuple):
    verb: str | None
    """`read`, or the verb of a tool that changes something."""
    parameters: frozenset[str]
    stems: frozenset[str]
    subject: frozenset[str]
    """The words of the name that the description bears out."""


class SimilarTools(NamedTuple):
    pairs: list[tuple[Tool, Tool]]
    notes: list[str]
    """Sentences on where the comparison was less than complete."""
    provisional: bool = False
    """Whether keywords stood in for an encoder that was wanted."""


def fingerprint(tool: Tool) -> str:
    """Return a key that is the same for `get_user(id)` and `fetchUser(id)`."""
    words = _plain_words(tool.name)
    return repr((words, sorted(properties(tool.input_schema)))) if words else ""


def find_similar(catalog: Catalog, together: Sequence[Set[str]], *, semantic: bool) -> SimilarTools:
    """Find the look-alike pairs among servers that are loaded `together`.

    Keywords pick the few pairs worth encoding, so no encoder is downloaded if there are none.
    """
    if len(catalog) < 2:
        return SimilarTools([], [])
    notes = []
    if len(catalog) > PAIRING_WINDOW:
        notes.append(f"Each tool is compared only with the next {PAIRING_WINDOW:,} by key.")
    pairs = ToolSpace(catalog, semantic=False).similar_pairs(_INTERCHANGEABLE.worth_encoding)
    suspects = list(_suspects(pairs, together))
    shortlist = dict.fromkeys(tool for pair, _ in suspects[:_MOST_ENCODED] for tool in pair[:2])
    space = ToolSpace(Catalog.of(shortlist)) if shortlist and semantic else None
    vectors, provisional = {}, False
    if space and space.semantic:
        vectors = dict(zip(space.tools, space.vectors, strict=True))
        if len(suspects) > _MOST_ENCODED:
            notes.append(f"Past the {_MOST_ENCODED} likeliest pairs, matching by keywords only.")
    elif shortlist or (semantic and not _has_encoder()):
        provisional = semantic
        notes.append((space and space.notice) or "Matching by keywords only.")
    close = [
        (first, second)
        for (first, second, by_keywords), least in suspects
        if (
            vectors[first] @ vectors[second] >= least.by_meaning
            if first in vectors and second in vectors
            else by_keywords >= least.by_keywords
        )
    ]
    return SimilarTools(close, notes, provisional)


def _has_encoder() -> bool:
    try:
        return bool(locate(None, download=False))
    except EncoderUnavailable:
        return False


def _suspects(
    pairs: list[SimilarPair], together: Sequence[Set[str]]
) -> Iterator[tuple[SimilarPair, _Cosines]]:
    """Keep the pairs that could be confused, apart from those with the very same name."""
    traits = cache(_traits)
    for pair in pairs:
        first, second, similarity = pair
        if first.name == second.name or not any(
            first.server in names and second.server in names for names in together
        ):
            continue
        left, right = traits(first), traits(second)
        if left.verb and right.verb and left.verb != right.verb:
            continue
        interchangeable = (
            left.parameters == right.parameters
            and left.subject <= right.stems
            and right.subject <= left.stems
        )
        least = _INTERCHANGEABLE if interchangeable else _ANY_PAIR
        if similarity >= least.worth_encoding:
            yield pair, least


def _traits(tool: Tool) -> _Traits:
    words = _plain_words(tool.name)
    verb = main_verb(words)
    reads = verb and effect_of(verb) == "read"
    named = _stems([word for word in words if not (reads and word == verb)])
    described = _stems(_plain_words(tool.description[:_READ_AT_MOST]))
    return _Traits(
        verb="read" if reads else verb,
        parameters=frozenset(properties(tool.input_schema)),
        stems=named | described,
        subject=named & described if described else named,
    )


def _plain_words(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in name_words(text)]


def _stems(words: list[str]) -> frozenset[str]:
    return frozenset(word.lstrip("0").removesuffix("s")[:_STEM_LETTERS] for word in words)
