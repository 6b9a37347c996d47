"""The text with which a search is answered."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tooltax._util.text import one_line, printable
from tooltax.catalog import Tool
from tooltax.surface.calls import DEFAULT_LIMIT, NEXT_BEST, Search
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.base import FIND_TOOLS
from tooltax.surface.meta.call_tools import call_tool_of
from tooltax.surface.prose import loses_prose
from tooltax.surface.server_view import ServerView
from tooltax.surface.signatures import Signature, full_signature, outline, signature
from tooltax.surface.whole_definition import code_argument, definition_json

if TYPE_CHECKING:
    from tooltax.search import ToolLanguage
    from tooltax.surface.modes import ModeStrategy

_ENTRY = re.compile(r"^(.+) \(use call_\w+_tool\)( \[short\])?$((?:\n.+)*)", re.MULTILINE)
"""Reads an entry back: the tool's name, the mark of a shortened one, and the lines below."""
_BUDGET_PER_HIT = 400
_FIRST_BONUS = 600
_FEWEST_ENTRIES = 2
_DENSITY = 1.5  # Names and codes take more tokens than prose of the same length.
_DOUBTFUL = 0.35
_EXCERPT = 240
_MENTIONED = 3
_NAMES_SHOWN = 100
_NAMES = re.compile(r"^(?:Next best|The tools of .+?): (.+)\.$", re.MULTILINE)
_SHORT_NOTE = f"[short] marks a shortened entry. Give {FIND_TOOLS} its exact name to see it all."


class _Entry(NamedTuple):
    text: str
    is_short: bool = False
    code: str = ""
    """The line with the check code, which goes only with all of a tool's prose."""

    def __str__(self) -> str:
        return self.text + self.code


class _EntryWriter:
    """Writes one tool as a reply shows it: whole, as a signature, or in outline."""

    def __init__(self, mode: "ModeStrategy") -> None:
        self._mode = mode
        self._known: dict[tuple[str, int | None], _Entry] = {}
        self._whole: dict[str, _Entry] = {}

    def whole(self, exposed: ExposedTool) -> _Entry:
        """Write a full signature, or the JSON where a signature cannot say it all."""
        if (entry := self._whole.get(exposed.tool.key)) is None:
            text = full_signature(exposed.tool)
            if text is None or loses_prose(exposed.prose, text):
                text = definition_json(exposed.tool.definition, self._mode.name_of(exposed))
            entry = _Entry(f"{self._heading(exposed)}\n{text}", code=self._code(exposed))
            self._whole[exposed.tool.key] = entry
        return entry

    def within(self, exposed: ExposedTool, budget: int | None) -> _Entry:
        """Write a signature of about `budget` characters, or for None an outline."""
        tool = exposed.tool
        if (tool.key, budget) not in self._known:
            purpose = self._mode.lookup.purpose_of(tool)
            own = outline(tool, purpose) if budget is None else signature(tool, budget, purpose)
            self._known[tool.key, budget] = self._entry(exposed, own)
        return self._known[tool.key, budget]

    def _entry(self, exposed: ExposedTool, own: Signature) -> _Entry:
        if own.complete and not loses_prose(exposed.prose, own.text):
            return _Entry(f"{self._heading(exposed)}\n{own.text}", code=self._code(exposed))
        if exposed.stays_whole:
            return self.whole(exposed)
        return _Entry(f"{self._heading(exposed)} [short]\n{own.text}", is_short=True)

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


