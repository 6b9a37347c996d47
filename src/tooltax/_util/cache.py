"""A disposable key-value store that survives a kill and several processes at once."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from tooltax._util.folders import cache_folder

_KEEP_SECONDS = 90 * 86_400
_KEYS_PER_QUERY = 500
# A kill is safe without waiting for the disk, and what a power cut damages is rebuilt.
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INT, written REAL);
CREATE INDEX IF NOT EXISTS by_age ON entries (written);
"""


class Cache:
    """Keeps values in one owner-only SQLite file, and acts as empty if that cannot be used."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / f"{name}.sqlite"

    def get(self, key: str) -> bytes | None:
        return self.get_many([key]).get(key)

    def put(self, key: str, value: bytes) -> None:
        self.put_many({key: value})

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = list(keys)
        found: dict[str, bytes] = {}
        with self._ignoring_errors(), closing(self._open()) as database:
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                batch = wanted[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(batch))
                query = f"SELECT key, value, checksum FROM entries WHERE key IN ({marks})"
                # SQLite notices damage to its structure, but not inside a value.
                found.update(
                    (key, value)
                    for key, value, checksum in database.execute(query, batch)
                    if isinstance(value, bytes) and zlib.crc32(value) == checksum
                )
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        if not entries:
            return
        now = time.time()
        rows = [(key, value, zlib.crc32(value), now) for key, value in entries.items()]
        with self._ignoring_errors(), closing(self._open()) as database, database:
            database.execute("DELETE FROM entries WHERE written < ?", [now - _KEEP_SECONDS])
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        database = sqlite3.connect(self.path, timeout=5)
        try:
            database.executescript(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _ignoring_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy:
                with suppress(OSError):
                    self.path.unlink()
        except OSError:
            pass


def install_stamp(package: str) -> str | None:
    """Return a cache key that changes when the package does, or None if it is not installed."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return None
    # Reading a version through importlib.metadata would take longer than a cached count.
    return f"{spec.origin}@{Path(spec.origin).stat().st_mtime_ns}"
