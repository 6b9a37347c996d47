"""Reading a policy file strictly, with errors in the words of the person who typed it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from tooltax._util.reading import parse_toml, stored_format
from tooltax._util.text import one_line, unix_newlines
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.policy.model import Policy, Tightening
from tooltax.policy.patterns import GROUPS, PolicyEntry
from tooltax.results import parse_setting
from tooltax.schema import ArgumentCheck

FORMAT = 1

_WITH_GROUPS = ("allow", "deny", "confirm", "by_name")
_EXPECTED = {
    tuple: 'a list, such as ["a", "b"]',
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}
_NO_FORMAT = "\\ [(%~{"  # Text that every known format refuses.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")


Place = tuple[str | int, ...]


def parse_policy(text: str, origin: str) -> Policy:
    table = parse_toml(unix_newlines(text), origin)
    stored_format(table, FORMAT, origin)
    table.pop("format", None)
    try:
        # By way of JSON, dates become text.
        as_json = json.dumps(table, default=lambda moment: moment.isoformat(), allow_nan=False)
        policy: Policy = _convert(json.loads(as_json), Policy, ())
        for setting in policy.results_settings:
            parse_setting(setting)
    except TooltaxError as error:
        raise TooltaxError(f"{origin}: {error}") from error
    except ValueError as error:
        raise TooltaxError(f"{origin}: holds inf or nan, which is not a finite number.") from error
    except RecursionError as error:
        raise TooltaxError(f"{origin}: is nested too deeply to be read.") from error
    for problem in (*_entry_errors(policy), *_transform_errors(policy), *_limit_errors(policy)):
        raise TooltaxError(f"{origin}: {one_line(problem)}")
    return policy


def _convert(value: Any, hint: Any, place: Place) -> Any:
    """Return the value as the type that a field of the policy declares, or raise.

    pydantic could do this, but importing it takes longer than a relay may take to start.
    """
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        for option in inner:
            if option is not type(None) and _fits(value, option):
                return _convert(value, option, place)
    if not _fits(value, hint):
        subject = f"`{_dotted(place)}`"
        if isinstance(place[-1], int):
            subject = f"item {place[-1] + 1} of {subject}"
        found = one_line(json.dumps(value, ensure_ascii=False), 60)
        raise TooltaxError(f"{subject} must be {_expected(hint)}, not {found}.")
    if kind is tuple:
        return tuple(_convert(item, inner[0], (*place, at)) for at, item in enumerate(value))
    if kind is Mapping:
        return {key: _convert(item, inner[1], (*place, key)) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = {field.name: field.type for field in fields(kind)}
        for key in (key for key in value if key not in hints):
            raise TooltaxError(_unknown_key(key, list(hints), place))
        return kind(**{key: _convert(value[key], hints[key], (*place, key)) for key in value})
    return value


def _fits(value: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return value in get_args(hint)
    if kind is Mapping or is_dataclass(kind):
        return isinstance(value, dict)
    return kind is Any or type(value) in {tuple: (list,), float: (int, float)}.get(kind, (kind,))


def _expected(hint: Any) -> str:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(_expected(option) for option in inner if option is not type(None))
    return (
        " or ".join(map(json.dumps, inner)) if kind is Literal else _EXPECTED.get(kind, "a table")
    )


def _unknown_key(key: str, known: list[str], table: Place) -> str:
    known = known if table else [*known, "format"]
    where = f" in [{_dotted(table)}]" if table else ""
    if table and key in {"format", *(field.name for field in fields(Policy))}:
        advice = " It belongs at the top of the file, above the first [table]."
    else:
        advice = did_you_mean(key, known) or f" The keys here are {', '.join(known)}."
    return f"unknown key {one_line(key, 60)!r}{where}.{advice}"


def _dotted(place: Place) -> str:
    return one_line(".".join(step for step in place if isinstance(step, str)), 200)


def _entry_errors(policy: Policy) -> Iterator[str]:
    for key in (*_WITH_GROUPS, "read_only", "writes", "eager", "listed", "named"):
        for entry in map(PolicyEntry, getattr(policy, key) or ()):
            if not entry.text or entry.text.endswith(":"):
                yield f"`{key}` holds {entry.text!r}, which names nothing. Complete or remove it."
            elif entry.group and key not in _WITH_GROUPS:
                places = "`allow`, `deny`, `confirm` and `by_name`"
                yield f"`{key}` holds {entry.text!r}. Groups work in {places}."
            elif entry.group and entry.group not in GROUPS:
                advice = did_you_mean(entry.group, GROUPS) or f" There are {', '.join(GROUPS)}."
                yield f"`{key}` holds the unknown group {entry.group!r}.{advice}"


def _transform_errors(policy: Policy) -> Iterator[str]:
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


def _limit_errors(policy: Policy) -> Iterator[str]:
    for key, override in policy.tools.items():
        for name, tightening in override.tighten.items():
            place = f"`tools.{key}.tighten.{name}`"
            if name in override.fixed:
                yield f"{place} is also fixed. Keep one of the two."
            elif error := _tightening_error(tightening):
                yield f"{place} {error}."


def _tightening_error(tightening: Tightening) -> str | None:
    if tightening.enum == ():
        return "has an empty `enum`, which no value fits"
    # A schema that does not compile accepts everything, so this one would not be enforced.
    probe = ArgumentCheck({"type": "string", "pattern": tightening.pattern or ""})
    if not probe.errors(None):
        return "has a `pattern` that is not a regular expression"
    probe = ArgumentCheck({"format": tightening.format or "date"}, formats=True)
    if not probe.errors(_NO_FORMAT):
        return "has an unknown `format`. Use one of JSON Schema's, such as date, email or uuid"
    return None
