"""Finds where each table header, key and array item stands in TOML text.

tomlkit gives no positions, and takes the comments above a table for part of the one before.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

KeyPath = tuple[str | int, ...]

_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*+'"""
_GAP = re.compile(r"(?:[\s,]|#[^\n]*+)*+")
_HEADER = re.compile(rf"\[\[?(?:{_QUOTED}|[^]])*+\]\]?")
_KEY = re.compile(rf"(?:{_QUOTED}|[^=])*+=[ \t]*")
_SCALAR = re.compile(
    rf"""(?s)"{{3}}(?:\\.|[^\\])*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_QUOTED}|[^,\]}}#\r\n]*[^,\]}}#\s]"""
)


class Member(NamedTuple):
    """Locates a key with its value, or an array's item, by offsets into the text."""

    start: int
    value_start: int
    end: int
    kind: Literal["in brackets", "line", "header"] = "in brackets"
    """TOML also has keys on lines of their own, and the headers of tables."""


def toml_members(text: str) -> Iterator[tuple[KeyPath, Member]]:
    """Yield every member with its path, each after those within it. The text must be valid."""
    table: KeyPath = ()
    position = _end(_GAP, text, 0)
    while position < len(text):
        if header := _HEADER.match(text, position):
            table, end = _keys(header[0]), header.end()
            yield table, Member(position, end, end, "header")
        else:
            *inner, (path, member) = _members(text, position, table, None)
            yield from [*inner, (path, member._replace(kind="line"))]
            end = member.end
        position = _end(_GAP, text, end)


def _members(
    text: str, start: int, parent: KeyPath, index: int | None
) -> list[tuple[KeyPath, Member]]:
    """Return what is within the key or item at `start`, and then that itself."""
    if index is None:
        value_start = _end(_KEY, text, start)
        path = (*parent, *_keys(f"{text[start:value_start]}0"))
    else:
        value_start, path = start, (*parent, index)
    if text[value_start] not in "[{":
        return [(path, Member(start, value_start, _end(_SCALAR, text, value_start)))]
    found, count = [], 0
    position = _end(_GAP, text, value_start + 1)
    while text[position] not in "]}":
        found += _members(text, position, path, count if text[value_start] == "[" else None)
        position, count = _end(_GAP, text, found[-1][1].end), count + 1
    return [*found, (path, Member(start, value_start, position + 1))]


def _keys(statement: str) -> KeyPath:
    keys: KeyPath = ()
    node: Any = tomllib.loads(statement)
    while isinstance(node, dict) and node:
        ((key, node),) = node.items()
        keys += (key,)
    return keys


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    assert match
    return match.end()
