"""Tells the user's part of a policy file from plan's, by the record that plan leaves in it.

What the record holds and the file still has, unchanged, is plan's. What the file has besides is
the user's, and what it has lost, the user has declined. Guards are never in the record.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

import tomlkit

from tooltax._util.text import unix_newlines
from tooltax.catalog import digest
from tooltax.errors import TooltaxError
from tooltax.planning.lists import entries_of
from tooltax.policy import Merge, Policy, Split

RECORD_HEADING = "# What plan last wrote. By this it tells your edits from its own: leave it as is."
TIERS = ("eager", "listed")

_RECORDED = "mode|always_load|eager|listed|recuts|declined|guessed"
# A formatter may have indented a line or spaced its `#`.
_RECORD_LINE = re.compile(rf'^[ \t]*# ?planned ({_RECORDED}) (["\[].*)\n?', re.M)
_COUNT = re.compile(r"# [\d,]+ calls?")

Recut = TypeVar("Recut", Merge, Split)


@dataclass(frozen=True)
class Edits:
    """`Edits()` is no file at all."""

    text: str = ""
    """The file without the record."""
    saved: Policy = field(default_factory=lambda: Policy("read-write"))
    """All that the file says."""
    own: Policy = field(default_factory=lambda: Policy("read-write"))
    """The same without plan's entries, merges and splits."""
    chosen: frozenset[str] = frozenset()
    """Which of `mode` and `always_load` the user has set."""
    declined: frozenset[str] = frozenset()
    """What the user has deleted: an entry as its key, a table as `[KEY]`."""
    guessed: frozenset[str] = frozenset()
    """The servers for which reads and writes have been proposed."""
    newline: str = "\n"


def read_edits(text: str, origin: str) -> Edits:
    if not text.strip():
        return Edits()
    newline = "\r\n" if "\r\n" in text else "\n"
    text = unix_newlines(text)
    saved, record = Policy.parse(text, origin), _record_in(text, origin)
    body = _RECORD_LINE.sub("", text).replace(f"{RECORD_HEADING}\n", "").rstrip() + "\n"
    document = tomlkit.parse(body)
    eager, listed = (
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
        merge=_own_recuts(saved.merge, record.get("recuts", [])),
        split=_own_recuts(saved.split, record.get("recuts", [])),
    )
    proposed = {key for name in (*TIERS, "declined") for key in record.get(name, ())}
    proposed |= {f"[{mark.rpartition('@')[0]}]" for mark in record.get("recuts", ())}
    settings = {"mode": saved.mode, "always_load": str(saved.always_load)}
    return Edits(
        body,
        saved,
        own,
        chosen=frozenset(
            name
            for name, value in settings.items()
            if record.get(name) != [value] and (record or re.search(rf"^\s*{name}\s*=", body, re.M))
        ),
        declined=frozenset(proposed - _held(saved)),
        guessed=frozenset(record.get("guessed", ())),
        newline=newline,
    )


def is_plans_comment(comments: tuple[str, ...]) -> bool:
    """An entry that the user has commented on is theirs."""
    return all(map(_COUNT.fullmatch, comments))


def record_of(policy: Policy, edits: Edits) -> str:
    """The record to leave under a file that holds `policy`."""
    own = edits.own
    recuts: dict[str, Merge | Split] = {**policy.merge, **policy.split}
    record = {
        "mode": [] if "mode" in edits.chosen else [policy.mode],
        "always_load": [] if "always_load" in edits.chosen else [str(policy.always_load)],
        "eager": [key for key in policy.eager if key not in own.eager],
        "listed": [key for key in policy.listed if key not in own.listed],
        "recuts": [
            _mark(key, one) for key, one in recuts.items() if key not in {*own.merge, *own.split}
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
    return {*policy.eager, *policy.listed, *(f"[{key}]" for key in (*policy.merge, *policy.split))}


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


def _own_recuts(recuts: Mapping[str, Recut], marks: list[str]) -> dict[str, Recut]:
    return {key: one for key, one in recuts.items() if _mark(key, one) not in marks}


def _mark(key: str, recut: Merge | Split) -> str:
    """Of the fields that are set, so that a field added in a later release changes no mark."""
    return f"{key}@{digest({name: value for name, value in asdict(recut).items() if value})[:8]}"
