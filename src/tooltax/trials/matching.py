"""Whether arguments, or a server's state, are what a task expects."""

from collections.abc import Iterator
from typing import Any

from tooltax._util.text import compact_json

OPERATORS = ("$contains", "$any", "$not")


def matches(expected: Any, actual: Any) -> bool:
    """A table asks only for the keys that it names. Anything else must be equal."""
    if isinstance(expected, dict):
        if not expected.keys() & OPERATORS and not isinstance(actual, dict):
            return False
        return all(_entry_matches(key, wanted, actual) for key, wanted in expected.items())
    if isinstance(expected, list):
        same_size = isinstance(actual, list) and len(actual) == len(expected)
        return same_size and all(map(matches, expected, actual))
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def is_literal(expected: Any) -> bool:
    """Whether it holds no operator, and so could be sent as it is."""
    return not any(key in OPERATORS for key, _ in _entries(expected))


def pattern_fault(expected: Any) -> str | None:
    for key, value in _entries(expected):
        if key == "$any" and not (isinstance(value, list) and value):
            return "`$any` takes a list of the values that are right"
    return None


def _entry_matches(key: str, wanted: Any, actual: Any) -> bool:
    match key:
        case "$any":
            return any(matches(option, actual) for option in wanted)
        case "$not":
            return not matches(wanted, actual)
        case "$contains" if isinstance(wanted, str):
            text = actual if isinstance(actual, str) else compact_json(actual)
            return actual is not None and wanted.casefold() in text.casefold()
        case "$contains":
            return isinstance(actual, list) and any(matches(wanted, item) for item in actual)
    return isinstance(actual, dict) and matches(wanted, actual.get(key))


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _entries(child)