class SearchReplies:
    """Writes the answers to searches. `ranked` holds tools of `Surface.searchable`, best first."""

    def __init__(self, mode: "ModeStrategy") -> None:
        self._lookup = mode.lookup
        self._mode = mode
        self._entries = _EntryWriter(mode)

    def exact(self, search: Search) -> ExposedTool | None:
        """Return the tool whose exact name the query is. Such a query needs no ranking."""
        found = self._lookup.for_model(search.query.strip().strip("`\"'"))
        found = [exposed for exposed in found if search.server in (None, exposed.tool.server)]
        return found[0] if len(found) == 1 and found[0].allowed else None

    def text(self, search: Search, ranked: Iterable[Tool]) -> str:
        """Return one whole tool for an exact name, or else signatures and then more names."""
        if exposed := self.exact(search):
            whole = str(self._entries.whole(exposed))
            return "\n\n".join([whole, *self._server_notes(search, [exposed])])
        tools, allowed, off = self._partition(search, ranked)
        entries = self._fitted(allowed, search.limit)
        parts = list(map(str, entries)) or [self._nothing(search, bool(off))]
        notes = [_SHORT_NOTE] if any(entry.is_short for entry in entries) else []
        if entries and not tools[0].allowed:  # Otherwise a lesser hit would pass for the best.
            parts = [*off, *parts]
        else:
            notes += off
        notes += self._server_notes(search, allowed[: search.limit])
        notes += filter(None, [self._next_best(allowed[len(entries) :])])
        return "\n\n".join([*self._doubt(search, bool(tools)), *parts, "\n".join(notes)]).rstrip()

    def notes(self, search: Search, ranked: Iterable[Tool]) -> list[str]:
        """Return what `text` says beside the signatures, for a host that loads definitions."""
        tools, allowed, off = self._partition(search, ranked)
        return [
            *self._doubt(search, bool(tools)),
            *([] if allowed else [self._nothing(search, bool(off))]),
            *off,
            *self._server_notes(search, allowed[: search.limit]),
            *filter(None, [self._next_best(allowed[search.limit :])]),
        ]

    def unasked(self, whole: Iterable[Tool], named: Iterable[Tool]) -> str:
        """Write what a host hands over with the user's message: whole tools, and then names."""
        best, others = (
            list(filter(None, map(self._lookup.get, tools))) for tools in (whole, named)
        )
        names = self._next_best([tool for tool in others if tool.read_only or not tool.stays_whole])
        notes = [*self._server_notes(Search(""), best), names] if best else [names]
        entries = (str(self._entries.whole(exposed)) for exposed in best)
        return "\n\n".join([*entries, "\n".join(notes)]).rstrip()

    def shown_in(self, text: str) -> Iterator[tuple[ExposedTool, bool]]:
        """Yield each hidden tool that a reply shows, and whether all its prose is there.

        This reads the reply itself, so that it also serves for those of a stored conversation.
        """
        names = [(name, True, "") for line in _NAMES.findall(text) for name in line.split(", ")]
        for name, is_short, body in (*_ENTRY.findall(text), *names):
            for exposed in self._lookup.for_model(name):
                if exposed.tool.key not in self._mode.names:
                    in_part = is_short and not exposed.stays_whole
                    yield exposed, not (in_part and loses_prose(exposed.prose, body))

    def _partition(
        self, search: Search, ranked: Iterable[Tool]
    ) -> tuple[list[ExposedTool], list[ExposedTool], list[str]]:
        """Return all the tools, those to show, and the lines about those that are switched off."""
        tools = list(filter(None, map(self._lookup.get, ranked)))
        allowed = [exposed for exposed in tools if exposed.allowed]
        # A tool that cannot take a check code is shown whole, or not at all.
        more = (exposed for exposed in allowed[search.limit :] if not exposed.stays_whole)
        allowed = [*allowed[: search.limit], *islice(more, NEXT_BEST)]
        off = [exposed for exposed in tools[: search.limit] if not exposed.allowed]
        return tools, allowed, list(self._switched_off(off))

    def _fitted(self, allowed: list[ExposedTool], limit: int) -> list[_Entry]:
        """Write the best hits, and make room for the names after them.

        The lower hits become outlines, and then names themselves.
        """
        entries = list(self._within_budget(allowed[:limit], limit))
        room = _length(entries)

        def is_over() -> bool:
            names = self._next_best(allowed[len(entries) :])
            dense = names + "".join(entry.code for entry in entries)
            return len(allowed) > limit and _length(entries) + _DENSITY * len(dense) > room

        for place in reversed(range(1, len(entries))):
            if is_over():
                short = self._entries.within(allowed[place], None)
                if len(short.text) + len(_SHORT_NOTE) < len(str(entries[place])):
                    entries[place] = short
        fewest = _FEWEST_ENTRIES if limit == DEFAULT_LIMIT else limit
        while is_over() and len(entries) > fewest and not allowed[len(entries) - 1].stays_whole:
            entries.pop()
        return entries

    def _within_budget(self, hits: list[ExposedTool], limit: int) -> Iterator[_Entry]:
        """Give the best hit the most detail, and what a hit leaves over to the next."""
        room = _FIRST_BONUS + _BUDGET_PER_HIT * (max(limit, DEFAULT_LIMIT) - len(hits))
        for exposed in hits:
            room = max(room, 0) + _BUDGET_PER_HIT
            entry = self._entries.within(exposed, round(room, -2))
            room -= len(entry.text)
            yield entry

    def _next_best(self, tools: list[ExposedTool]) -> str:
        names = ", ".join(map(self._name, tools))
        return names and f"Next best: {names}."

    def _doubt(self, search: Search, has_hits: bool) -> Iterator[str]:
        """Say so if the query is in another language than the tools, or if nothing fits it well."""
        if not search.query.strip():
            return
        if advice := self._language.advice(search.query, search.confidence):
            yield advice
        elif has_hits and search.confidence < _DOUBTFUL:
            yield f"No tool fits this well. Search again in other words, in {self._language.name}."

    @cached_property
    def _language(self) -> "ToolLanguage":
        from tooltax.search import ToolLanguage  # `wrap` never searches, and must start quickly.

        views = self._lookup.views.values()
        return ToolLanguage(tool for view in views for tool in view.server.tools)

    def _name(self, exposed: ExposedTool) -> str:
        return one_line(self._lookup.name_of(exposed.tool))

    def _nothing(self, search: Search, some_are_off: bool) -> str:
        if search.server is None and some_are_off:
            return "No tool that can be called matches."
        if search.server is None:
            return (
                f"No tool matches. Try other words, in {self._language.name}, or give `server` to "
                "see the names of its tools."
            )
        tools = self._lookup.views[search.server].exposed.values()
        names = [self._name(exposed) for exposed in tools if exposed.allowed]
        more = ", and more" if len(names) > _NAMES_SHOWN else ""
        if not names:
            return f"{search.server} has no tool that can be called."
        return f"The tools of {search.server}: {', '.join(names[:_NAMES_SHOWN])}{more}."

    def _switched_off(self, tools: list[ExposedTool]) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for exposed in tools[:_MENTIONED]:
            reason = exposed.routes[0].access.best.reason
            by_reason.setdefault(reason, []).append(self._name(exposed))
        for reason, names in by_reason.items():
            yield f"Matching but switched off: {', '.join(names)} ({reason})."

    def _server_notes(self, search: Search, hits: list[ExposedTool]) -> Iterator[str]:
        servers = [exposed.tool.server for exposed in hits]
        views = self._lookup.views
        asked = [views[search.server]] if search.server else list(views.values())
        # A server whose tools are unknown may hold the one that is wanted.
        down = [
            view
            for view in asked
            if view.server.status != "ok"
            and (view.server.name in servers or not (view.has_tools or view.guard.shuts_out))
        ]
        down.sort(key=lambda view: view.server.name.casefold() not in search.query.casefold())
        yield from (view.why_unavailable for view in down[:_MENTIONED])
        if rest := [view.server.name for view in down[_MENTIONED:]]:
            yield one_line(f"Also unavailable: {', '.join(rest)}.", 300)
        name = search.server or next(iter(servers), None)
        if name and (note := instructions_note(views[name], whole=bool(search.server))):
            yield note


def _length(entries: list[_Entry]) -> int:
    note = _SHORT_NOTE if any(entry.is_short for entry in entries) else ""
    return sum(len(entry.text) for entry in entries) + len(note)


def instructions_note(view: ServerView, *, whole: bool) -> str:
    """Quote a server's instructions, or only their beginning. Return "" if it has none."""
    text = printable(view.server.instructions).strip()
    if not whole and len(text) > _EXCERPT:
        text = f"{one_line(text, _EXCERPT)} (Search with `server` to read it all.)"
    return f"Instructions of {view.server.name}: {text}" if text else ""
