"""Reads version 0.1's install record, which holds the entries that moved behind its gateway."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tooltax._util.reading import parse_document, read_text, stored_format
from tooltax.catalog import Json
from tooltax.clients.dialect import Scope
from tooltax.clients.registry import CLIENTS
from tooltax.errors import TooltaxError

RECORD_NAME = "install-record.json"

_FORMAT = 1
_HEADER = "tooltax_install"
_REQUIRED = {"client": str, "scope": str, "file": str, "root": list}
_OPTIONAL = {"project": str, "locations": dict, "seen_by": list}


@dataclass(frozen=True)
class Record:
    client: str
    scope: Scope
    file: Path
    root: tuple[str, ...]
    """The keys that lead to the entries in `file`."""
    entries: Json = field(repr=False)
    """By name, unexpanded, in the client's own dialect."""
    project: Path | None = None
    locations: Mapping[str, str] = field(default_factory=dict)
    """The variables that move the client's files, which it may not pass on to the gateway."""
    seen_by: tuple[str, ...] = ()
    """Who could read the entries while they were in `file`: "git", "others"."""

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise TooltaxError(f"{path}: the install record is missing.")
        return cls.of(parse_document(read_text(path), str(path)), path)

    @classmethod
    def of(cls, document: Any, path: Path) -> Self:
        if not is_record(document):
            raise TooltaxError(f"{path}: is not an install record: it has no `{_HEADER}`.")
        stored_format(document, _FORMAT, str(path))
        header, entries = document[_HEADER], document.get("entries")
        if not isinstance(entries, dict):
            raise TooltaxError(f"{path}: `entries` must map names to servers.")
        if key := _invalid_key(header):
            raise TooltaxError(f"{path}: `{_HEADER}.{key}` is not as tooltax wrote it.")
        return cls(
            header["client"],
            header["scope"],
            Path(header["file"]),
            tuple(header["root"]),
            entries,
            Path(header["project"]) if header.get("project") else None,
            {name: str(value) for name, value in (header.get("locations") or {}).items()},
            tuple(header.get("seen_by") or ()),
        )


def is_record(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get(_HEADER), dict)


def _invalid_key(header: Json) -> str | None:
    for key, kind in (_REQUIRED | _OPTIONAL).items():
        value = header.get(key)
        if not (isinstance(value, kind) or (value is None and key in _OPTIONAL)):
            return key
    sound = {
        "client": header["client"] in CLIENTS,
        "scope": header["scope"] in ("user", "local", "project"),
        "root": all(isinstance(key, str) for key in header["root"]),
    }
    return next((key for key, is_sound in sound.items() if not is_sound), None)
