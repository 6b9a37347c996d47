"""Finding JSON and Python literals in a text, whether they are whole or cut off."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

# Strings, lists, dicts and the three constants are as `json` gives them. A number, or a Python
# literal such as `None` or `Decimal('1.50')`, is the bytes that it was written with.
Value = Any

MAX_DEPTH = 100

_START = re.compile(r"""[{\[](?<![^\s:=(>].)(?:(?=\s*+["'])|(?<=\[)(?=\s*+[-\d{\[]))""")
_TOKEN = re.compile(
    r"""[ \t\r\n]*+(?:
      (?P<mark>[][{},:])
    | (?P<json>"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")
    | (?P<python>'(?:[^'\\\x00-\x1f]++|\\['\\nrt]|\\x[0-9a-f]{2}|\\u[0-9a-f]{4})*+')
    | (?P<literal>(?:-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|True|False|None
        |NaN|nan|-?Infinity|-?inf|[A-Za-z][\w.]{0,40}\([\w .,:=+'-]{0,200}\))(?=\s*+[],}]))
    )""",
    re.VERBOSE | re.ASCII,
)
_BROKEN_STRING = re.compile(r"""\s*+["'][^\n]*+""")


class Pairs(tuple[tuple[str, Value], ...]):
    """An object in which a key occurs more than once."""

    __slots__ = ()


class Span(NamedTuple):
    """An array or object at `text[start:end]`."""

    start: int
    end: int
    value: Value
    closed: bool = True
    """False if it breaks off. `value` then has the members that were complete."""
    key: str | None = None
    """Of the member in which an object breaks off."""


def find_json(text: str) -> Iterator[list[Span]]:
    """Yield each piece of data in the text, in order and in linear time.

    A whole piece is one span. One that breaks off is a span for each level that was still open,
    the outermost first.
    """
    stripped = text.strip(" \t\r\n")
    if stripped[:1] + stripped[-1:] in ("{}", "[]"):
        with suppress(ValueError, RecursionError):
            start = text.index(stripped[0])
            yield [Span(start, start + len(stripped), parse_json(stripped))]
            return
    position = 0
    while opening := _START.search(text, position):
        spans, position = _read(text, opening.start())
        # Each line of a log may open a bracket, as in `[12:00:01]`.
        if spans[0].closed or any(span.value for span in spans):
            yield spans


def as_one_value(spans: list[Span]) -> Value:
    """Join the levels of a piece of data, as if it had been closed where it broke off."""
    value = spans[-1].value
    for span in reversed(spans[:-1]):
        if isinstance(span.value, list):
            value = [*span.value, value]
        else:
            value = dict(span.value) | {span.key: value}
    return value


def as_object(pairs: list[tuple[str, Value]]) -> Value:
    """Make a dict, unless that would lose a duplicate key."""
    members = dict(pairs)
    return members if len(members) == len(pairs) else Pairs(pairs)


parse_json = json.JSONDecoder(
    object_pairs_hook=as_object,
    parse_int=str.encode,
    parse_float=str.encode,
    parse_constant=str.encode,
).decode


class _Level:
    """An array or object that is being read."""

    __slots__ = ("closer", "end", "expects", "key", "members", "start")

    def __init__(self, opener: str, start: int) -> None:
        self.closer = "]" if opener == "[" else "}"
        self.start, self.end = start, start + 1
        self.members: list[Value] = []
        self.key: str | None = None
        self.expects = "value" if opener == "[" else "key"

    def add(self, value: Value, end: int) -> None:
        self.members.append(value if self.key is None else (self.key, value))
        self.key, self.end, self.expects = None, end, ","

    def may_close(self) -> bool:
        return self.expects == "," or (not self.members and self.key is None)

    def value(self) -> Value:
        return self.members if self.closer == "]" else as_object(self.members)


def _read(text: str, position: int) -> tuple[list[Span], int]:
    """Read from an opening bracket for as long as the text is data, and say where that ended."""
    levels = [_Level(text[position], position)]
    position += 1
    while token := _TOKEN.match(text, position):
        level, mark = levels[-1], token["mark"]
        if mark is None and level.expects == "value":
            level.add(_scalar(token), token.end())
        elif mark is None and level.expects == "key" and token.lastgroup != "literal":
            level.key, level.expects = _scalar(token), ":"
        elif mark == level.expects:
            level.expects = "key" if mark == "," and level.closer == "}" else "value"
        elif mark in ("[", "{") and level.expects == "value" and len(levels) < MAX_DEPTH:
            levels.append(_Level(mark, token.end() - 1))
        elif mark == level.closer and level.may_close():
            levels.pop()
            if not levels:
                return [Span(level.start, token.end(), level.value())], token.end()
            levels[-1].add(level.value(), token.end())
        else:
            break
        position = token.end()
    spans = [Span(level.start, level.end, level.value(), False, level.key) for level in levels]
    # What stands in a string that breaks off is no data of its own.
    broken = _BROKEN_STRING.match(text, position)
    return spans, broken.end() if broken else position


def _scalar(token: re.Match[str]) -> Value:
    if literal := token["literal"]:
        return literal.encode()
    quoted = token["json"] or token["python"]
    if "\\" not in quoted:
        return quoted[1:-1]
    if token["json"]:
        return json.loads(quoted)
    return quoted[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
