"""Keeping two processes from writing the same files."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tooltax.errors import TooltaxError


@contextmanager
def exclusive(path: Path, *, wait: float, when_held: str) -> Iterator[None]:
    """SQLite's lock is portable, and a kill releases it. The file stays, and is empty."""
    with ExitStack() as held:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():  # To open and close it would end this process's lock on it.
                path.touch(mode=0o600)
            lock = held.enter_context(closing(sqlite3.connect(path, timeout=wait)))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
            cause = when_held if busy else f"cannot be locked: {error}."
            raise TooltaxError(f"{path.parent}: {cause}") from error
        except OSError as error:
            raise TooltaxError(f"{path.parent}: cannot be written: {error.strerror}.") from error
        yield
