"""What each of a server's tools acts on: `issues` for `add_issue_comment` and `list_issues`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tooltax._util.text import name_words
from tooltax.analysis import is_plain_verb
from tooltax.catalog import Tool
from tooltax.schema import required_parameters
from tooltax.search import terms

# A word in more of the names, such as a prefix, tells no tools apart. So for parameters.
_MOST_NAMES, _MOST_PARAMETERS = 0.8, 0.25
_PHRASE_SHARE = 0.7
_WORD = re.compile("[a-z]{2,20}")

_Nouns = dict[str, str]
"""Spellings by stem, in the order of the name."""


def subjects(tools: Sequence[Tool]) -> dict[str, str]:
    """By key: of the nouns in a tool's name and required parameters, the one most used in names.

    Empty for a tool that has none.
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
        head = max((one for one in stems if one not in ends), key=uses.__getitem__, default="")
        if head in endings:
            return f"{singular[head]}_{plural[endings[head]]}"
        return plural.get(head, "")

    return {key: subject(key) for key in named}


def _nouns(name: str) -> _Nouns:
    words = (word for word in name_words(name) if _WORD.fullmatch(word))
    return {" ".join(terms(w)): w for w in words if terms(w) and not is_plain_verb(w)}


def _phrase_endings(names: Sequence[_Nouns], uses: Mapping[str, int]) -> dict[str, str]:
    """`request` for `pull`: the word that nearly always follows, and seldom stands without it."""
    pairs = Counter(pair for nouns in names for pair in pairwise(nouns))
    return {
        first: second
        for (first, second), count in pairs.items()
        if count > 1 and count >= _PHRASE_SHARE * max(uses[first], uses[second])
    }
