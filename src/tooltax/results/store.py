"""Keeping the originals of clipped results, each for its own caller."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from tooltax._util.folders import data_folder
from tooltax._util.text import one_line
from tooltax._util.writing import write_atomically
from tooltax.errors import TooltaxError

KEEP_DAYS = 7
MAX_BYTES = 512 * 2**20
MAX_FILES = 2000

_ID_LENGTH = 12


def save(text: str, caller: str) -> str:
    """Store the text and return its id. Raises TooltaxError if it cannot be stored."""
    data = text.encode(errors="surrogatepass")
    if len(data) > MAX_BYTES:
        raise TooltaxError("The result is too large to store.")
    result_id = _digest(caller, data)[:_ID_LENGTH]
    path = _path(result_id, caller)
    write_atomically(path, data, private=True)
    _remove_oldest(path)
    return result_id


def load(result_id: str, caller: str) -> str:
    """Return the text that was stored for this caller under the id."""
    if not re.fullmatch(f"[0-9a-f]{{{_ID_LENGTH}}}", result_id):
        raise TooltaxError(
            f"{one_line(result_id, 40)!r} is not a result's id. Copy the id from a clipped result."
        )
    with suppress(OSError):
        path = _path(result_id, caller)
        if not _has_expired(path.stat()):
            data = path.read_bytes()
            if _digest(caller, data).startswith(result_id):
                return data.decode(errors="surrogatepass")
    raise TooltaxError(
        f"No result has the id {result_id!r}: it is unknown or has expired. Results are kept for "
        f"up to {KEEP_DAYS} days. If the tool only reads, call it again."
    )


def _digest(caller: str, data: bytes) -> str:
    import hashlib  # OpenSSL takes 4 MB, which most relays never need.

    digest = hashlib.sha256(hashlib.sha256(caller.encode(errors="surrogatepass")).digest())
    digest.update(data)
    return digest.hexdigest()


def _path(result_id: str, caller: str) -> Path:
    # The name depends on who asks, so another caller's id leads to no file.
    return data_folder() / "results" / f"{_digest(caller, result_id.encode())[:32]}.txt"


def _has_expired(status: os.stat_result) -> bool:
    return status.st_mtime < time.time() - KEEP_DAYS * 86_400


def _remove_oldest(newest: Path) -> None:
    """Remove what has expired or is past the limits. Other processes may be doing the same."""
    files = []
    with suppress(OSError), os.scandir(newest.parent) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(".txt"):
                    files.append((entry.name, entry.stat()))
    files.sort(key=lambda file: (file[0] == newest.name, file[1].st_mtime), reverse=True)
    size = 0
    for count, (name, status) in enumerate(files, 1):
        size += status.st_size
        if size > MAX_BYTES or count > MAX_FILES or _has_expired(status):
            with suppress(OSError):
                newest.with_name(name).unlink()
