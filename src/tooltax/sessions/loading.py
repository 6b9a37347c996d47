"""Streams the sessions of histories, each request once, through a cache for each file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from tooltax._util.cache import Cache
from tooltax.errors import TooltaxError
from tooltax.sessions.files import (
    HISTORY_CLIENTS,
    HistoryFile,
    client_reader,
    is_log,
    named_files,
    own_files,
    reader_of,
)
from tooltax.sessions.log import log_folder
from tooltax.sessions.model import Reading, Session

GATEWAY = "gateway"
TRACES = "traces"

_FILES_PER_BATCH = 100
_SAMPLED_CHARACTERS = 2**18
"""Compacting is slow, so after this much only a tool that has no sample yet is sampled."""


@dataclass
class History:
    """All that was read of one origin."""

    origin: str
    """A client's id, `GATEWAY` or `TRACES`."""
    named: bool = False
    """The user pointed to it, rather than it being found."""
    files: int = 0
    first: float | None = None
    last: float | None = None
    has_records: bool = False
    skipped: int = 0
    """Lines that are cut off or of an unknown kind."""
    unreadable: int = 0
    """Files that could not be read to their end."""

    @property
    def title(self) -> str:
        if self.origin in HISTORY_CLIENTS:
            return f"{HISTORY_CLIENTS[self.origin]}'s history"
        return "the gateway's log" if self.origin == GATEWAY else "recorded requests"

    def cover(self, moment: float | None) -> None:
        self.has_records = True
        if moment is not None:
            self.first = moment if self.first is None else min(self.first, moment)
            self.last = moment if self.last is None else max(self.last, moment)


