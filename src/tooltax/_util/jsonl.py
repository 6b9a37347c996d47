"""Reads and appends to files of JSON lines."""

import io
import json
import logging
import os
import sys
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from tooltax._util.reading import parse_json, stored_format
from tooltax._util.text import compact_json
from tooltax.errors import TooltaxError

_LONGEST_LINE = 32 * 2**20

_logger = logging.getLogger(__name__)


class Journal:
    """Appends records to an owner-only file, which is created at the first one.

    Each record gets `version` as its `format`. An error, such as a full disk, stops the journal
    with one warning, or is raised if the journal is `vital`.
    """

    def __init__(self, path: Path, *, version: int = 1, vital: bool = False) -> None:
        self.path = path
        self._version = version
        self._vital = vital
        self._stream: BinaryIO | None = None
        self._stopped = False

    def append(self, record: dict[str, Any]) -> None:
        if self._stopped:
            return
        line = (compact_json({"format": self._version, **record}) + "\n").encode(errors="replace")
        try:
            if self._stream is None:
                self._stream = self._open()
                weakref.finalize(self, self._stream.close)  # A relay logs until its process ends.
                # A kill may have torn the last line, which would take this record with it.
                line = b"\n" + line if _ends_within_a_line(self._stream) else line
            while line:  # A disk that fills up takes a part, and only then fails.
                line = line[self._stream.write(line) :]
        except OSError as error:
            if self._vital:
                self.close()
                raise TooltaxError(f"{self.path}: cannot be written: {error.strerror}.") from error
            self._stopped = True
            _logger.warning("%s is no longer written: %s.", self.path, error.strerror)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None

    def _open(self) -> BinaryIO:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Unbuffered: a kill loses nothing, and lines from several processes do not interleave.
        return open(self.path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600))


def _ends_within_a_line(stream: BinaryIO) -> bool:
    stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
    return stream.read(1) not in (b"", b"\n")


def read_lines(path: Path, *, foreign: bool = False) -> Iterator[bytes]:
    """Yield the lines that are not blank, stripped and in UTF-8, in constant memory.

    A `foreign` file is one that tooltax did not write, so it may be in UTF-16 or have a byte-order
    mark. A `.zst` file is unpacked, and an endless line comes in pieces. Raises `OSError`.
    """
    for line in _unpacked_lines(path) if path.suffix == ".zst" else _lines(path, foreign):
        if line := line.strip():
            yield line


def parse_record(line: bytes | str) -> dict[str, Any] | None:
    """Return the object on a line, or None if the line is cut off or holds something else."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def parse_lines(lines: Iterable[str], origin: str) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value, for a file in which a bad line is an error."""
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield number, parse_json(line, origin, first_line=number)


def read_journal(
    path: Path, *, version: int = 1, foreign: bool = False
) -> Iterator[dict[str, Any] | None]:
    """Yield a `Journal`'s records, and None for each damaged line. A later format is refused."""
    try:
        for record in map(parse_record, read_lines(path, foreign=foreign)):
            if record is None or type(number := record.get("format", 1)) is not int:
                yield None
                continue
            if number > version:
                stored_format(record, version, str(path))
            yield record
    except OSError as error:
        raise TooltaxError(f"{path}: cannot be read: {error.strerror}.") from error


def _lines(path: Path, foreign: bool) -> Iterator[bytes]:
    with path.open("rb", buffering=2**18) as stream:
        encoding = "utf-8"
        if foreign:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
        if encoding == "utf-8":
            yield from _split(stream)
        else:
            with io.TextIOWrapper(stream, encoding, errors="replace") as text:
                yield from map(str.encode, iter(partial(text.readline, _LONGEST_LINE), ""))


def _unpacked_lines(path: Path) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.open(path) as stream:
            yield from _split(stream)
    except (EOFError, zstd.ZstdError) as error:
        raise OSError(0, "the archive is damaged") from error


def _split(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(stream.readline, _LONGEST_LINE), b"")
