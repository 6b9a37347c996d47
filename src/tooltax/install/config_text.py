"""Edits the text of a JSONC or TOML config, and leaves every other character as it is.

`remove` undoes `insert` and `prepend` exactly, so an edit can be taken back without a backup.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tooltax._util.reading import blank_comments, parse_document
from tooltax._util.spans import children, root_start
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.install.toml_spans import KeyPath, Member, toml_members

_COMMENT = r"//[^\r\n]*+|(?>/\*(?s:.*?)\*/)|#[^\n]*+"
_NEXT_COMMA = re.compile(rf"((?:\s|{_COMMENT})*+),\s*")
_REST_OF_LINE = re.compile(r"[ \t]*(\r?\n[ \t]*)?")


class CannotEdit(TooltaxError):
    """The text is written in a way that an edit does not provide for."""


def to_source(value: Any) -> str:
    """Write a value as JSON. A string, or a list of them, is then valid TOML too."""
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class ConfigText:
    """The text of one config. Each edit returns a new one."""

    file: Path
    text: str = field(repr=False)

    @property
    def is_toml(self) -> bool:
        return self.file.suffix.lower() == ".toml"

    @cached_property
    def data(self) -> Json:
        return parse_document(self.text, str(self.file)) if self.text.strip() else {}

    def holds(self, expected: Json) -> bool:
        """Say whether the text is valid, and has exactly this content."""
        with suppress(TooltaxError):
            return _canonical(self.data) == _canonical(expected)
        return False

    def source(self, path: KeyPath) -> str:
        """Return a value as it is written."""
        member = self._member(path)
        return self.text[member.value_start : member.end]

    def whole_source(self, path: KeyPath) -> str:
        """Return a member with its key, or a TOML table with its header, as it is written."""
        return self.newline.join(self.text[run.start : run.end] for run in self._runs(path))

    def key_source(self, path: KeyPath, key: str) -> str:
        """Write what comes before a value, as it is written for this member but with `key`."""
        member = self._member(path)
        before, found, after = self.text[member.start : member.value_start].rpartition(
            str(path[-1])
        )
        if not found:
            raise self._cannot_edit()
        return before + key + after

    def replace(self, path: KeyPath, source: str) -> Self:
        member = self._member(path)
        return self._splice(member.value_start, member.end, source)

    def rename(self, path: KeyPath, key: str) -> Self:
        member = self._member(path)
        return self._splice(member.start, member.value_start, self.key_source(path, key))

    def insert(self, path: KeyPath, source: str) -> Self:
        """Put a member before the one at `path`, on a line of its own if that one has one."""
        member = self._runs(path)[0]
        indent = self.text[self.text.rfind("\n", 0, member.start) + 1 : member.start]
        gap = " " if indent.strip() else self.newline + indent
        joint = {"in brackets": f",{gap}", "line": gap, "header": gap + gap}[member.kind]
        return self._splice(member.start, member.start, source + joint)

    def prepend(self, path: KeyPath, source: str) -> Self:
        """Put a member or an item first into the object or array at `path`."""
        if first := next(iter(self._children(path)), None):
            return self.insert((*path, first[0]), source)
        inside = self._opening(path) + 1
        return self._splice(inside, inside, source)

    def remove(self, path: KeyPath) -> Self:
        """Take a member or an item out. The comments around it remain."""
        edited = self
        for run in reversed(self._runs(path)):
            if run.kind == "in brackets":
                edited = edited._remove_from_brackets(path, run)
            else:
                rest = _REST_OF_LINE.match(edited.text, run.end)
                edited = edited._splice(run.start, rest.end() if rest else run.end, "")
        return edited

    @cached_property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _remove_from_brackets(self, path: KeyPath, member: Member) -> Self:
        if comma := _NEXT_COMMA.match(self.text, member.end):
            return self._splice(member.start, comma.end(), comma[1])
        # A line comment before it needs its line break.
        start = len(self.text[: member.start].rstrip())
        earlier = [other for _, other in self._children(path[:-1]) if other.start < member.start]
        if earlier and (comma := _NEXT_COMMA.match(self.text, earlier[-1].end)):
            if comma.end() == member.start:
                return self._splice(earlier[-1].end, member.end, comma[1])
            return self._splice(member.start, member.end, "")._splice(
                comma.end(1), comma.end(1) + 1, ""
            )
        if start < member.start and start == self._opening(path[:-1]) + 1:
            # The client has laid the file out anew, and writes an empty list without blanks.
            return self._splice(start, len(self.text) - len(self.text[member.end :].lstrip()), "")
        return self._splice(member.start, member.end, "")

    def _splice(self, start: int, end: int, source: str) -> Self:
        return type(self)(self.file, self.text[:start] + source + self.text[end:])

    def _member(self, path: KeyPath) -> Member:
        """Find a member. Of two with one key, the last counts, as it does for a parser."""
        if self.is_toml:
            found = [member for at, member in self._toml if at == path and member.kind != "header"]
        else:
            found = [member for key, member in self._children(path[:-1]) if key == path[-1]]
        if not found:
            raise self._cannot_edit()
        return found[-1]

    def _runs(self, path: KeyPath) -> list[Member]:
        """Find the stretches of text that make up a member. A TOML table may have several."""
        runs: list[Member] = []
        within = False
        for at, member in self._toml if self.is_toml else ():
            if member.kind != "in brackets":
                belongs = at[: len(path)] == path
                if belongs and within:
                    runs[-1] = runs[-1]._replace(end=member.end)
                elif belongs:
                    runs.append(member)
                within = belongs
        return runs or [self._member(path)]

    def _children(self, path: KeyPath) -> list[tuple[str | int, Member]]:
        if self.is_toml:
            return [(at[-1], member) for at, member in self._toml if at[:-1] == path]
        spans = children(self._plain, self._opening(path))
        return [(span.key, Member(span.start, span.value_start, span.end)) for span in spans]

    def _opening(self, path: KeyPath) -> int:
        position = self._member(path).value_start if path else root_start(self._plain)
        if self.text[position] not in "[{":
            raise self._cannot_edit()
        return position

    @cached_property
    def _toml(self) -> list[tuple[KeyPath, Member]]:
        return list(toml_members(self.text))

    @cached_property
    def _plain(self) -> str:
        try:
            json.loads(self.text)
        except ValueError:
            return blank_comments(self.text)
        return self.text  # The largest files have no comments, and blanking is slow.

    def _cannot_edit(self) -> CannotEdit:
        return CannotEdit(f"{self.file}: cannot be edited safely, and was left as it is.")


def _canonical(data: Json) -> str:
    return json.dumps(data, sort_keys=True, default=str)
