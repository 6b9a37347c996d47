"""Owner-only files of JSON lines that are only ever appended to."""

import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from tooltax._util.reading import stored_format
from tooltax._util.text import compact_json
from tooltax.errors import TooltaxError

FORMAT = 1

_logger = logging.getLogger(__name__)


class Journal:
    """Created at its first record.

    A fault, such as a full disk, stops it with one warning, or is an error if it is `vital`.
    """

    def __init__(self, path: Path, *, vital: bool = False) -> None:
        self.path = path
        self._vital = vital
        self._stream: BinaryIO | None = None
        self._stopped = False

    def append(self, record: dict[str, Any]) -> None:
        if self._stopped:
            return
        line = (compact_json({"format": FORMAT, **record}) + "\n").encode(errors="replace")
        try:
            if self._stream is None:
                self._stream = self._open()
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


def read_journal(path: Path) -> Iterator[dict[str, Any] | None]:
    """Each record in turn, in flat memory; None for a line that holds none."""
    try:
        with path.open("rb") as stream:
            encoding = json.detect_encoding(stream.read(4))
        with path.open(encoding=encoding, errors="replace") as lines:
            for line in lines:
                if not line.isspace():
                    yield _record(line, path)
    except OSError as error:
        raise TooltaxError(f"{path}: cannot be read: {error.strerror}.") from error


def _record(line: str, path: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or type(number := record.get("format", FORMAT)) is not int:
        return None
    if number > FORMAT:
        stored_format(record, FORMAT, str(path))
    return record
