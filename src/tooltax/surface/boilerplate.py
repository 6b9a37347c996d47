"""Telling what a description says of its own tool from what many tools of a server repeat."""

import re
from collections import Counter
from collections.abc import Iterable

_CLAUSE_END = re.compile(r"(?<=[.!?:\]|])\s+|(?<=[。！？])|(?<= [-–—]) |\n")
_MANY_TOOLS = 4
_SHORTEST = 20
_CHARACTERS_READ = 4_000


class Boilerplate:
    """The sentences that many of these descriptions share."""

    def __init__(self, descriptions: Iterable[str]) -> None:
        counts = Counter(clause for text in descriptions for clause in set(_clauses(text)))
        self._shared = {clause for clause, count in counts.items() if count >= _MANY_TOOLS}

    def purpose(self, description: str) -> str:
        """Return the description from its first own sentence on, or all of it if it has none."""
        clauses = _clauses(description)
        own = next((clause for clause in clauses if clause not in self._shared), None)
        if own is None or (start := description.index(own)) < _SHORTEST:
            return description
        return description[start:]


def _clauses(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _CLAUSE_END.split(text[:_CHARACTERS_READ]))))
