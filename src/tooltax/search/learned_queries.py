"""Searches that led to a successful call. Unlike the usage log, these hold text."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tooltax._util.folders import data_folder
from tooltax._util.jsonl import Journal, read_journal
from tooltax._util.text import compact_json, one_line
from tooltax._util.writing import write_atomically
from tooltax.catalog import digest
from tooltax.errors import TooltaxError

MAX_LESSONS = 500

_QUERY_CHARACTERS = 300


class Lessons:
    """One owner-only file for each set of servers. Deleting it forgets them."""

    def __init__(self, servers: Iterable[str]) -> None:
        self.path = _folder() / f"{digest(sorted(servers))[:16]}.jsonl"

    def load(self) -> list[tuple[str, str]]:
        """The latest distinct (query, key) pairs, oldest first, as `Index.learn` takes them."""
        pairs: dict[tuple[str, str], None] = {}
        with suppress(TooltaxError):
            records = list(read_journal(self.path))
            if len(records) > 2 * MAX_LESSONS:  # Text that teaches no more is not kept.
                kept = (compact_json(one) + "\n" for one in records[-MAX_LESSONS:] if one)
                write_atomically(self.path, "".join(kept), private=True)
            for record in records:
                match record:
                    case {"query": str(query), "key": str(key)}:
                        pairs.pop((query, key), None)
                        pairs[query, key] = None
        return list(pairs)[-MAX_LESSONS:]

    def add(self, query: str, key: str) -> None:
        # Opened anew each time, so that deleting the file works while a gateway runs.
        journal = Journal(self.path)
        journal.append({"query": one_line(query, _QUERY_CHARACTERS), "key": key})
        journal.close()


def forget_lessons() -> None:
    """Delete the stored text of all searches."""
    shutil.rmtree(_folder(), ignore_errors=True)


def _folder() -> Path:
    return data_folder() / "lessons"
