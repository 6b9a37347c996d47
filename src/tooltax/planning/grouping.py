"""Groups one server's tools by what they act on, and by shared parameters and words.

No model takes part, so the groups are the same on every machine.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import hypot, log

from tooltax._util.text import first_sentence, name_words
from tooltax.analysis import is_plain_verb
from tooltax.catalog import Tool
from tooltax.schema import parameters, required_parameters
from tooltax.search import terms

_MOST_SUBJECTS = 3
_LARGEST_SHARE = 0.7
_RELATED = 0.15

_Vector = Mapping[str, float]

# A word in more of the names, such as a prefix, tells no tools apart. So for parameters.
_MOST_NAMES, _MOST_PARAMETERS = 0.8, 0.25
_PHRASE_SHARE = 0.7
_WORD = re.compile("[a-z]{2,20}")

_Nouns = dict[str, str]
"""Spellings by stem, in the order of the name."""


@dataclass(frozen=True)
class Group:
    by_subject: dict[str, list[Tool]]
    """The largest first."""
    whole: bool = False
    """Nothing has been split off."""

    @property
    def tools(self) -> list[Tool]:
        tools = (tool for own in self.by_subject.values() for tool in own)
        return sorted(tools, key=lambda tool: tool.name)

    @property
    def topic(self) -> str:
        """Name all its subjects, as in `issues_labels`, or else say `other`."""
        named = len(self.by_subject) <= _MOST_SUBJECTS and all(self.by_subject)
        return "_".join(self.by_subject) if named else "other"


def divide(kinds: Iterable[Sequence[Tool]], count: int) -> list[Group]:
    """Split a few related subjects off the most mixed group, until there are `count` groups.

    Tools of different `kinds` are never joined.
    """
    kinds = [kind for kind in kinds if kind]
    tools = [tool for kind in kinds for tool in kind]
    subject_of, vectors = subjects(tools), _vectors(tools)
    groups = [Group(_gathered(kind, subject_of), whole=True) for kind in kinds]
    while len(groups) < min(count, len(tools)):
        mixed = max(groups, key=_mixedness)
        at = groups.index(mixed)
        groups[at : at + 1] = _split(mixed, vectors)
    return groups


def _gathered(tools: Sequence[Tool], subject_of: Mapping[str, str]) -> dict[str, list[Tool]]:
    found: dict[str, list[Tool]] = {}
    for tool in tools:
        found.setdefault(subject_of[tool.key], []).append(tool)
    return dict(sorted(found.items(), key=lambda pair: (not pair[0], -len(pair[1]), pair[0])))


def _mixedness(group: Group) -> tuple[int, int]:
    sizes = [len(tools) for tools in group.by_subject.values()]
    return sum(sizes) - max(sizes), sum(sizes)


def _split(group: Group, vectors: Mapping[str, _Vector]) -> list[Group]:
    tools, found = group.tools, group.by_subject
    if len(found) == 1:
        found = _gathered(tools, subjects(tools))
    if len(found) == 1:
        halves = tools[: len(tools) // 2], tools[len(tools) // 2 :]
        return [Group({_span(half): half}) for half in halves]
    taken = _related(found, vectors)
    rest = {subject: own for subject, own in found.items() if subject not in taken}
    return [Group({subject: found[subject] for subject in taken}), Group(rest)]


def _span(tools: Sequence[Tool]) -> str:
    """Name tools that only a number or the like tells apart, as in `000_to_011`."""
    ends = (re.findall("[a-z0-9]{1,12}", tool.name.lower())[-1:] for tool in (tools[0], tools[-1]))
    return "_to_".join(word for end in ends for word in end)


def _related(found: Mapping[str, list[Tool]], vectors: Mapping[str, _Vector]) -> list[str]:
    """Return the largest subject and those most like it. Larger ones count for more."""
    centres = {name: _centroid(vectors[tool.key] for tool in own) for name, own in found.items()}
    first, *others = found
    likeness = {name: _cosine(centres[first], centres[name]) for name in others if name}
    room = _LARGEST_SHARE * sum(map(len, found.values())) - len(found[first])
    taken = [first]
    for name in sorted(likeness, key=lambda name: -likeness[name] * len(found[name]) ** 0.5):
        near = likeness[name] > (_RELATED if len(found[first]) > 1 else 0)
        if near and len(taken) < _MOST_SUBJECTS and len(found[name]) <= room:
            taken.append(name)
            room -= len(found[name])
    return taken


def _vectors(tools: Sequence[Tool]) -> dict[str, _Vector]:
    """Describe each tool by its parameters, name and first sentence. Rare terms weigh more."""
    bags = {
        tool.key: {
            *terms(f"{tool.name} {first_sentence(tool.description)}"),
            *(f"({name})" for name in parameters(tool.input_schema)),
        }
        for tool in tools
    }
    holders = Counter(term for bag in bags.values() for term in bag)
    return {
        key: _centroid([{term: log(len(bags) / holders[term]) for term in sorted(bag)}])
        for key, bag in bags.items()
    }


def _centroid(vectors: Iterable[_Vector]) -> _Vector:
    """Return the vectors' sum, scaled to a length of one."""
    total: dict[str, float] = {}
    for vector in vectors:
        for term, weight in vector.items():
            total[term] = total.get(term, 0) + weight
    length = hypot(*total.values()) or 1
    return {term: weight / length for term, weight in total.items()}


def _cosine(vector: _Vector, other: _Vector) -> float:
    return round(sum(weight * vector.get(term, 0) for term, weight in other.items()), 6)


def subjects(tools: Sequence[Tool]) -> dict[str, str]:
    """Return what each tool acts on, by key: `issues` for `add_issue_comment`.

    Of the nouns in its name and required parameters, that is the one most used in all names. It is
    empty for a tool that has none.
    """
    named = {tool.key: _nouns(tool.name) for tool in tools}
    needed = {tool.key: _nouns("_".join(required_parameters(tool.input_schema))) for tool in tools}
    uses = Counter(stem for nouns in named.values() for stem in nouns)
    needs = Counter(stem for nouns in needed.values() for stem in nouns)
    endings = _phrase_endings(list(named.values()), uses)
    written = sorted({pair for nouns in named.values() for pair in nouns.items()})
    # In order, a singular comes before its plural.
    singular, plural = dict(reversed(written)), dict(written)
    telling = {stem for stem, count in uses.items() if count <= _MOST_NAMES * len(tools)}

    def subject(key: str) -> str:
        rare = (stem for stem in needed[key] if needs[stem] <= _MOST_PARAMETERS * len(tools))
        stems = [stem for stem in (*named[key], *rare) if stem in telling]
        ends = {endings.get(stem) for stem in stems}
        head = max((stem for stem in stems if stem not in ends), key=uses.__getitem__, default="")
        if head in endings:
            return f"{singular[head]}_{plural[endings[head]]}"
        return plural.get(head, "")

    return {key: subject(key) for key in named}


def _nouns(name: str) -> _Nouns:
    words = (word for word in name_words(name) if _WORD.fullmatch(word))
    return {
        " ".join(terms(word)): word for word in words if terms(word) and not is_plain_verb(word)
    }


def _phrase_endings(names: Sequence[_Nouns], uses: Mapping[str, int]) -> dict[str, str]:
    """Map a word to one that nearly always follows it, as `request` follows `pull`."""
    pairs = Counter(pair for nouns in names for pair in pairwise(nouns))
    return {
        first: second
        for (first, second), count in pairs.items()
        if count > 1 and count >= _PHRASE_SHARE * max(uses[first], uses[second])
    }
