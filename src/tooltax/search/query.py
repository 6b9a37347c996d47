"""A query in the words that tools use of themselves."""

import re

from tooltax._util.text import name_words
from tooltax.search.lexicon import ABBREVIATIONS, CREATE_IDIOM, VALUE_KINDS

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


def in_plain_words(query: str) -> str:
    """Without what the encoder misreads: `getIssue`, "PR", "file a bug", a bare address."""
    query = _CAMEL_CASE.sub(lambda match: " ".join(name_words(match[0])), query)
    query = _ABBREVIATION.sub(lambda match: ABBREVIATIONS[match[1].lower()] + match[2], query)
    query = _CREATE_IDIOM.sub("create", query)
    return _VALUE.sub(lambda match: f"{match.lastgroup} {match[0]}", query)
