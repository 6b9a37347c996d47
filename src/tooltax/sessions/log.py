"""The usage log: which tool was called, when, how it went and what it cost. It holds no text.

A call is `{"format":1,"time":1798884000.5,"key":"git__log","outcome":"ok","searched":false}`, with
its result's size as shown and as sent in `result_tokens` and `raw_tokens`.
Two kinds of line have no `key`:
`overhead` names a reply that only tooltax caused, and `definitions` gives the size of a tool list.
Every line of a wrapped server also has its `client` and `server`.
"""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from tooltax._util.folders import data_folder
from tooltax._util.jsonl import Journal, read_journal
from tooltax.catalog import Outcome, ToolCall
from tooltax.errors import TooltaxError

KEEP_DAYS = 90

_DAYS_IN_USE = 30
_FILES_IN_USE = 300
_LAST_TIME = 2**35  # In the year 3058: anything later is damage, and no date can be made of it.


def log_folder() -> Path:
    return data_folder() / "usage"


class UsageLog:
    """This process's own file in `log_folder()`."""

    def __init__(self, *, client: str = "", server: str = "", session: str = "") -> None:
        """Processes that name the same `session`, as a hook's do, share a file for the day."""
        started = time.strftime("%Y%m%d" if session else "%Y%m%dT%H%M%SZ", time.gmtime())
        self._labels = {"client": client, "server": server} if server else {}
        # Containers that share a folder can share a process id too.
        name = f"{started}-{_tag(client + session) if session else os.urandom(4).hex()}"
        self._journal = Journal(log_folder() / (name + _suffix(server)))

    def write(
        self, key: str, outcome: str, searched: bool, result_tokens: int = 0, raw_tokens: int = 0
    ) -> None:
        call = {"key": key, "outcome": outcome, "searched": searched}
        self._append(call | {"result_tokens": result_tokens, "raw_tokens": raw_tokens})

    def write_overhead(self, cause: str, tokens: int) -> None:
        """Record a reply that a direct connection would not have needed, as `read_result`'s."""
        self._append({"overhead": cause, "result_tokens": tokens})

    def write_definitions(self, tokens: int, raw_tokens: int) -> None:
        """Record the size of the tool list, as it is shown and as its server sent it."""
        self._append({"definitions": tokens, "raw_definitions": raw_tokens})

    def close(self) -> None:
        self._journal.close()

    def _append(self, record: dict[str, Any]) -> None:
        self._journal.append({"time": round(time.time(), 3), **record, **self._labels})


class LogReader:
    """Streams the calls in these files; by default, in all of `log_folder()`, oldest first."""

    def __init__(self, paths: Iterable[Path] | None = None, *, foreign: bool = False) -> None:
        self._foreign = foreign
        self.paths = log_files() if paths is None else list(paths)
        self.skipped = 0
        """How many lines read so far were damaged, such as a last line that was cut off."""

    def __iter__(self) -> Iterator[ToolCall]:
        for path in self.paths:
            for record in read_journal(path, foreign=self._foreign):
                if record and (call := logged_call(record)):
                    yield call
                elif not (record and is_measurement(record)):
                    self.skipped += 1


def is_measurement(record: dict[str, Any]) -> bool:
    """Return whether a record is one of the log's lines that are not calls."""
    return "time" in record and ("overhead" in record or "raw_definitions" in record)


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


def used_tools(server: str) -> set[str]:
    """Return the names of the server's tools that have lately run. A damaged log shows none."""
    prefix, oldest = f"{server}__", time.time() - _DAYS_IN_USE * 86_400
    used: set[str] = set()
    own = [path for path in log_files() if "".join(path.suffixes) in (_suffix(server), ".jsonl")]
    for path in own[-_FILES_IN_USE:]:
        with suppress(TooltaxError, OSError):
            if path.stat().st_mtime < oldest:
                continue
            ran = (call for call in LogReader([path]) if call.outcome in ("ok", "error"))
            used.update(call.name for call in ran if call.time > oldest)
    return {key.removeprefix(prefix) for key in used if key.startswith(prefix)}


def prune_logs() -> None:
    """Delete the files that were last written more than `KEEP_DAYS` ago."""
    oldest = time.time() - KEEP_DAYS * 86_400
    for path in log_files():
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


def log_files() -> list[Path]:
    """Return the files of the log, oldest first."""
    return sorted(log_folder().glob("*.jsonl"))


def _suffix(server: str) -> str:
    """Mark a wrapped server's files, so that its start need not open those of the others."""
    return f".{_tag(server)}.jsonl" if server else ".jsonl"


def _tag(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