class Histories:
    """Iterates once over the sessions in these files and folders, or else in the user's own.

    Requests that are copies, or from before the time `since`, have the `number` 0.
    """

    def __init__(
        self,
        paths: Sequence[Path] = (),
        *,
        client: str | None = None,
        since: float | None = None,
        logs: bool = False,
    ) -> None:
        self.named = bool(paths)
        self.read: dict[str, History] = {}
        """By origin, what has been read so far."""
        self.late_output = Counter[str]()
        """By model, the output tokens that only a later copy of a request has."""
        self.compacted: dict[str, tuple[int, int]] = {}
        """By tool, the tokens of some of its results, before and after they are compacted."""
        self.recording: Path | None = None
        """The largest of the files from which other commands can take their tools."""
        self._sampled = 0
        self._client, self._since, self._takes_logs = client, since, logs
        self._files = named_files(paths) if paths else own_files(client)
        self._understood = {file.argument for file in self._files if not file.stamp}
        self.logs = self._take_logs() if logs else []
        """The gateway's usage logs among the files, if they were asked for."""
        self._waiting = dict.fromkeys(self._files)
        self._ends: set[int] = set()
        """The last request of each session whose ids come from content."""
        self._billed: set[str] = set()
        self._seen: dict[int, tuple[str, int]] = {}
        self._same_as: dict[str, str] = {}
        self._cache = Cache("sessions")

    def __iter__(self) -> Iterator[Session]:
        since = self._since or 0
        recent = [file for file in self._files if file.modified >= since]
        # An older copy may end within a request, so the fullest copy is the one that counts.
        yield from self._parents_first(sorted(recent, key=lambda file: -file.size))
        for argument in {file.argument for file in recent} - self._understood - {None}:
            log = "the gateway's usage log, " if self._takes_logs else ""
            raise TooltaxError(
                f"{argument}: is not {log}a history of "
                f"{', '.join(HISTORY_CLIENTS.values())}, or a log of requests."
            )

    def stamp(self) -> bytes:
        """Return bytes that change whenever one of the files does, or the code that reads them."""
        files = (os.fsencode(file.path) + file.stamp for file in self._files)
        return _code_stamp() + b"".join(files) + b"\0"

    def count(self, session_ids: Iterable[str]) -> int:
        """Count sessions, with each subagent, fork and resumption as part of its first session."""
        return len({self._first_of(session_id) for session_id in session_ids})

    def _first_of(self, session_id: str) -> str:
        while session_id in self._same_as:
            session_id = self._same_as[session_id]
        return session_id

    def _join(self, later: str, earlier: str) -> None:
        if (later := self._first_of(later)) != (earlier := self._first_of(earlier)):
            self._same_as[later] = earlier

    def _take_logs(self) -> list[Path]:
        if not self.named:
            return sorted(log_folder().glob("*.jsonl"))
        logs = dict.fromkeys(file for file in self._files if is_log(file.path))
        self._understood.update(file.argument for file in logs)
        self._files = [file for file in self._files if file not in logs]
        return [file.path for file in logs]

    def _parents_first(self, files: list[HistoryFile]) -> Iterator[Session]:
        """A fork's copies have new times, so only its parent's file tells them from requests."""
        for file, reading in self._readings(files):
            for origin in {session.origin for session in reading.sessions} - {""}:
                parents = [other for other in self._waiting if origin in other.path.name]
                yield from self._parents_first(sorted(parents, key=lambda file: -file.size))
            yield from self._sessions(file, reading)

    def _readings(self, files: list[HistoryFile]) -> Iterator[tuple[HistoryFile, Reading]]:
        decoder = msgspec.msgpack.Decoder(Reading)
        for start in range(0, len(files), _FILES_PER_BATCH):
            some = files[start : start + _FILES_PER_BATCH]
            batch = {ascii(str(file.path)): file for file in some if file.stamp}
            stored, fresh = self._cache.get_many(batch), {}
            for key, file in batch.items():
                if file not in self._waiting:
                    continue
                del self._waiting[file]
                stamp = _code_stamp() + file.stamp
                if (entry := stored.get(key, b"")).startswith(stamp):
                    yield file, decoder.decode(entry[len(stamp) :])
                elif (reading := self._read(file)) is not None:
                    # A name that is not text, or an absurd number, only keeps it out of the cache.
                    with suppress(UnicodeEncodeError, OverflowError):
                        fresh[key] = stamp + msgspec.msgpack.encode(reading)
                    yield file, reading
            self._cache.put_many(fresh)

    def _read(self, file: HistoryFile) -> Reading | None:
        from tooltax.sessions.attribution import attribute

        try:
            reader = client_reader(file.client) if file.client else reader_of(file.path)
            if reader is None:
                return None
            reading = reader.read(file.path)
        except (OSError, TooltaxError) as error:
            if file.argument and file.argument.is_file():
                if isinstance(error, TooltaxError):
                    raise
                raise TooltaxError(f"{file.argument}: cannot be read: {error.strerror}.") from error
            self._understood.add(file.argument)
            self._history(file.client or TRACES).unreadable += 1
            return None
        for session in reading.sessions:
            attribute(session)
        for tool, text in reading.samples.items():
            if self._sampled < _SAMPLED_CHARACTERS or tool not in self.compacted:
                self._sampled += len(text)
                reading.compacted[tool] = _compacted(tool, text)
        reading.samples = {}
        return reading

    def _history(self, origin: str) -> History:
        return self.read.setdefault(origin, History(origin, self.named))

    def _sessions(self, file: HistoryFile, reading: Reading) -> Iterator[Session]:
        self._understood.add(file.argument)
        client = reading.sessions[0].client if reading.sessions else file.client
        history = self._history(client if client in HISTORY_CLIENTS else TRACES)
        history.files += 1
        if reading.is_source and not self.recording:
            is_named = file.argument and file.argument.is_file()
            self.recording = file.argument if is_named else file.path
        history.skipped += reading.skipped
        for tool, (before, after) in reading.compacted.items():
            sums = self.compacted.get(tool, (0, 0))
            self.compacted[tool] = sums[0] + before, sums[1] + after
        for session in reading.sessions:
            if self._client and session.client not in ("", self._client):
                continue
            history.cover(session.start)
            if session.parent:
                self._join(session.id, session.parent)
            if self._number(session):
                history.cover(session.requests[0].time)
                history.cover(session.requests[-1].time)
                yield session

    def _number(self, session: Session) -> bool:
        """Number the requests that count, and say whether there are any."""
        seen, since, counts = self._seen, self._since or 0, False
        if any(request.usage for request in session.requests):
            self._billed.add(session.id)
        elif session.id in self._billed:
            return False  # It was copied before its first response had ended.
        is_own_run = session.ids_from_content and self._only_starts_alike(session)
        for number, request in enumerate(session.requests, 1):
            if request.id:
                key, output = hash(request.id), request.usage.output if request.usage else 0
                if key in seen and not is_own_run:
                    first, counted = seen[key]
                    self._join(session.id, first)
                    if output > counted and (request.time or since) >= since:
                        self.late_output[request.model] += output - counted
                        seen[key] = first, output
                    continue
                seen[key] = session.id, output
            if (request.time or since) >= since:
                request.number, counts = number, True
        return counts

    def _only_starts_alike(self, session: Session) -> bool:
        """Tell another run of the same task from a copy, where one holds the other's end."""
        keys = [hash(request.id) for request in session.requests]
        if keys[-1] in self._seen:
            return False
        is_own_run = self._ends.isdisjoint(keys)
        self._ends.add(keys[-1])
        return is_own_run


def _compacted(tool: str, text: str) -> tuple[int, int]:
    from tooltax.results import shape_result  # Most histories have no server's results.

    result = {"content": [{"type": "text", "text": text}]}
    shaped = shape_result(result, "compact", tool={"name": tool.rpartition("__")[2]})
    return shaped.tokens_before, shaped.tokens_after


@cache
def _code_stamp() -> bytes:
    """Identify this version of the code, so that no other one's readings and totals are used."""
    root = Path(__file__).parents[1]
    sources = [*root.glob("sessions/**/*.py"), *root.glob("profile/*.py")]
    return b"%d " % sum(source.stat().st_mtime_ns for source in sources)
