"""Past calls, from the gateway's log and the clients' own histories: names, times and counts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from tooltax._util.jsonl import parse_record, read_lines
from tooltax.catalog import ToolCall
from tooltax.clients import CLIENTS, Machine
from tooltax.errors import TooltaxError
from tooltax.sessions.log import LogReader, is_measurement, log_folder, logged_call
from tooltax.sessions.transcripts import TRANSCRIPTS, Transcript

GATEWAY = "gateway"

_TRANSCRIPTS = {each.client: each for each in TRANSCRIPTS}
_LINES_TO_RECOGNISE = 200
_CALLS_REMEMBERED = 100_000
_TIMESTAMP = re.compile(rb'"timestamp": ?"(\d{4}-[^"]{5,40})"')
_GATEWAY_CALL = re.compile(r"mcp__.+__call_(?:read|write)_tool|mcp__tooltax[\w-]*?__(.+)")


@dataclass
class History:
    """All that was read of one origin."""

    origin: str
    """A client's id, or `GATEWAY`."""
    named: bool = False
    """The user pointed to it, rather than it being found."""
    files: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    """By key in the gateway's log, else by the client's name for the tool."""
    relayed: Counter[str] = field(default_factory=Counter)
    """A client's calls through the gateway, which logs them too: by key or bare name."""
    first: float | None = None
    last: float | None = None
    skipped: int = 0
    """Lines that are cut off or of an unknown kind."""
    unreadable: int = 0
    """Files that could not be read to their end."""

    @property
    def title(self) -> str:
        if self.origin == GATEWAY:
            return "the gateway's log"
        return f"{CLIENTS[self.origin].title}'s history"

    def cover(self, moment: float) -> None:
        if self.first is None or moment < self.first:
            self.first = moment
        if self.last is None or moment > self.last:
            self.last = moment


def read_histories(paths: Sequence[Path] = ()) -> list[History]:
    """Of these files and folders, whose kinds are told by content; by default, of this user's."""
    files = _named_files(paths) if paths else _own_files(Machine.current())
    histories = []
    for origin, own in files.items():
        history = History(origin, named=bool(paths), files=len(own))
        if origin == GATEWAY:
            _read_logs(own, history)
        else:
            _TranscriptReader(_TRANSCRIPTS[origin], history).read(own)
        histories.append(history)
    return histories


def _own_files(machine: Machine) -> dict[str, list[Path]]:
    found = {GATEWAY: _files_in([log_folder()])}
    for each in TRANSCRIPTS:
        folders = map(machine.locate, CLIENTS[each.client].history)
        found[each.client] = _files_in(filter(None, folders))
    return {origin: files for origin, files in found.items() if files}


def _files_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in folder.rglob("*.jsonl*"))
    return sorted(
        path for path in found if path.name.endswith((".jsonl", ".jsonl.zst")) and path.is_file()
    )


def _named_files(paths: Sequence[Path]) -> dict[str, list[Path]]:
    found: dict[str, dict[Path, None]] = {}
    for path in paths:
        if path.exists() and not (path.is_dir() or path.is_file()):
            raise TooltaxError(f"{path}: is not a regular file. Save the history to one.")
        files = _files_in([path]) if path.is_dir() else [path]
        origins = [(origin, file) for file in files if (origin := _origin_of(file, file == path))]
        if files and not origins and any(file.stat().st_size for file in files):
            raise TooltaxError(
                f"{path}: is not the gateway's usage log, nor a history of Claude Code or Codex. "
                "Leave out --usage to have those found."
            )
        for origin, file in origins:
            found.setdefault(origin, {})[file.resolve()] = None
    return {origin: list(files) for origin, files in found.items()}


def _origin_of(path: Path, must_open: bool) -> str | None:
    try:
        lines = islice(read_lines(path, foreign=True), _LINES_TO_RECOGNISE)
        for record in filter(None, map(parse_record, lines)):
            if logged_call(record) or is_measurement(record):
                return GATEWAY
            for transcript in TRANSCRIPTS:
                if transcript.recognises(record):
                    return transcript.client
    except OSError as error:
        if must_open:
            raise TooltaxError(f"{path}: cannot be read: {error.strerror}.") from error
    return None


def _read_logs(paths: Sequence[Path], history: History) -> None:
    reader = LogReader(paths, foreign=history.named)
    for call in reader:
        history.calls[call.name] += 1
        history.cover(call.time)
    history.skipped = reader.skipped


class _TranscriptReader:
    def __init__(self, transcript: Transcript, history: History) -> None:
        self._transcript = transcript
        self._history = history
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def read(self, paths: Sequence[Path]) -> None:
        for path in paths:
            try:
                self._read(self._dating(read_lines(path, foreign=True)))
            except OSError:
                self._history.unreadable += 1

    def _read(self, lines: Iterator[bytes]) -> None:
        marks = self._transcript.marks
        for line in lines:
            if not (line.startswith(b"{") and line.endswith(b"}") and b'"type"' in line):
                self._history.skipped += 1
            elif any(map(line.__contains__, marks)):
                try:
                    for call in self._transcript.calls(parse_record(line) or {}):
                        self._count(call)
                except (LookupError, TypeError, AttributeError):
                    self._history.skipped += 1

    def _dating(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        """A session covers its whole time, calls or none: from its first record to its last."""
        dated, last = False, b""
        for line in lines:
            dated = dated or self._date(line)
            last = line if line.endswith(b"}") and b'"timestamp"' in line else last
            yield line
        self._date(last)

    def _date(self, line: bytes) -> bool:
        if stamp := _TIMESTAMP.search(line):
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(stamp[1].decode()).astimezone(UTC)
                self._history.cover(max(moment.timestamp(), 0))
                return True
        return False

    def _count(self, call: ToolCall) -> None:
        # Resumed and forked sessions repeat records, under the same ids.
        if call.id and self._is_repeat(hash(call.id)):
            return
        if not (relay := _GATEWAY_CALL.fullmatch(call.name)):
            self._history.calls[call.name] += 1
        elif name := relay[1] or _named_in(call.arguments):
            self._history.relayed[name] += 1

    def _is_repeat(self, identity: int) -> bool:
        """Only the latest calls are remembered, so that memory stays flat."""
        if identity in self._recent or identity in self._older:
            return True
        if len(self._recent) == _CALLS_REMEMBERED:
            self._older, self._recent = self._recent, set()
        self._recent.add(identity)
        return False


def _named_in(arguments: Any) -> str | None:
    record = arguments if isinstance(arguments, dict) else parse_record(arguments or "")
    name = (record or {}).get("name")
    return name if isinstance(name, str) else None
