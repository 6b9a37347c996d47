"""Changes to the members of JSON with comments, which leave every other character as it is."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tooltax._util.documents import dig
from tooltax._util.reading import blank_comments
from tooltax._util.spans import Span, children, root_start

Keys = tuple[str, ...]

_COMMA = re.compile(r"(?:\s|//[^\r\n]*+|(?>/\*(?s:.*?)\*/))*+,")
_REST_OF_LINE = re.compile(r"[ \t]*(\r\n?|\n)?")
_INDENT = re.compile(r"[ \t]*")


def source(text: str, path: Keys) -> str | None:
    """A member as it was written, with its name."""
    span = _member(text, path)
    return text[span.start : span.end] if span else None


def render(text: str, path: Keys, value: Any) -> str:
    """A member, laid out like those beside it."""
    start, members = _object(text, path[:-1])
    lead = _lead(text, members[0].start) if members else ""
    name = json.dumps(path[-1], ensure_ascii=False)
    if not lead:
        return f"{name}: {json.dumps(value, ensure_ascii=False)}"
    step = lead.lstrip("\r\n").removeprefix(_indent(text, start)) or "  "
    return f"{name}: {json.dumps(value, ensure_ascii=False, indent=step)}".replace("\n", lead)


def put(text: str, path: Keys, sources: Sequence[str]) -> str:
    """With these members in place of the one at `path`, or else last in its object."""
    table = path[:-1]
    if table and not _member(text, table):
        text = put(text, table, [f"{json.dumps(table[-1])}: {{}}"])
    start, members = _object(text, table)
    comma = "," + ((_lead(text, members[0].start) if members else "") or " ")
    block = comma.join(sources)
    if old := _member(text, path):
        return text[: old.start] + block + text[old.end :]
    end = members[-1].end if members else start + 1
    return text[:end] + (comma if members else "") + block + text[end:]


def remove(text: str, path: Keys) -> str:
    """Comments around the member remain."""
    if not (span := _member(text, path)):
        return text
    earlier = [each for each in _object(text, path[:-1])[1] if each.start < span.start]
    if own := _COMMA.match(text, span.end):
        return _cut(text[: own.end() - 1] + text[own.end() :], span)
    text = _cut(text, span)
    if earlier and (comma := _COMMA.match(text, earlier[-1].end)):
        return text[: comma.end() - 1] + text[comma.end() :]
    return text


def assign(text: str, path: Keys, value: Any) -> str:
    """Changes only what differs, so that the comments within remain."""
    old = dig(json.loads(_plain(text)), path)
    if isinstance(old, dict) and isinstance(value, dict):
        for key in value:
            text = assign(text, (*path, key), value[key])
        for key in old.keys() - value.keys():
            text = remove(text, (*path, key))
        return text
    same = json.dumps(old) == json.dumps(value) and _member(text, path)
    return text if same else put(text, path, [render(text, path, value)])


@lru_cache(maxsize=1)
def _plain(text: str) -> str:
    try:
        json.loads(text)
    except ValueError:
        return blank_comments(text)
    return text  # The largest files have no comments, and blanking is slow.


def _object(text: str, path: Keys) -> tuple[int, list[Span]]:
    """Where it opens, and its members."""
    plain = _plain(text)
    if not path:
        start = root_start(plain)
    elif (span := _member(text, path)) and plain[span.value_start] == "{":
        start = span.value_start
    else:
        return 0, []
    return start, list(children(plain, start))


def _member(text: str, path: Keys) -> Span | None:
    """Of two with one name, the last counts."""
    members = reversed(_object(text, path[:-1])[1])
    return next((span for span in members if span.key == path[-1]), None)


def _line_start(text: str, position: int) -> int:
    return max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1


def _indent(text: str, position: int) -> str:
    match = _INDENT.match(text, _line_start(text, position))
    return match[0] if match else ""


def _lead(text: str, position: int) -> str:
    """The line break and indentation before what starts a line; else nothing."""
    start = _line_start(text, position)
    if not start or text[start:position].strip():
        return ""
    return text[start - (2 if text.endswith("\r\n", 0, start) else 1) : position]


def _cut(text: str, span: Span) -> str:
    rest = _REST_OF_LINE.match(text, span.end)
    assert rest
    if not rest[1]:
        return text[: span.start] + text[rest.end() :]
    if _lead(text, span.start):
        return text[: _line_start(text, span.start)] + text[rest.end() :]
    return text[: span.start] + text[span.end :]
