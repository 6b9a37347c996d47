"""Tells the user's part of a policy file from plan's, by the record that plan leaves in it.

What the record holds and the file still has, unchanged, is plan's. What the file has besides is
the user's, and what it has lost, the user has declined. Guards are never in the record.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeVar

import tomlkit
from tomlkit.items import Item

from tooltax._util.text import unix_newlines
from tooltax.catalog import digest
from tooltax.errors import TooltaxError
from tooltax.policy import Merge, Policy, Split
from tooltax.results import CLIPPED_TO

RECORD_HEADING = "# What plan last wrote. By this it tells your edits from its own: leave it as is."
TIERS = ("eager", "listed", "named")

_SETTINGS = ("mode", "results", "always_load")
_RECORDED = "mode|results|always_load|eager|listed|named|tables|recuts|declined|guessed"
# A formatter may have indented a line or spaced its `#`.
_RECORD_LINE = re.compile(rf'^[ \t]*# ?planned ({_RECORDED}) (["\[].*)\n?', re.M)
_COUNT = re.compile(r"# [\d,]+ calls?")

Transform = TypeVar("Transform", Merge, Split)

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_PART = re.compile(
    rf"(?P<string>{_STRING})(?:[ \t,]*(?P<beside>#[^\n]*))?|(?P<alone>#[^\n]*)", re.S
)

NEW_POLICY = Policy("read-write", results=CLIPPED_TO)
"""What a new file says before anything is planned."""


@dataclass(frozen=True)
class UserEdits:
    """What a policy file holds, and which part is the user's. `UserEdits()` is no file."""

    text: str = ""
    """The file without the record."""
    saved: Policy = NEW_POLICY
    """All that the file says."""
    own: Policy = NEW_POLICY
    """The same without plan's entries, merges and splits."""
    chosen: frozenset[str] = frozenset()
    """Which of `mode`, `results` and `always_load` the user has set."""
    declined: frozenset[str] = frozenset()
    """What the user has deleted: an entry as its key, a table as `[KEY]`."""
    guessed: frozenset[str] = frozenset()
    """The servers for which reads and writes have been proposed."""
    newline: str = "\n"


def read_edits(text: str, origin: str) -> UserEdits:
    if not text.strip():
        return UserEdits()
    newline = "\r\n" if "\r\n" in text else "\n"
    text = unix_newlines(text)
    saved, record = Policy.parse(text, origin), _record_in(text, origin)
    body = _RECORD_LINE.sub("", text).replace(f"{RECORD_HEADING}\n", "").rstrip() + "\n"
    document = tomlkit.parse(body)
    eager, listed, named = (
        tuple(
            entry.value
            for entry in entries_of(document, tier)
            if entry.value is not None
            if entry.value not in record.get(tier, ()) or not is_plans_comment(entry.comments)
        )
        for tier in TIERS
    )
    own = replace(
        saved,
        eager=eager,
        listed=listed,
        named=named,
        merge=_own_transforms(saved.merge, record.get("recuts", [])),
        split=_own_transforms(saved.split, record.get("recuts", [])),
    )
    proposed = {key for name in (*TIERS, "tables", "declined") for key in record.get(name, ())}
    proposed |= {f"[{mark.rpartition('@')[0]}]" for mark in record.get("recuts", ())}
    # A file with no `results` has raw ones, on which a program may rely.
    stated = {"results", *re.findall(r"^\s*(\w+)\s*=", body, re.M)}
    return UserEdits(
        body,
        saved,
        own,
        chosen=frozenset(
            name
            for name in _SETTINGS
            if record.get(name) != [str(getattr(saved, name))] and (record or name in stated)
        ),
        declined=frozenset(proposed - _held(saved)),
        guessed=frozenset(record.get("guessed", ())),
        newline=newline,
    )


def is_plans_comment(comments: tuple[str, ...]) -> bool:
    """Say whether plan wrote these. An entry that the user has commented on is theirs."""
    return all(map(_COUNT.fullmatch, comments))


