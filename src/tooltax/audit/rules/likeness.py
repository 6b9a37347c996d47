"""Pairs of tools that the index puts close together. Keywords pick the few worth encoding."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tooltax._util.text import name_words
from tooltax.analysis import effect_of, main_verb
from tooltax.audit.rules.scope import Scope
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
    """The least of keywords at which a pair is encoded, and of each kind at which it is alike."""

    worth_encoding: float
    by_meaning: float
    by_keywords: float


_ANY_PAIR = _Cosines(0.85, 0.95, 0.95)
# The same parameters, and no word in either name that sets its tool apart.
_INTERCHANGEABLE = _Cosines(0.3, 0.85, 0.75)


class _Traits(NamedTuple):
    deed: str | None
    """`read`, or the verb of a tool that changes something."""
    parameters: frozenset[str]
    stems: frozenset[str]
    subject: frozenset[str]
    """The words of the name that the description bears out."""


def gist(tool: Tool) -> str:
    """The same for `get_user(id)` and `fetchUser(id)`, however they are described."""
    words = _plain_words(tool.name)
    return repr((words, sorted(properties(tool.input_schema)))) if words else ""


def close_pairs(scope: Scope) -> list[tuple[Tool, Tool]]:
    catalog = Catalog(scope.servers)
    if len(catalog) < 2:
        return []
    if len(catalog) > PAIRING_WINDOW:
        scope.survey.notes.append(
            f"lookalike-tools: Each tool is compared only with the next {PAIRING_WINDOW:,} by key."
        )
    pairs = ToolSpace(catalog, semantic=False).similar_pairs(_INTERCHANGEABLE.worth_encoding)
    suspects = list(_suspects(scope, pairs))
    shortlist = dict.fromkeys(tool for pair, _ in suspects[:_MOST_ENCODED] for tool in pair[:2])
    space = _encoded(scope, Catalog.of(shortlist))
    vectors = dict(zip(space.tools, space.vectors, strict=True)) if space else {}
    if space and len(suspects) > _MOST_ENCODED:
        scope.survey.notes.append(
            f"lookalike-tools: Past the {_MOST_ENCODED} likeliest pairs, matching by keywords only."
        )
    return [
        (first, second)
        for (first, second, by_keywords), least in suspects
        if (
            vectors[first] @ vectors[second] >= least.by_meaning
            if first in vectors and second in vectors
            else by_keywords >= least.by_keywords
        )
    ]


def _encoded(scope: Scope, shortlist: Catalog) -> ToolSpace | None:
    """None where keywords decide. No encoder is downloaded for an empty shortlist."""
    space = ToolSpace(shortlist) if shortlist.tools and scope.context.semantic else None
    if space and space.semantic:
        return space
    if shortlist.tools or (scope.context.semantic and not _has_encoder()):
        scope.survey.provisional = scope.context.semantic
        how = space and space.notice
        scope.survey.notes.append(f"lookalike-tools: {how or 'Matching by keywords only.'}")
    return None


def _has_encoder() -> bool:
    try:
        return bool(locate(None, download=False))
    except EncoderUnavailable:
        return False


def _suspects(scope: Scope, pairs: list[SimilarPair]) -> Iterator[tuple[SimilarPair, _Cosines]]:
    """Tools of one name are for name-clash and connected-twice."""
    together = [{server.name for server in setup.servers} for setup in scope.setups]
    traits = cache(_traits)
    for pair in pairs:
        first, second, similarity = pair
        if first.name == second.name or not any(
            first.server in names and second.server in names for names in together
        ):
            continue
        one, other = traits(first), traits(second)
        if one.deed and other.deed and one.deed != other.deed:
            continue
        interchangeable = (
            one.parameters == other.parameters
            and one.subject <= other.stems
            and other.subject <= one.stems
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
        deed="read" if reads else verb,
        parameters=frozenset(properties(tool.input_schema)),
        stems=named | described,
        subject=named & described if described else named,
    )


def _plain_words(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in name_words(text)]


def _stems(words: list[str]) -> frozenset[str]:
    return frozenset(word.lstrip("0").removesuffix("s")[:_STEM_LETTERS] for word in words)
