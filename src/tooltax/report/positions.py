"""The line of a saved list on which a part of a tool's definition stands."""

import re
from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from tooltax._util.reading import blank_comments, parse_json, read_text
from tooltax._util.spans import Span, children, root_start
from tooltax.audit import Place
from tooltax.errors import TooltaxError
from tooltax.providers import SCHEMA_FIELDS
from tooltax.schema import Path as Steps

_SCHEMA_FIELDS = ("inputSchema", *SCHEMA_FIELDS)
_DEEPEST_WRAPPING = 6


class SavedList:
    """A file in any of the forms that a source may take. It is read when first asked about."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = ""
        self._members: dict[int, dict[str | int, Span]] = {}

    def position(self, server: str, place: Place) -> tuple[int, int]:
        """Find the line and column, from 1, of as much of the place as the file has."""
        candidates = self._definitions.get(place.tool)
        if not candidates:
            return 1, 1
        steps, _ = next((pair for pair in candidates if server in pair[1]), candidates[0])
        offset = value_start = root_start(self._text)
        for step in (*steps, *place.path):
            members = self._members_at(value_start)
            spellings = _SCHEMA_FIELDS if step == "inputSchema" else (step,)
            span = next((members[key] for key in spellings if key in members), None)
            if span is None:
                break
            offset, value_start = span.start, span.value_start
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _definitions(self) -> dict[str, list[tuple[Steps, tuple[Any, ...]]]]:
        """By a tool's name: the way to each definition, and the names that may be its server's."""
        found: dict[str, list[tuple[Steps, tuple[Any, ...]]]] = defaultdict(list)

        def search(node: Any, steps: Steps, owners: tuple[Any, ...]) -> None:
            if _is_definition(node):
                found[node["name"]].append((steps, (node.get("server"), *owners, *steps)))
            elif isinstance(node, dict | list) and len(steps) < _DEEPEST_WRAPPING:
                own = (node.get("name"),) if isinstance(node, dict) else ()
                for key, child in node.items() if isinstance(node, dict) else enumerate(node):
                    search(child, (*steps, key), owners + own)

        with suppress(TooltaxError):  # The file may have gone since it was audited.
            if self._path.is_file():  # A pipe cannot be read a second time.
                self._text = blank_comments(read_text(self._path))
                search(parse_json(self._text, str(self._path)), (), ())
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self._text))]

    def _members_at(self, start: int) -> dict[str | int, Span]:
        if start not in self._members:
            spans = children(self._text, start) if self._text[start] in "{[" else ()
            self._members[start] = {span.key: span for span in spans}
        return self._members[start]


def _is_definition(node: Any) -> bool:
    return (
        isinstance(node, dict)
        and isinstance(node.get("name"), str)
        and "tools" not in node
        and any(field in node for field in ("description", *_SCHEMA_FIELDS))
    )
