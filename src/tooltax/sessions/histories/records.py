"""What the readers of histories share: typed records, times, sizes and the gateway's calls."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from tooltax._util.jsonl import parse_record, read_lines
from tooltax.providers import from_wire
from tooltax.sessions.model import Definition, Reading

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
"""A number of tokens. Anything else in its place is damage."""

ABSENT = msgspec.Raw()
CALL_TOOLS = ("call_read_tool", "call_write_tool")

_LINES_TO_RECOGNIZE = 200
_BLOCK, _LONGEST_LINE = 2**20, 2**25
_LAST_TIME = 2**35
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_TOOL_NAME = re.compile(r"[\w.:/-]{1,128}")
_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)


def decoded(
    texts: Iterable[bytes | msgspec.Raw], decoder: msgspec.json.Decoder[T], reading: Reading
) -> Iterator[T]:
    """Yield the record in each JSON text, and count in `reading` the texts that hold none."""
    decode = decoder.decode
    for text in texts:
        try:
            yield decode(text)
        except _UNREADABLE:
            # JavaScript writes half a surrogate pair where it cuts a string, which msgspec refuses.
            try:
                yield decode(_SURROGATE.sub(r"\\ufffd", bytes(text).decode(errors="replace")))
            except _UNREADABLE:
                reading.skipped += 1


def decoder_of(kind: type[T]) -> msgspec.json.Decoder[T]:
    """Return a decoder that also takes `7.0` and `"7"` for a count, as other tools write them."""
    return msgspec.json.Decoder(kind, strict=False)


def record_texts(path: Path) -> Iterator[bytes]:
    """Yield the JSON of each record, whether the file has lines, an array or indented documents."""
    lines = read_lines(path, foreign=True)
    if parse_record(first := next(lines, b"")):
        return chain([first], lines)
    from tooltax.sessions.traces.documents import read_objects

    return map(msgspec.json.encode, read_objects(path))


def read_records(path: Path, decoder: msgspec.json.Decoder[T], reading: Reading) -> Iterator[T]:
    """Yield the record on each line of a file, and count in `reading` the lines that hold none."""
    with path.open("rb") as stream:
        if stream.peek(2)[:2] != b'{"':  # It is compressed, or not as its client wrote it.
            yield from decoded(record_texts(path), decoder, reading)
            return
        # Decoding a block at once spares a copy of every line.
        while block := stream.read(_BLOCK) + stream.readline(_LONGEST_LINE):
            try:
                yield from decoder.decode_lines(block)
            except _UNREADABLE:
                yield from decoded(filter(bytes.strip, block.split(b"\n")), decoder, reading)


def first_records(head: bytes) -> Iterator[dict[str, Any]]:
    """Yield the objects on the first lines of a file."""
    lines = islice(re.finditer(rb"[^\n]+", head), _LINES_TO_RECOGNIZE)
    return filter(None, (parse_record(line[0]) for line in lines))


def moment(timestamp: str | None) -> float | None:
    """Read a time in ISO 8601 as seconds since 1970."""
    try:
        return plausible(datetime.fromisoformat(timestamp).timestamp()) if timestamp else None
    except (ValueError, OverflowError, OSError):
        return None


def plausible(seconds: float) -> float | None:
    """Return a time if a date can be made of it."""
    return seconds if 0 < seconds < _LAST_TIME else None


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def relayed_names(arguments: msgspec.Raw) -> list[str]:
    """Return the tool that a call of one of `CALL_TOOLS` names, if it names one."""
    try:
        value = msgspec.json.decode(arguments)
    except _UNREADABLE:
        return []
    record = parse_record(value) if isinstance(value, str) else value
    name = record.get("name") if isinstance(record, dict) else None
    return [name] if isinstance(name, str) and _TOOL_NAME.fullmatch(name) else []


@lru_cache(maxsize=32)
def loaded_definitions(tools: bytes, model: str) -> list[Definition]:
    """Count the tools in a JSON list that load up front. Most sessions have the same ones."""
    if not tools:
        return []
    from tooltax.sessions.definitions import measure  # Most files have no definitions.

    listed = (parse_record(b'{"tools":%s}' % tools) or {}).get("tools")
    if not isinstance(listed, list):
        return []
    loaded = (tool for tool in listed if isinstance(tool, dict) and not tool.get("defer_loading"))
    return measure([definition for tool in loaded for definition in from_wire(tool)], model)
