"""Splitting a byte stream into the lines of MCP's stdio transport, within limits.

This does not import the MCP SDK, so a relay that never parses a message can use it.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from tooltax._util.reading import without_half_pairs
from tooltax.connect import limits

_EDGE = 120
_ID = r'"id"\s*:\s*(?:(\d{1,15})\b|"([^"\\]*)")'
_LEADING_ID = re.compile(r"\{[^{\[]*?" + _ID)
_TRAILING_ID = re.compile(_ID + r"[^{}\[\]]*\}\s*$")


class SizeLimit:
    """Measures a message as it arrives. Parsed, `[{},{},…]` takes up to 50 times its size."""

    def __init__(self) -> None:
        self.bytes = self._values = 0

    @property
    def exceeded(self) -> bool:
        return self.bytes > limits.MAX_MESSAGE_BYTES or self._values > limits.MAX_VALUES

    def add(self, chunk: bytes) -> None:
        self.bytes += len(chunk)
        self._values += sum(map(chunk.count, b",{["))

    def reset(self) -> None:
        self.bytes = self._values = 0


class Line(NamedTuple):
    data: bytes
    """The line with its newline; only its two ends if it is `too_large`."""
    too_large: bool = False


class LineFramer:
    """Takes chunks and gives whole lines. It never holds more than one message's limit."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._size = SizeLimit()

    @property
    def overflowing(self) -> bool:
        """Whether the unfinished line has already passed the limit."""
        return self._size.exceeded

    def feed(self, chunk: bytes) -> Iterator[Line]:
        """Yield the lines that this chunk completes."""
        within_limits = len(chunk) <= min(limits.MAX_MESSAGE_BYTES, limits.MAX_VALUES)
        for piece in BytesIO(chunk):
            if within_limits and not self._pending and piece.endswith(b"\n"):
                yield Line(piece)  # The usual case needs no copy and no counting.
                continue
            self._pending += piece
            self._size.add(piece)
            if self._size.exceeded:
                del self._pending[_EDGE:-_EDGE]  # The message's id is at one of its ends.
            if piece.endswith(b"\n"):
                yield self.flush()

    def flush(self) -> Line:
        """Return what has arrived of the current line, as at the end of the stream."""
        line = Line(bytes(self._pending), self._size.exceeded)
        self._pending.clear()
        self._size.reset()
        return line


def fit_for_sdk(lines: bytes) -> bytes:
    """Replace halves of surrogate pairs, which JavaScript leaves where it cuts a string.

    The SDK's parser would refuse the whole message.
    """
    if b"\\ud" not in lines and b"\\uD" not in lines:
        return lines
    return without_half_pairs(lines.decode("latin-1")).encode("latin-1")


def edges(line: bytes) -> str:
    """Return the two ends of a line, where the SDKs put everything but a message's payload."""
    ends = line if len(line) < 2 * _EDGE else line[:_EDGE] + line[-_EDGE:]
    return ends.decode("utf-8-sig", errors="replace").strip()


def message_id(line: bytes) -> int | str | None:
    """Find the id of a message that cannot be parsed, if it stands at either end."""
    text = edges(line)
    found = _LEADING_ID.match(text[:_EDGE]) or _TRAILING_ID.search(text[-_EDGE:])
    if found is None:
        return None
    return int(found[1]) if found[1] else found[2]
