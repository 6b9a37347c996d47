"""Writes a plan into a policy file's text, and leaves the rest of it as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import tomlkit
from tomlkit import TOMLDocument

from tooltax._util.text import plural
from tooltax.errors import TooltaxError
from tooltax.planning.read_write_hints import Guess
from tooltax.planning.user_edits import (
    TIERS,
    ListEntry,
    UserEdits,
    as_list,
    entries_in,
    entries_of,
    is_plans_comment,
    record_of,
    toml_string,
)
from tooltax.policy import Merge, Policy, Split

_NEW_FILE = """\
# Written by `tooltax plan`. Edit it freely: the next plan keeps your edits and comments.
format = 1

# "read-write" keeps every tool callable. "read-only" switches off those that can write.
access = "read-write"

# "static" shows every tool whole, and "brief" shortens those that are not eager.
# "progressive" shows only what is below, and the model searches for the rest.
mode = "progressive"

# Results are compacted, and clipped to this many tokens with the rest in reach. "compact"
# only compacts, and "raw" leaves them alone.
results = 5000

# Marks the eager tools, so that a client that defers tools still loads them.
always_load = false

# Shown whole.
eager = []

# Shown as one line each.
listed = []

# Shown by name alone, which is enough to spare a search.
named = []

# Never shown, found or called, such as "*delete*".
deny = []

# You are asked before each call, such as of "@destructive". A client that cannot ask
# has these calls refused, so plan adds none by itself.
confirm = []

# A tool without hints counts as writing. Commented lines in these two lists are guesses,
# which do nothing until you check one and remove its `#`.
read_only = []
writes = []
"""
_GUARDS = ("allow", "deny", "confirm", "read_only", "writes")


def policy_text(
    policy: Policy, edits: UserEdits, calls: Mapping[str, int], guesses: Sequence[Guess]
) -> str:
    """Return the file's text with the plan's settings, tiers, guards and transforms in it."""
    document, saved = tomlkit.parse(edits.text or _NEW_FILE), edits.saved
    for key in ("access", "mode", "results", "always_load"):
        if getattr(policy, key) != getattr(saved, key):
            document[key] = getattr(policy, key)
    for key in TIERS:
        _write_tier(document, key, getattr(policy, key), getattr(edits.own, key), calls)
    fresh = [guess for guess in guesses if guess.tool.server not in edits.guessed]
    for key in _GUARDS:
        added = [
            name for name in getattr(policy, key) or () if name not in (getattr(saved, key) or ())
        ]
        entries = [*map(ListEntry, added), *_proposals(key, fresh)]
        if entries or (getattr(policy, key) is not None and getattr(saved, key) is None):
            document[key] = as_list([*entries_of(document, key), *entries])
    for key in (key for key in policy.tools if key not in saved.tools):
        tables = document.setdefault("tools", tomlkit.table(is_super_table=True))
        tables[key] = {"results": policy.tools[key].results}
    orphans = [
        *_write_transforms(document, "merge", policy.merge, saved.merge),
        *_write_transforms(document, "split", policy.split, saved.split),
    ]
    edits = replace(edits, guessed=edits.guessed | {guess.tool.server for guess in fresh})
    parts = [document.as_string().rstrip(), "\n".join(orphans), record_of(policy, edits)]
    text = "\n\n".join(filter(None, parts))
    if edits.text and Policy.parse(text, "the edited policy") != policy:
        raise TooltaxError("This policy's layout cannot be edited safely. Name another -o.")
    return text


def _write_tier(
    document: TOMLDocument,
    key: str,
    wanted: Sequence[str],
    own: Sequence[str],
    calls: Mapping[str, int],
) -> None:
    old = entries_of(document, key)
    kept = [entry for entry in old if entry.value in own or not is_plans_comment(entry.comments)]
    counts = {entry.value: entry.beside for entry in old}
    counts |= {name: f"# {plural(calls[name], 'call')}" for name in wanted if calls.get(name)}
    plans = [ListEntry(name, beside=counts.get(name, "")) for name in wanted if name not in own]
    # Comments that end the list stay there: above an entry, they would make it the user's.
    entries = sorted([*kept, *plans], key=lambda entry: entry.value is None)
    if entries != old:
        document[key] = as_list(entries)


def _proposals(key: str, guesses: Sequence[Guess]) -> list[ListEntry]:
    lines = tuple(
        f"# {toml_string(guess.tool.key)},"
        for guess in guesses
        if key == ("read_only" if guess.reads else "writes")
    )
    return [ListEntry(None, lines)] if lines else []


def _write_transforms(
    document: TOMLDocument,
    kind: str,
    wanted: Mapping[str, Merge | Split],
    saved: Mapping[str, Merge | Split],
) -> list[str]:
    """Update the tables of one kind, and return the comments of those that have gone."""
    orphans: list[str] = []
    for key in (key for key in saved if wanted.get(key) != saved[key]):
        table = document[kind].pop(key)
        source = f"{table.trivia.comment}\n{table.as_string()}"
        orphans += [comment for entry in entries_in(source) for comment in entry.comments]
    if kind in document and not document[kind] and saved:
        del document[kind]
    # A file that spells these tables inline, or with dots, can take no header among them.
    inline = kind in document and not re.search(rf"^\s*\[\s*{kind}\b", document.as_string(), re.M)
    for key in (key for key in wanted if saved.get(key) != wanted[key]):
        table = tomlkit.inline_table() if inline else tomlkit.table()
        table.update(_fields(wanted[key]))
        document.setdefault(kind, tomlkit.table(is_super_table=True))[key] = table
    return orphans


def _fields(transform: Merge | Split) -> dict[str, object]:
    if isinstance(transform, Split):
        return {"by": transform.by}
    fields: dict[str, object] = {} if transform.by == "action" else {"by": transform.by}
    return fields | {"tools": as_list(map(ListEntry, transform.tools))}