def record_of(policy: Policy, edits: UserEdits) -> str:
    """Return the record to leave under a file that holds `policy`."""
    own = edits.own
    transforms: dict[str, Merge | Split] = {**policy.merge, **policy.split}
    record = {
        **{key: [] if key in edits.chosen else [str(getattr(policy, key))] for key in _SETTINGS},
        "eager": [key for key in policy.eager if key not in own.eager],
        "listed": [key for key in policy.listed if key not in own.listed],
        "named": [key for key in policy.named if key not in own.named],
        "tables": [] if "results" in edits.chosen else [f"[tools.{key}]" for key in policy.tools],
        "recuts": [
            _mark(key, transform)
            for key, transform in transforms.items()
            if key not in {*own.merge, *own.split}
        ],
        "declined": sorted(edits.declined - _held(policy)),
        "guessed": sorted(edits.guessed),
    }
    lines = (
        f"#planned {name} {json.dumps(values)}"
        for name, values in record.items()
        if values or name == "mode"
    )
    return "\n".join([RECORD_HEADING, *lines, ""])


def _held(policy: Policy) -> set[str]:
    tables = (f"[{key}]" for key in (*policy.merge, *policy.split))
    overrides = (f"[tools.{key}]" for key in policy.tools)
    return {*policy.eager, *policy.listed, *policy.named, *tables, *overrides}


def _record_in(text: str, origin: str) -> dict[str, list[str]]:
    try:
        return {
            name: [*map(str, json.loads(values))] for name, values in _RECORD_LINE.findall(text)
        }
    except (ValueError, TypeError, RecursionError) as error:
        raise TooltaxError(
            f"{origin}: a `#planned` line is damaged. Delete those lines: plan then takes all "
            "that the file holds for yours."
        ) from error


def _own_transforms(transforms: Mapping[str, Transform], marks: list[str]) -> dict[str, Transform]:
    return {
        key: transform
        for key, transform in transforms.items()
        if _mark(key, transform) not in marks
    }


def _mark(key: str, transform: Merge | Split) -> str:
    """Digest the fields that are set, so that one added in a later release changes no mark."""
    return (
        f"{key}@{digest({name: value for name, value in asdict(transform).items() if value})[:8]}"
    )


class ListEntry(NamedTuple):
    """A name in one of a policy's lists, with the comments that stand by it."""

    value: str | None
    """None for the comments that end a list."""
    above: tuple[str, ...] = ()
    beside: str = ""

    @property
    def comments(self) -> tuple[str, ...]:
        return (*self.above, self.beside) if self.beside else self.above


def entries_of(document: tomlkit.TOMLDocument, key: str) -> list[ListEntry]:
    """Read the list under this top-level key of a valid policy."""
    return list(entries_in(document[key].as_string())) if key in document else []


def entries_in(source: str) -> Iterator[ListEntry]:
    above: list[str] = []
    for part in _PART.finditer(source):
        if part["alone"]:
            above.append(part["alone"].rstrip())
        else:
            value = tomllib.loads(f"value = {part['string']}")["value"]
            yield ListEntry(value, tuple(above), (part["beside"] or "").rstrip())
            above = []
    if above:
        yield ListEntry(None, tuple(above))


def as_list(entries: Iterable[ListEntry]) -> Item:
    lines: list[str] = []
    for value, above, beside in entries:
        lines += above
        lines += [] if value is None else [f"{toml_string(value)},  {beside}".rstrip()]
    return tomlkit.value(
        "".join(["[", *(f"\n  {line}" for line in lines), "\n]" if lines else "]"])
    )


def toml_string(name: str) -> str:
    """Quote a name for TOML on one line, whatever a server has put in it."""
    return re.sub(
        r"[^\x20-\x7e]",
        lambda odd: odd[0] if odd[0].isprintable() else f"\\U{ord(odd[0]):08x}",
        json.dumps(name, ensure_ascii=False),
    )
