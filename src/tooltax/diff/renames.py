"""Which of the things that went are among those that came, under another name."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from tooltax._util.text import name_words

Key = TypeVar("Key", bound=Hashable)
Traits = tuple[frozenset[str], ...]
"""Sets of words that count equally, such as a name, a description and parameter names."""

_CANDIDATES = 8
# A word that more newcomers share suggests none of them, which keeps the search linear.
_MAX_SHARERS = 40


def words_of(text: str) -> frozenset[str]:
    return frozenset(name_words(text))


def find_renames(
    gone: Mapping[Key, Traits],
    come: Mapping[Key, Traits],
    threshold: float,
    *,
    others: Iterable[Traits] = (),
    plausible: Callable[[Key, Key], bool] = lambda old, new: True,
) -> dict[Key, Key]:
    """Pairs that are each other's one best match. Words common in `others` count for less."""
    if not (gone and come):
        return {}
    weights = _weights([*gone.values(), *come.values(), *others])
    holders: dict[Hashable, list[Key]] = defaultdict(list)
    for new, traits in come.items():
        for clue in _clues(traits):
            holders[clue].append(new)
    scores = {
        (old, new): score
        for old, traits in gone.items()
        for new in _candidates(traits, holders)
        if (score := _likeness(traits, come[new], weights)) >= threshold and plausible(old, new)
    }
    best_new = _sole_best((old, new, score) for (old, new), score in scores.items())
    best_old = _sole_best((new, old, score) for (old, new), score in scores.items())
    return {old: new for old, new in best_new.items() if best_old.get(new) == old}


def _clues(traits: Traits) -> list[Hashable]:
    """Each word, and each trait whole: generated tools differ only in how common words combine."""
    return [(index, clue) for index, words in enumerate(traits) for clue in (words, *sorted(words))]


def _candidates(traits: Traits, holders: Mapping[Hashable, list[Key]]) -> list[Key]:
    votes: dict[Key, float] = defaultdict(float)
    for clue in _clues(traits):
        if len(sharers := holders.get(clue, ())) <= _MAX_SHARERS:
            for key in sharers:
                votes[key] += 1 / len(sharers)
    return sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]


def _weights(everything: list[Traits]) -> list[dict[str, float]]:
    """For each trait, how telling each word is."""
    counts = [
        Counter(word for words in trait for word in words)
        for trait in zip(*everything, strict=True)
    ]
    # A word that only the two sides of one rename share is as rare as a word can be.
    return [
        {word: math.log(1 + len(everything) / max(count, 2)) for word, count in own.items()}
        for own in counts
    ]


def _likeness(old: Traits, new: Traits, weights: list[dict[str, float]]) -> float:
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
