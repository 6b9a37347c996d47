"""Decides which server, tool or parameter of the old side is which of the new."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tooltax._util.text import first_sentence, name_words
from tooltax.analysis import guess_effect
from tooltax.catalog import Catalog, Server, Tool, digest, selectors
from tooltax.diff.snapshots import stored_definition
from tooltax.schema import parameters, required

_RENAME_THRESHOLD = 0.6
Key = TypeVar("Key", bound=Hashable)
Traits = tuple[frozenset[str], ...]
"""Sets of words that count equally, such as a name, a description and parameter names."""

_CANDIDATES = 8
# A word that more newcomers share suggests none of them, which keeps the search linear.
_MAX_SHARERS = 40


@dataclass(frozen=True)
class Pair:
    """One tool, on either side or on both."""

    old: Tool | None
    new: Tool | None
    moved: bool = False

    @cached_property
    def alike(self) -> bool:
        old, new = self.old, self.new
        if not (old and new):
            return False
        if old.text == new.text:
            return True
        if old.canonical != new.canonical:
            return False
        # Python takes true for 1, which JSON does not; a digest tells 1.0 from 1, unlike JSON.
        return (
            old.digest == new.digest or len({digest(stored_definition(t)) for t in (old, new)}) == 1
        )


def paired_servers(old: Catalog, new: Catalog) -> list[tuple[Server, Server]]:
    if len(old.servers) == len(new.servers) == 1:
        return [(old.servers[0], new.servers[0])]
    before, after = ({server.name: server for server in side.servers} for side in (old, new))
    return [
        (before.get(name, Server(name)), after.get(name, Server(name))) for name in after | before
    ]


def paired_tools(old: Server, new: Server) -> list[Pair]:
    """Pair the old tools in their order, and then list the added ones."""
    positions = {name: at for at, name in enumerate(_numbered_names(new.tools))}
    matches = {
        at: positions[name]
        for at, name in enumerate(_numbered_names(old.tools))
        if name in positions
    }
    stayed = _longest_rising(list(matches.values()))
    moved = {at for at, match in matches.items() if match not in stayed}
    matches |= _renamed(old.tools, new.tools, matches)
    taken = set(matches.values())
    return [
        *(
            Pair(tool, new.tools[matches[at]] if at in matches else None, at in moved)
            for at, tool in enumerate(old.tools)
        ),
        *(Pair(None, tool) for at, tool in enumerate(new.tools) if at not in taken),
    ]


def _numbered_names(tools: Sequence[Tool]) -> Iterator[tuple[str, int]]:
    """Number the names, since a server may list one twice."""
    seen: Counter[str] = Counter()
    for tool in tools:
        seen[tool.name] += 1
        yield tool.name, seen[tool.name]


def _longest_rising(positions: list[int]) -> set[int]:
    """Find the most tools that kept their order. Only the rest are said to have moved."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for position in positions:
        length = bisect_left(ends, position)
        previous[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    kept = set()
    last = ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept


def _renamed(old: Sequence[Tool], new: Sequence[Tool], matches: dict[int, int]) -> dict[int, int]:
    taken = set(matches.values())
    gone = [at for at in range(len(old)) if at not in matches]
    added = [at for at in range(len(new)) if at not in taken]
    if not (gone and added):
        return {}
    return find_renames(
        {at: _traits(old[at]) for at in gone},
        {at: _traits(new[at]) for at in added},
        _RENAME_THRESHOLD,
        others=(_traits(new[at]) for at in taken),
        plausible=lambda before, after: (
            not (_are_siblings(old[before], new[after]) or _absorbs(new[after], old[before]))
        ),
    )


def _traits(tool: Tool) -> Traits:
    return words_of(tool.name), words_of(tool.description), frozenset(parameters(tool.input_schema))


def _absorbs(new: Tool, old: Tool) -> bool:
    """Tell whether the old tool is at most one of the new one's operations."""
    demanded = set(required(new.input_schema)) - parameters(old.input_schema).keys()
    return any(selector.parameter in demanded for selector in selectors(new.input_schema))


def _are_siblings(old: Tool, new: Tool) -> bool:
    """Tell whether two tools differ in what they do, or in what they act on."""
    if old.description and old.description == new.description:
        return False
    if len({guess_effect(old.name), guess_effect(new.name)} - {None}) > 1:
        return True
    # The summaries swap a word just as the names do: `get_user` and `get_team`.
    names = [_stems(tool.name) for tool in (old, new)]
    texts = [_stems(first_sentence(tool.description)) for tool in (old, new)]
    return all((names[a] - names[b]) & (texts[a] - texts[b]) for a, b in ((0, 1), (1, 0)))


def _stems(text: str) -> set[str]:
    return {word.lstrip("0").removesuffix("s") for word in words_of(text)}


def words_of(text: str) -> frozenset[str]:
    return frozenset(name_words(text))


def find_renames(
    gone: Mapping[Key, Traits],
    added: Mapping[Key, Traits],
    threshold: float,
    *,
    others: Iterable[Traits] = (),
    plausible: Callable[[Key, Key], bool] = lambda old, new: True,
) -> dict[Key, Key]:
    """Pair those that are each other's one best match. Words common in `others` count less."""
    if not (gone and added):
        return {}
    weights = _weights([*gone.values(), *added.values(), *others])
    holders: dict[Hashable, list[Key]] = defaultdict(list)
    for new, traits in added.items():
        for clue in _clues(traits):
            holders[clue].append(new)
    scores = {
        (old, new): score
        for old, traits in gone.items()
        for new in _candidates(traits, holders)
        if (score := _similarity(traits, added[new], weights)) >= threshold and plausible(old, new)
    }
    best_new = _sole_best((old, new, score) for (old, new), score in scores.items())
    best_old = _sole_best((new, old, score) for (old, new), score in scores.items())
    return {old: new for old, new in best_new.items() if best_old.get(new) == old}


def _clues(traits: Traits) -> list[Hashable]:
    """List each word and each whole trait, since generated tools only recombine common words."""
    return [(index, clue) for index, words in enumerate(traits) for clue in (words, *sorted(words))]


def _candidates(traits: Traits, holders: Mapping[Hashable, list[Key]]) -> list[Key]:
    votes: dict[Key, float] = defaultdict(float)
    for clue in _clues(traits):
        if len(sharers := holders.get(clue, ())) <= _MAX_SHARERS:
            for key in sharers:
                votes[key] += 1 / len(sharers)
    return sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]


