"""One tool as a search reply shows it: whole, as a signature, or in outline."""

import re
from typing import TYPE_CHECKING, NamedTuple

from tooltax._util.text import one_line
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.call_tools import call_tool_of
from tooltax.surface.prose import loses_prose
from tooltax.surface.signatures import Signature, full_signature, outline, signature
from tooltax.surface.whole_definition import code_argument, definition_json

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy

ENTRY = re.compile(r"^(.+) \(use call_\w+_tool\)( \[short\])?$((?:\n.+)*)", re.MULTILINE)
"""Reads an entry back: the tool's name, the mark of a shortened one, and the lines below."""


class SearchEntry(NamedTuple):
    text: str
    is_short: bool = False
    code: str = ""
    """The line with the check code, which goes only with all of a tool's prose."""

    def __str__(self) -> str:
        return self.text + self.code


class SearchEntries:
    def __init__(self, mode: "ModeStrategy") -> None:
        self._mode = mode
        self._known: dict[tuple[str, int | None], SearchEntry] = {}

    def whole(self, exposed: ExposedTool) -> SearchEntry:
        """Write a full signature, or the JSON where a signature cannot say it all."""
        text = full_signature(exposed.tool)
        if text is None or loses_prose(exposed.prose, text):
            text = definition_json(exposed.tool.definition, self._mode.name_of(exposed))
        return SearchEntry(f"{self._heading(exposed)}\n{text}", code=self._code(exposed))

    def within(self, exposed: ExposedTool, budget: int | None) -> SearchEntry:
        """Write a signature of about `budget` characters, or for None an outline."""
        tool = exposed.tool
        if (tool.key, budget) not in self._known:
            purpose = self._mode.lookup.purpose_of(tool)
            own = outline(tool, purpose) if budget is None else signature(tool, budget, purpose)
            self._known[tool.key, budget] = self._entry(exposed, own)
        return self._known[tool.key, budget]

    def _entry(self, exposed: ExposedTool, own: Signature) -> SearchEntry:
        if own.complete and not loses_prose(exposed.prose, own.text):
            return SearchEntry(f"{self._heading(exposed)}\n{own.text}", code=self._code(exposed))
        if exposed.stays_whole:
            return self.whole(exposed)
        return SearchEntry(f"{self._heading(exposed)} [short]\n{own.text}", is_short=True)

    def _heading(self, exposed: ExposedTool) -> str:
        if exposed.by_name:
            return f"{one_line(self._mode.name_of(exposed))} (call it directly)"
        return f"{one_line(self._mode.lookup.name_of(exposed.tool))} (use {call_tool_of(exposed)})"

    def _code(self, exposed: ExposedTool) -> str:
        """Give the code with a tool's prose, since another reply may show the tool in part."""
        is_listed = exposed.tool.key in self._mode.names
        if exposed.read_only or is_listed or exposed.stays_whole or not exposed.prose:
            return ""
        return f"\n  send {code_argument(exposed.tool.definition)}"
