"""Finds the tools that a query names, in any spelling."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tooltax._util.text import name_words
from tooltax.catalog import Tool

_NOT_LETTERS = re.compile(r"[\W_]+")
_IDENTIFIER = re.compile(r"[A-Za-z0-9_]+(?:(?:[-./]|::?)[A-Za-z0-9_]+)*")
_MARKED = re.compile(r"`([^`\s]+)`|\b(\w+)\(\)|\bthe (\w+) tool\b")
_PREFIX = re.compile(r"[^\s.:]{1,64}?(?:__|\.|:+)")
_LIST_SEPARATOR = re.compile(r"[,;|\n，、]")
_LIST_WORDS = frozenset({"and", "or"})
# The form in which Claude Code's own search takes names: `select:one,two`.
_SELECT = "select:"
_LONGEST_NAME = 200
_SHORTEST_GUESS = 5
_TWO_TYPOS_IN_WORDS = 12
_TWO_TYPOS_IN_IDENTIFIER = 8
_MAX_GUESSES = 8


class NameMatch(NamedTuple):
    row: int
    exact: bool
    distance: int = 0
    """Among the tools that one name may mean, the lowest is spelt most like it."""


Mention = list[NameMatch]
"""The tools that one name in the query may mean."""


class NameMatcher:
    def __init__(self, tools: Sequence[Tool], is_known: Callable[[str], bool]) -> None:
        """Index the names. `is_known` tells the catalog's own words from possible typos."""
        self._tools = tools
        self._is_known = is_known
        self._by_spelling: dict[str, list[int]] = defaultdict(list)
        for row, tool in enumerate(tools):
            for spelling in dict.fromkeys(map(_letters, _forms(tool))):
                self._by_spelling[spelling].append(row)
        self._spellings = list(self._by_spelling)

    def mentions(self, query: str) -> list[Mention]:
        """Return the tools that each name may mean, in the query's order."""
        if whole := self._spelt(query):
            return [whole]
        query = query.strip().removeprefix(_SELECT)
        found = self._listed(query) or list(filter(None, self._in_sentence(query)))
        if not found and not self._is_known(query) and (guess := self._guess(query)):
            return [guess]
        return found

    def _listed(self, query: str) -> list[Mention]:
        words = _LIST_SEPARATOR.sub(" ", query).split()
        # "search files" is a request, even beside tools named `search` and `files`.
        run_together = words == query.split() and _LIST_WORDS.isdisjoint(words)
        if run_together and len(words) > 1 and not any(map(_is_compound, words)):
            return []
        named = {word: self._named(word) for word in words if word not in _LIST_WORDS}
        strays = [word for word, mention in named.items() if not mention]
        if len(strays) > _MAX_GUESSES or not all("_" in word for word in strays):
            return []
        return list(filter(None, (mention or self._guess(word) for word, mention in named.items())))

    def _in_sentence(self, query: str) -> Iterator[Mention]:
        marked = {"".join(groups) for groups in _MARKED.findall(query)}
        guesses = 0
        for word in dict.fromkeys(_IDENTIFIER.findall(query)):
            if word in marked:
                yield self._named(word) or self._guess(word)
            elif "_" in word:
                guesses += 1
                yield self._named(word) or (self._guess(word) if guesses <= _MAX_GUESSES else [])
            elif _is_compound(word):
                # "YouTube" and "e-mail" are words, whatever tool is called `youtube` or `email`.
                yield [
                    match
                    for match in self._named(word)
                    if _is_compound(self._tools[match.row].name)
                ]

    def _named(self, word: str) -> Mention:
        return self._spelt(word) or self._behind_prefix(word)

    def _spelt(self, text: str) -> Mention:
        # "list issues" leads to `list_issues`, but as a request and not as its name.
        words = text.split()
        mention = []
        for row in self._by_spelling.get(_letters(text), ()):
            forms = _forms(self._tools[row])
            if text in forms:
                mention.append(NameMatch(row, True, forms.index(text)))
            elif _letters(text):
                exact = len(words) == 1 or _is_name(words[-1], self._tools[row])
                mention.append(NameMatch(row, exact, len(forms)))
        return mention

    def _behind_prefix(self, text: str) -> Mention:
        """Match a name behind a client's prefix, such as `functions.`, or a wrong server's."""
        prefix = _PREFIX.match(text)
        rest = text[prefix.end() :] if prefix and len(text) <= _LONGEST_NAME else ""
        if not _is_compound(rest):
            return []
        return [
            match._replace(exact=_letters(text).endswith(_letters(self._tools[match.row].key)))
            for match in self._named(rest)
        ]

    def _guess(self, text: str) -> Mention:
        letters = _letters(text)
        if not _SHORTEST_GUESS <= len(letters) <= _LONGEST_NAME:
            return []
        from rapidfuzz import distance, process

        # Two typos turn one plain word into another, but `creat_isue` can only be a name.
        identifier = _IDENTIFIER.fullmatch(text) and _is_compound(text)
        long_from = _TWO_TYPOS_IN_IDENTIFIER if identifier else _TWO_TYPOS_IN_WORDS
        typos = 2 if len(letters) >= long_from else 1
        close = process.extract(
            letters, self._spellings, scorer=distance.OSA.distance, score_cutoff=typos
        )
        return [
            NameMatch(row, False)
            for spelling, edits, _ in close
            if edits == close[0][1]
            for row in self._by_spelling[spelling]
        ]


def _forms(tool: Tool) -> tuple[str, ...]:
    return tool.key, f"mcp__{tool.key}", tool.name


def _letters(name: str) -> str:
    return _NOT_LETTERS.sub("", name).casefold()


def _is_name(word: str, tool: Tool) -> bool:
    return _is_compound(word) and _letters(word) == _letters(tool.name)


def _is_compound(name: str) -> bool:
    return len(name_words(name)) > 1
