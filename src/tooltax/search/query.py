"""Rewrites a query in the words that tools use, and splits it into its steps."""

import re

from tooltax._util.text import name_words
from tooltax.search.lexicon import ABBREVIATIONS, ACTIONS, CREATE_IDIOM, VALUE_KINDS
from tooltax.search.words import terms

_CREATE_IDIOM = re.compile(CREATE_IDIOM, re.I)
_ABBREVIATION = re.compile(
    rf"(?<![\w./-])({'|'.join(ABBREVIATIONS)})(s?)\b(?![./-]\w)", re.I | re.A
)
_CAMEL_CASE = re.compile(r"(?<![\w./-])[a-z]{2,}(?:[A-Z][a-z]+)+\b")
_VALUE = re.compile(
    r"(?<![^\s\"'`(])(?:"
    + "|".join(f"(?P<{kind}>{form})" for kind, form in VALUE_KINDS.items())
    + r")(?![\w@]|\.\w)"
)

_BREAK = re.compile(r"([.;!?,]\s+|\band\s+|\bthen\s+|[\n。；，]|然后)", re.IGNORECASE)
_SURE_BREAKS = frozenset({"then", ";", "；", "然后"})
_ACTIONS = frozenset(terms(ACTIONS))
_FILLERS = frozenset(terms("also after first next finally"))
_MAX_STEPS = 5


def in_plain_words(query: str) -> str:
    """Spell out what the encoder misreads: `getIssue`, "PR", "file a bug", a bare address."""
    query = _CAMEL_CASE.sub(lambda match: " ".join(name_words(match[0])), query)
    query = _ABBREVIATION.sub(lambda match: ABBREVIATIONS[match[1].lower()] + match[2], query)
    query = _CREATE_IDIOM.sub("create", query)
    return _VALUE.sub(lambda match: f"{match.lastgroup} {match[0]}", query)


def steps_of(query: str) -> list[str]:
    """Split a request into its steps. One such as "find and replace" has none."""
    first, *rest = _BREAK.split(query)
    steps = [first]
    words_so_far = len(terms(first))
    for gap, clause in zip(rest[::2], rest[1::2], strict=True):
        words = [word for word in terms(clause) if word not in _FILLERS]
        opens = words and (gap.strip().lower() in _SURE_BREAKS or words[0] in _ACTIONS)
        if opens and words_so_far > 1:
            steps.append(clause)
            words_so_far = len(words)
        else:
            steps[-1] += gap + clause
            words_so_far += len(words)
    return steps[:_MAX_STEPS] if len(steps) > 1 else []
