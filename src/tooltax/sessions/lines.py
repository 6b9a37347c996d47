"""The lines of a history file, in flat memory."""

import io
import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

_LONGEST_LINE = 32 * 2**20


def read_lines(path: Path) -> Iterator[bytes]:
    """In UTF-8, stripped, and without the blank ones. An endless line comes in pieces.

    Raises `OSError`, also for a damaged archive.
    """
    for line in _unpacked(path) if path.suffix == ".zst" else _plain(path):
        if line := line.strip():
            yield line


def _plain(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=2**18) as stream:
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        if encoding == "utf-8":
            yield from iter(partial(stream.readline, _LONGEST_LINE), b"")
        else:
            with io.TextIOWrapper(stream, encoding, errors="replace") as text:
                yield from map(str.encode, iter(partial(text.readline, _LONGEST_LINE), ""))


def _unpacked(path: Path) -> Iterator[bytes]:
    """Codex compresses its older sessions."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.open(path) as stream:
            yield from iter(partial(stream.readline, _LONGEST_LINE), b"")
    except (EOFError, zstd.ZstdError) as error:
        raise OSError(0, "the archive is damaged") from error
