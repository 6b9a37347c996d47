"""Finds the files that hold sessions, and the reader for each."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from tooltax._util.jsonl import read_lines
from tooltax.errors import TooltaxError
from tooltax.sessions.log import is_measurement, logged_call
from tooltax.sessions.model import Reader

# For each client: its name, its reader's module, and its files within the folders of its history.
_HISTORIES = {
    "claude-code": ("Claude Code", "claude_code", ["**/*.jsonl"]),
    "codex": ("Codex", "codex", ["**/*.jsonl", "**/*.jsonl.zst"]),
    "gemini": ("Gemini CLI", "gemini", ["*/chats/**/*.json", "*/chats/**/*.jsonl"]),
    "opencode": ("opencode", "opencode", ["opencode*.db", "storage/session/*/ses_*.json"]),
}
HISTORY_CLIENTS = {client: title for client, (title, _, _) in _HISTORIES.items()}

# What tells each history once a tool such as jq has indented it, sorted it or made an array of it.
_MARKS = {
    "claude-code": rb'"(parentUuid|parent_tool_use_id)"\s*:',
    "codex": rb'"type"\s*:\s*"(session_meta|turn_context)"',
    "gemini": rb'"projectHash"\s*:|"lastUpdated"\s*:[^{\[]*"messages"',
    "opencode": rb'"id"\s*:\s*"ses_',
}
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".jsonl.zst", ".har", ".db")
_HEAD = 2**18
_SHORT_HEAD = 2**13
"""Enough for most histories, which would otherwise be read nearly twice."""


@dataclass(frozen=True, eq=False)
class HistoryFile:
    path: Path
    stamp: bytes
    """Changes whenever the file does."""
    modified: float
    size: int
    client: str
    """Whose history it was found in. Empty for a file that the user has named."""
    argument: Path | None
    """The file or folder that the user named."""


def _file(path: Path, client: str = "", argument: Path | None = None) -> HistoryFile:
    """Describe a file. An empty one gets no stamp."""
    states = [file.stat() for file in (path, *_companions(path))]
    stamp = b"".join(b"%d %d " % (s.st_size, s.st_mtime_ns) for s in states if s.st_size)
    modified, size = max(s.st_mtime for s in states), sum(s.st_size for s in states)
    return HistoryFile(path, stamp and stamp + b"\n", modified, size, client, argument)


def _companions(path: Path) -> list[Path]:
    """List the other files that hold part of opencode's history, and so change it."""
    if path.name.endswith(".db"):
        return [journal] if (journal := path.with_name(path.name + "-wal")).exists() else []
    if path.name.startswith("ses_"):
        return sorted((path.parent.parent.parent / "message" / path.stem).glob("*.json"))
    return []


def own_files(only: str | None) -> list[HistoryFile]:
    from tooltax.clients import CLIENTS, Machine

    machine, files = Machine.current(), []
    for client, (_, _, patterns) in _HISTORIES.items():
        if only in (None, client):
            folders = filter(None, map(machine.locate, CLIENTS[client].history))
            found = (path for folder in folders for glob in patterns for path in folder.glob(glob))
            files += [_file(path, client) for path in sorted(found, key=str) if path.is_file()]
    return files


def named_files(paths: Sequence[Path]) -> list[HistoryFile]:
    files = []
    for path in paths:
        real = Path(os.path.realpath(path))
        try:
            if real.is_dir():
                found = (file for file in real.rglob("*") if file.name.endswith(_SUFFIXES))
                files += [_file(f, "", path) for f in sorted(found, key=str) if f.is_file()]
            elif path.exists() and not path.is_file():
                raise TooltaxError(f"{path}: is not a regular file. Save the history to one.")
            else:
                files.append(_file(real, "", path))
        except OSError as error:
            raise TooltaxError(f"{path}: cannot be read: {error.strerror}.") from error
    return list({file.path: file for file in reversed(files)}.values())[::-1]


@cache
def client_reader(client: str) -> Reader:
    reader: Reader = import_module(f"tooltax.sessions.histories.{_HISTORIES[client][1]}").READER
    return reader


def _head(path: Path, size: int = _HEAD) -> bytes:
    with path.open("rb") as stream:
        if stream.peek(2)[:2] == b'{"':
            return stream.read(size)
    head = bytearray()  # The file may be compressed, or in another encoding.
    for line in read_lines(path, foreign=True):
        head += line[:size] + b"\n"
        if len(head) >= size:
            break
    return bytes(head)


def reader_of(path: Path) -> Reader | None:
    for size in (_SHORT_HEAD, _HEAD):
        head = _head(path, size)
        for client in _HISTORIES:
            if (reader := client_reader(client)).recognizes(head):
                return reader
    if not head.startswith(b'{"'):
        for client, mark in _MARKS.items():
            if re.search(mark, head):
                return client_reader(client)
    from tooltax.sessions.readers import READERS

    return next((reader for reader in READERS if reader.recognizes(head)), None)


def is_log(path: Path) -> bool:
    from tooltax.sessions.histories.records import first_records

    try:
        records = first_records(_head(path))
        return any(logged_call(record) or is_measurement(record) for record in records)
    except OSError:
        return False
