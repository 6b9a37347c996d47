"""Stores the searches that led to a successful call. Unlike the usage log, this holds text."""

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

MAX_QUERIES = 500

_QUERY_CHARACTERS = 300


class LearnedQueries:
    """One owner-only file for each set of servers. Deleting it forgets them."""

    def __init__(self, servers: Iterable[str]) -> None:
        self.path = _folder() / f"{digest(sorted(servers))[:16]}.jsonl"

    def load(self) -> list[tuple[str, str]]:
        """Return the latest distinct (query, key) pairs, oldest first, for `Index.learn`."""
        pairs: dict[tuple[str, str], None] = {}
        with suppress(TooltaxError):
            records = list(read_journal(self.path))
            if len(records) > 2 * MAX_QUERIES:  # Text that teaches no more is not kept.
                kept = (compact_json(record) + "\n" for record in records[-MAX_QUERIES:] if record)
                write_atomically(self.path, "".join(kept), private=True)
            for record in records:
                match record:
                    case {"query": str(query), "key": str(key)}:
                        pairs.pop((query, key), None)
                        pairs[query, key] = None
        return list(pairs)[-MAX_QUERIES:]

    def add(self, query: str, key: str) -> None:
        # Opened anew each time, so that deleting the file works while a gateway runs.
        journal = Journal(self.path)
        journal.append({"query": one_line(query, _QUERY_CHARACTERS), "key": key})
        journal.close()


def forget_queries() -> None:
    """Delete the stored text of all searches."""
    shutil.rmtree(_folder(), ignore_errors=True)


def _folder() -> Path:
    return data_folder() / "lessons"
