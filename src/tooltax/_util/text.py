"""Small jobs on text that came from users and servers."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

# Controls other than tab and newline, overrides of writing direction, and half surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s|$)|[。！？]|\n\s*(?:\n|[-*#])")
_encode_compactly = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def compact_json(value: Any) -> str:
    return _encode_compactly(value)


def printable(text: str) -> str:
    """Replace the characters that could drive a terminal."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """Return printable text on one line, cut with an ellipsis at `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def first_sentence(text: str) -> str:
    text = text.strip()
    end = _SENTENCE_END.search(text)
    if end:
        text = text[: end.start() if end[0].startswith("\n") else end.end()]
    return " ".join(text.split())


def name_words(name: str) -> list[str]:
    """Split an identifier in any convention into lower-case words: `getPRList`, `get_pr-list`."""
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(words: Sequence[str], shown: int) -> str:
    """List words as `a, b, c`, or as `a, b and 7 more`."""
    more = len(words) - shown
    return ", ".join(words[:shown]) + (f" and {more:,} more" if more > 0 else "")


def numbered(stem: str, joiner: str) -> Iterator[str]:
    """Yield `stem`, `stem-2`, `stem-3` and so on, for finding a name that is free."""
    yield stem
    for number in itertools.count(2):
        yield f"{stem}{joiner}{number}"


def shared_length(one: str, other: str) -> int:
    """Count the characters with which both texts start."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def unix_newlines(text: str) -> str:
    """End every line with a line feed, also those of Windows and of old Macs."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