def _weights(everything: list[Traits]) -> list[dict[str, float]]:
    """Weigh how telling each word is, trait by trait."""
    counts = [
        Counter(word for words in trait for word in words)
        for trait in zip(*everything, strict=True)
    ]
    # A word that only the two sides of one rename share is as rare as a word can be.
    return [
        {word: math.log(1 + len(everything) / max(count, 2)) for word, count in own.items()}
        for own in counts
    ]


def _similarity(old: Traits, new: Traits, weights: list[dict[str, float]]) -> float:
    cosines = []
    for before, after, weight in zip(old, new, weights, strict=True):
        if before or after:
            shared, left, right = (
                math.fsum(map(weight.__getitem__, words))
                for words in (before & after, before, after)
            )
            cosines.append(shared and shared / math.sqrt(left * right))
    return sum(cosines) / len(cosines) if cosines else 0


def _sole_best(scored: Iterable[tuple[Key, Key, float]]) -> dict[Key, Key]:
    ranked: dict[Key, list[tuple[float, Key]]] = defaultdict(list)
    for key, match, score in scored:
        ranked[key].append((score, match))
    best = {}
    for key, matches in ranked.items():
        top = max(score for score, _ in matches)
        if len(winners := [match for score, match in matches if score == top]) == 1:
            best[key] = winners[0]
    return best
