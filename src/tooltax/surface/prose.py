"""The prose of definitions: what a tool says of itself, and what many tools of a server repeat."""

import re
from collections import Counter
from collections.abc import Iterable

from tooltax._util.text import one_line
from tooltax.schema import Json, dict_at, walk
from tooltax.surface.slimming import slim

_CLAUSE_END = re.compile(r"(?<=[.!?:\]|])\s+|(?<=[。！？])|(?<= [-–—]) |\n")
_MANY_TOOLS = 4
_SHORTEST = 20
_CHARACTERS_READ = 4_000


def prose_of(definition: Json) -> list[str]:
    """Return the descriptions, and the titles that are more than a name, each on one line."""
    slimmed = slim({key: value for key, value in definition.items() if key != "outputSchema"})
    texts = [slimmed.get("description")]
    for _, node in walk(dict_at(slimmed, "inputSchema")):
        texts.append(node.get("description"))
        if " " in str(node.get("title", "")):
            texts.append(node["title"])
    lines = (one_line(text).rstrip(".") for text in texts if isinstance(text, str))
    return [line for line in lines if line]


def loses_prose(prose: list[str], shown: str) -> bool:
    """Return whether some of a definition's prose is missing from the text that stands for it."""
    shown = one_line(shown)
    return any(text not in shown for text in prose)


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
