"""The JSON objects in a file, and the values in them that a log may have got wrong."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from tooltax._util.jsonl import read_lines
from tooltax._util.reading import parse_document, read_text
from tooltax._util.text import unix_newlines
from tooltax.errors import TooltaxError
from tooltax.schema import Json

# Within an indented document, only a closing bracket starts a line.
_NEXT_DOCUMENT = re.compile(r"\n(?=[^\s}\]])")
_YEAR_3000 = 32_503_680_000


def read_objects(path: Path) -> Iterator[Json | None]:
    """Yield the objects in JSON lines, an array or indented documents, and None for each error."""
    lines = read_lines(path, foreign=True)
    start = list(islice(lines, 2))
    # The first of many lines may be cut off.
    if start and not start[0].startswith(b"[") and any(map(_object, start)):
        yield from map(_object, chain(start, lines))
        return
    text = unix_newlines(read_text(path))
    for piece in [text] if text.lstrip().startswith("[") else _NEXT_DOCUMENT.split(text):
        document = parse_or_none(piece) if piece.strip() else []
        for value in document if isinstance(document, list) else [document]:
            yield value if isinstance(value, dict) else None


def parse_or_none(text: str) -> Any:
    """Parse the JSON in a piece of a log, or return None."""
    try:
        return parse_document(text, "")
    except TooltaxError:
        return None


def seconds(value: Any) -> float | None:
    """Read a time that is given in ISO 8601, or in seconds since 1970."""
    if isinstance(value, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return value if isinstance(value, int | float) and 0 < value < _YEAR_3000 else None


def _object(line: bytes) -> Json | None:
    try:
        value = msgspec.json.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        value = parse_or_none(line.decode(errors="replace"))  # It is slower, and forgives more.
    return value if isinstance(value, dict) else None
