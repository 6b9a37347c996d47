"""Where a value stands in JSON text, for pointing at its line or editing it in place."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class Span(NamedTuple):
    """Locates a member of an object or an item of an array, by offsets into the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def root_start(text: str) -> int:
    return _skip(text, 0)


def children(text: str, start: int) -> Iterator[Span]:
    """Yield the members or items of the container at `start`. The text must be valid JSON."""
    is_object = text[start] == "{"
    position = _skip(text, start + 1)
    index = 0
    while text[position] not in "]}":
        key: str | int = index
        value_start = position
        if is_object:
            key, after_key = _decode(text, position)
            value_start = _skip(text, after_key)
        _, end = _decode(text, value_start)
        yield Span(key, position, value_start, end)
        position = _skip(text, end)
        index += 1


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position
