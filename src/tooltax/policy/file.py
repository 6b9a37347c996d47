"""Reading a policy strictly, with mistakes told in the words of the person who typed it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tooltax._util.reading import parse_toml, stored_format
from tooltax._util.text import one_line, unix_newlines
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.policy.model import AuditSettings, Merge, Override, Policy, Split, Tightening
from tooltax.policy.patterns import GROUPS, Entry
from tooltax.schema import ArgumentCheck

FORMAT = 1

_TABLES = {"tools": Override, "merge": Merge, "split": Split, "audit": AuditSettings}
_WITH_GROUPS = ("allow", "deny", "confirm", "by_name")
_EXPECTED = {
    "tuple_type": 'a list, such as ["a", "b"]',
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "float_type": "a number",
    "dict_type": "a table",
    "dataclass_type": "a table",
}
_NO_FORMAT = "\\ [(%~{"  # Text that every known format refuses.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")


def parse_policy(text: str, origin: str) -> Policy:
    table = parse_toml(unix_newlines(text), origin)
    stored_format(table, FORMAT, origin)
    table.pop("format", None)
    try:
        # By way of JSON, strict mode takes tables for dataclasses, and dates become text.
        as_json = json.dumps(table, default=lambda moment: moment.isoformat(), allow_nan=False)
        policy = _adapter().validate_json(as_json, strict=True)
    except ValidationError as error:
        raise TooltaxError(f"{origin}: {_in_plain_words(error.errors()[0])}") from error
    except ValueError as error:
        raise TooltaxError(f"{origin}: holds inf or nan, which is not a finite number.") from error
    except RecursionError as error:
        raise TooltaxError(f"{origin}: is nested too deeply to be read.") from error
    for mistake in (*_entry_mistakes(policy), *_recut_mistakes(policy), *_limit_mistakes(policy)):
        raise TooltaxError(f"{origin}: {one_line(mistake)}")
    return policy


@cache
def _adapter() -> TypeAdapter[Policy]:
    return TypeAdapter(Policy)


def _in_plain_words(error: Any) -> str:
    place = error["loc"]
    if error["type"] == "unexpected_keyword_argument":
        return _unknown_key(place)
    if error["type"] == "literal_error":
        expected = error["ctx"]["expected"].replace("'", '"')
    elif not (expected := _EXPECTED.get(error["type"], "")):
        return f"cannot be read: {error['msg']}."
    subject = f"`{_dotted(place)}`"
    if isinstance(place[-1], int):
        subject = f"item {place[-1] + 1} of {subject}"
    found = one_line(json.dumps(error["input"], ensure_ascii=False), 60)
    return f"{subject} must be {expected}, not {found}."


def _unknown_key(place: Sequence[Any]) -> str:
    *table, key = place
    kind = Tightening if len(table) > 2 else _TABLES[table[0]] if table else Policy
    known = [field.name for field in fields(kind)] + ([] if table else ["format"])
    where = f" in [{_dotted(table)}]" if table else ""
    if table and key in {"format", *(field.name for field in fields(Policy))}:
        cure = " It belongs at the top of the file, above the first [table]."
    else:
        cure = did_you_mean(key, known) or f" The keys here are {', '.join(known)}."
    return f"unknown key {one_line(key, 60)!r}{where}.{cure}"


def _dotted(place: Sequence[Any]) -> str:
    return one_line(".".join(step for step in place if isinstance(step, str)), 200)


def _entry_mistakes(policy: Policy) -> Iterator[str]:
    for key in (*_WITH_GROUPS, "read_only", "writes", "eager", "listed"):
        for entry in map(Entry, getattr(policy, key) or ()):
            if not entry.text or entry.text.endswith(":"):
                yield f"`{key}` holds {entry.text!r}, which names nothing. Complete or remove it."
            elif entry.group and key not in _WITH_GROUPS:
                places = "`allow`, `deny`, `confirm` and `by_name`"
                yield f"`{key}` holds {entry.text!r}. Groups work in {places}."
            elif entry.group and entry.group not in GROUPS:
                cure = did_you_mean(entry.group, GROUPS) or f" There are {', '.join(GROUPS)}."
                yield f"`{key}` holds the unknown group {entry.group!r}.{cure}"


def _recut_mistakes(policy: Policy) -> Iterator[str]:
    names = [override.name for override in policy.tools.values() if override.name is not None]
    names += [group for split in policy.split.values() for group in split.groups]
    for name in names:
        if not _PLAIN_NAME.fullmatch(name):
            yield f"{name!r} cannot name a tool. Use letters, digits, `_` and `-`."
    for key, merge in policy.merge.items():
        if not merge.tools and not merge.actions:
            yield f"[merge.{key}] needs `tools`, the list of the tools to merge."
        for action in merge.actions.keys() & merge.tools:
            yield f"[merge.{key}] has two actions named {action!r}. Rename one."
    for key, split in policy.split.items():
        operations = [name.casefold() for group in split.groups.values() for name in group]
        if len(set(operations)) < len(operations):
            yield f"[split.{key}] names an operation twice. Put each in one group."


def _limit_mistakes(policy: Policy) -> Iterator[str]:
    for key, override in policy.tools.items():
        for name, tightening in override.tighten.items():
            place = f"`tools.{key}.tighten.{name}`"
            if name in override.fixed:
                yield f"{place} is also fixed. Keep one of the two."
            elif fault := _tightening_fault(tightening):
                yield f"{place} {fault}."


def _tightening_fault(tightening: Tightening) -> str | None:
    if tightening.enum == ():
        return "has an empty `enum`, which no value fits"
    # A schema that does not compile accepts everything, so this one would not be enforced.
    probe = ArgumentCheck({"type": "string", "pattern": tightening.pattern or ""})
    if not probe.faults(None):
        return "has a `pattern` that is not a regular expression"
    probe = ArgumentCheck({"format": tightening.format or "date"}, formats=True)
    if not probe.faults(_NO_FORMAT):
        return "has an unknown `format`. Use one of JSON Schema's, such as date, email or uuid"
    return None
