"""The gateway's usage log: which tool was called, when and how it went. It holds no text.

A line is `{"format":1,"time":1798884000.5,"key":"git__log","outcome":"ok","searched":false}`.
It may also have `result_tokens` and `raw_tokens`.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from tooltax._util.folders import data_folder
from tooltax._util.jsonl import Journal, read_journal
from tooltax.catalog import Outcome, ToolCall

KEEP_DAYS = 90

_LAST_TIME = 2**35  # In the year 3058: anything later is damage, and no date can be made of it.


def log_folder() -> Path:
    return data_folder() / "usage"


class UsageLog:
    """This process's own file in `log_folder()`."""

    def __init__(self) -> None:
        started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        # Containers that share a folder can share a process id too.
        self._journal = Journal(log_folder() / f"{started}-{os.urandom(4).hex()}.jsonl")

    def write(
        self, key: str, outcome: str, searched: bool, result_tokens: int = 0, raw_tokens: int = 0
    ) -> None:
        now = round(time.time(), 3)
        call = {"time": now, "key": key, "outcome": outcome, "searched": searched}
        self._journal.append(call | {"result_tokens": result_tokens, "raw_tokens": raw_tokens})

    def close(self) -> None:
        self._journal.close()


class LogReader:
    """Streams the calls in these files; by default, in all of `log_folder()`, oldest first."""

    def __init__(self, paths: Iterable[Path] | None = None, *, foreign: bool = False) -> None:
        self._foreign = foreign
        self.paths = _log_files() if paths is None else list(paths)
        self.skipped = 0
        """How many lines read so far were not calls, such as a last line that was cut off."""

    def __iter__(self) -> Iterator[ToolCall]:
        for path in self.paths:
            for record in read_journal(path, foreign=self._foreign):
                if record and (call := logged_call(record)):
                    yield call
                else:
                    self.skipped += 1


def logged_call(record: dict[str, Any]) -> ToolCall | None:
    """Return the call that a line of the log stands for, or None for any other record."""
    when, key, outcome = record.get("time"), record.get("key"), record.get("outcome")
    if not (isinstance(key, str) and isinstance(outcome, str) and isinstance(when, (int, float))):
        return None
    if not 0 <= when < _LAST_TIME:
        return None
    counts = (record.get(name) for name in ("result_tokens", "raw_tokens"))
    shown, raw = (count if type(count) is int and count > 0 else 0 for count in counts)
    return ToolCall(
        key,
        key=key,
        outcome=cast(Outcome, outcome),
        time=when,
        query="" if record.get("searched") is True else None,
        result_tokens=shown,
        raw_tokens=raw,
    )


def prune_logs() -> None:
    """Delete the files that were last written more than `KEEP_DAYS` ago."""
    oldest = time.time() - KEEP_DAYS * 86_400
    for path in _log_files():
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


def _log_files() -> list[Path]:
    return sorted(log_folder().glob("*.jsonl"))
