"""Keeping known secret values out of text."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from tooltax._util.text import compact_json, one_line

MASK = "[redacted]"

_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
_PERCENT_ESCAPE = re.compile(r"%[0-9A-F]{2}")


class Redactor:
    """Masks the values that it was given, also when URL-encoded or JSON-escaped."""

    def __init__(self) -> None:
        self._in_messages: set[str] = set()
        self._in_data: set[str] = set()

    def add(self, value: str, *, credential: bool = True) -> None:
        """Add a value to mask. `scrub` leaves a mere setting (`credential=False`) alone."""
        if value in (self._in_data if credential else self._in_messages):
            return
        forms = {form for form in _forms(value) if len(form) >= _SHORTEST}
        self._in_messages |= forms
        if credential:
            self._in_data |= forms

    def redact(self, text: str) -> str:
        """Mask every known value in a message. Do this before shortening or reflowing it."""
        return _masked(text, list(_spans(text, self._in_messages)))

    def quote(self, text: object, limit: int = 200) -> str:
        """Make others' text fit for a message: redacted, printable, on one line and short."""
        return one_line(self.redact(str(text)), limit)

    def redact_fragment(self, text: str) -> str:
        """Redact text cut out of a stream, which may begin or end inside a secret."""
        spans = list(_spans(text, self._in_messages))
        for form in self._in_messages:
            for size in range(_SHORTEST, min(len(form), len(text) + 1)):
                if text.startswith(form[-size:]):
                    spans.append((0, size))
                if text.endswith(form[:size]):
                    spans.append((len(text) - size, len(text)))
        return _masked(text, spans)

    def scrub(self, data: Any) -> Any:
        """Mask the credentials in JSON data. Data that holds none is returned as it is."""
        if not self._in_data:
            return data
        text = compact_json(data)
        found = {form for form in self._in_data if compact_json(form)[1:-1] in text}
        return _scrubbed(data, found) if found else data


def _forms(value: str) -> Iterator[str]:
    # A key of several lines, such as a PEM block, may be printed a line at a time.
    long_lines = (line.strip() for line in value.splitlines() if len(line.strip()) >= 16)
    for text in {value, value.strip(), *long_lines}:
        escaped = json.dumps(text)[1:-1]
        yield from (text, escaped, escaped.replace("/", "\\/"), compact_json(text)[1:-1])
        yield repr(text)[1:-1]
        raw = text.encode(errors="replace")
        for encoded in (quote(raw), quote(raw, safe=""), quote(raw, "!*'()"), quote_plus(raw)):
            yield encoded
            yield _PERCENT_ESCAPE.sub(lambda escape: escape[0].lower(), encoded)


def _spans(text: str, forms: set[str]) -> Iterator[tuple[int, int]]:
    for form in forms:
        start = text.find(form)
        while start >= 0:
            end = start + len(form)
            if len(form) >= _SHORTEST_INSIDE_A_WORD or not _inside_a_word(text, start, end):
                yield start, end
            start = text.find(form, start + 1)


def _inside_a_word(text: str, start: int, end: int) -> bool:
    def joined(at: int) -> bool:
        return 0 < at < len(text) and text[at - 1 : at + 1].replace("_", "a").isalpha()

    return joined(start) or joined(end)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    """Mask the spans. Those that overlap become one mask, so no secret is half covered."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _scrubbed(data: Any, forms: set[str]) -> Any:
    if isinstance(data, str):
        return _masked(data, list(_spans(data, forms)))
    if isinstance(data, dict):
        return {_scrubbed(key, forms): _scrubbed(value, forms) for key, value in data.items()}
    if isinstance(data, list):
        return [_scrubbed(item, forms) for item in data]
    return data
