"""Recognises the entries that start tooltax's gateway, and finds the entries behind them."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from tooltax.clients.dialect import Entry
from tooltax.clients.entries import command_words
from tooltax.clients.profile import ClientProfile
from tooltax.clients.record import RECORD_NAME, Record
from tooltax.errors import TooltaxError


@dataclass(frozen=True)
class InstalledGateway:
    """The entry that version 0.1's `install` wrote. Those behind it have its `record`."""

    entry: Entry
    record: Path

    @classmethod
    def of(cls, entry: Entry) -> "InstalledGateway | None":
        source = _after("serve", command_words(entry.raw))
        is_record = source and PureWindowsPath(source).name == RECORD_NAME
        return cls(entry, Path(source)) if source and is_record else None

    def option(self, name: str) -> str | None:
        """Return the value of an option of its command."""
        return _after(name, self._arguments)

    @property
    def _arguments(self) -> list[str]:
        """Returns the arguments after the record, with `--name=value` as two."""
        words = command_words(self.entry.raw)
        rest = words[words.index("serve") + 2 :]
        return [part for word in rest for part in word.split("=", word.startswith("--"))]


def name_limit(profile: ClientProfile, most: int) -> int:
    """Return the longest tool name that leaves room for the client's prefix, in any scope."""
    naming = profile.naming
    return (
        min(most, naming.limit - len(naming.full("tooltax-project", ""))) if naming.limit else most
    )


def runs_gateway(entry: Entry) -> bool:
    """Say whether the entry starts a gateway, even one that was written by hand."""
    words = " ".join(command_words(entry.raw))
    return bool(
        re.search(r"\btooltax(\.exe|[@=]\S*)? serve\b", words) or InstalledGateway.of(entry)
    )


def may_serve_itself(entry: Entry) -> bool:
    """Say whether the entry starts a gateway whose sources may include this very entry."""
    sources = command_words(entry.raw)
    circular = any(
        word.startswith("--client") or PureWindowsPath(word).name in (entry.file.name, RECORD_NAME)
        for word in sources
    )
    return circular and runs_gateway(entry)


def entries_behind(gateway: Entry, path: Path, record: Record) -> list[Entry]:
    """Return the record's entries as if they stood in the gateway's file and scope."""
    return [
        replace(gateway, name=name, raw=raw, path=(*gateway.path[:-1], name), record=path)
        for name, raw in record.entries.items()
    ]


def seen_through(entries: list[Entry]) -> list[Entry]:
    """Replace each gateway in a table by the entries behind it that the table does not have."""
    direct = {entry.name for entry in entries if not InstalledGateway.of(entry)}
    seen = []
    for entry in entries:
        if not (gateway := InstalledGateway.of(entry)):
            seen.append(entry)
            continue
        try:
            behind = entries_behind(entry, gateway.record, Record.load(gateway.record))
        except TooltaxError as error:
            seen.append(replace(entry, error=str(error)))
        else:
            seen += [moved for moved in behind if moved.name not in direct]
    return seen


def _after(word: str, words: list[str]) -> str | None:
    return next((second for first, second in pairwise(words) if first == word), None)
