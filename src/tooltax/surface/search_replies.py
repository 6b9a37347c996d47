"""The text with which a search is answered."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from tooltax._util.text import one_line, printable
from tooltax.catalog import Tool
from tooltax.surface.calls import DEFAULT_LIMIT, Search
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.base import FIND_TOOLS
from tooltax.surface.meta.call_tools import call_tool_of
from tooltax.surface.prose import loses_prose
from tooltax.surface.server_view import ServerView
from tooltax.surface.signatures import signature
from tooltax.surface.whole_definition import code_argument, definition_json

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy

_BUDGET_PER_HIT = 400
_FIRST_BONUS = 600
_EXCERPT = 240
_MENTIONED = 3
_NAMES_SHOWN = 100
_HEADING = re.compile(r"^(.+) \(use call_\w+_tool\)( \[short\])?$", re.MULTILINE)
_SHORT_NOTE = f"[short] marks a shortened entry. Give {FIND_TOOLS} its exact name to see it all."


class SearchReplies:
    """Writes the answers to searches. `ranked` holds tools of `Surface.searchable`, best first."""

    def __init__(self, mode: "ModeStrategy") -> None:
        self._lookup = mode.lookup
        self._mode = mode
        self._entries: dict[tuple[str, int], tuple[str, bool]] = {}

    def named(self, search: Search) -> ExposedTool | None:
        """Return the tool whose exact name the query is. Such a query needs no ranking."""
        found = self._lookup.for_model(search.query.strip().strip("`\"'"))
        found = [exposed for exposed in found if search.server in (None, exposed.tool.server)]
        return found[0] if len(found) == 1 and found[0].allowed else None

    def text(self, search: Search, ranked: Iterable[Tool]) -> str:
        """Return the whole definition for an exact name, and otherwise the best signatures."""
        if exposed := self.named(search):
            return "\n\n".join([self._whole(exposed), *self._server_notes(search, [exposed])])
        tools, hits, off = self._partition(search, ranked)
        entries = list(self._within_budget(hits, search.limit))
        parts = [text for text, _ in entries] or [self._nothing(search, bool(off))]
        notes = [] if all(complete for _, complete in entries) else [_SHORT_NOTE]
        if hits and not tools[0].allowed:  # Otherwise a lesser hit would pass for the best.
            parts = [*off, *parts]
        else:
            notes += off
        notes += self._server_notes(search, hits)
        return "\n\n".join([*parts, "\n".join(notes)]).rstrip()

    def notes(self, search: Search, ranked: Iterable[Tool]) -> list[str]:
        """Return what `text` says beside the signatures, for a host that loads definitions."""
        _, hits, off = self._partition(search, ranked)
        nothing = [] if hits else [self._nothing(search, bool(off))]
        return [*nothing, *off, *self._server_notes(search, hits)]

    def shown_in(self, text: str) -> Iterator[tuple[ExposedTool, bool]]:
        """Yield each hidden tool that a reply shows, and whether all its prose is there.

        This reads the reply itself, so that it also serves for those of a stored conversation.
        """
        for name, is_short in _HEADING.findall(text):
            for exposed in self._lookup.for_model(name):
                if exposed.tool.key not in self._mode.names:
                    yield exposed, not (is_short and loses_prose(exposed.prose, text))

    def _whole(self, exposed: ExposedTool) -> str:
        definition = definition_json(exposed.tool.definition, self._mode.name_of(exposed))
        return f"{self._heading(exposed)}\n{definition}{self._code(exposed)}"

    def _code(self, exposed: ExposedTool) -> str:
        """Give the code with a tool's prose, since another reply may show the tool in part."""
        is_listed = exposed.tool.key in self._mode.names
        if exposed.read_only or is_listed or exposed.stays_whole or not exposed.prose:
            return ""
        return f"\n  also send {code_argument(exposed.tool.definition)}"

    def _partition(
        self, search: Search, ranked: Iterable[Tool]
    ) -> tuple[list[ExposedTool], list[ExposedTool], list[str]]:
        """Return all the tools, those to show, and the lines about those that are switched off."""
        tools = list(filter(None, map(self._lookup.get, ranked)))
        hits = list(islice((exposed for exposed in tools if exposed.allowed), search.limit))
        off = [exposed for exposed in tools[: search.limit] if not exposed.allowed]
        return tools, hits, list(self._switched_off(off))

    def _within_budget(self, hits: list[ExposedTool], limit: int) -> Iterator[tuple[str, bool]]:
        """The best hit gets the most detail, and what a hit leaves over goes to the next."""
        room = _FIRST_BONUS + _BUDGET_PER_HIT * (max(limit, DEFAULT_LIMIT) - len(hits))
        for exposed in hits:
            room = max(room, 0) + _BUDGET_PER_HIT
            text, complete = self._entry(exposed, round(room, -2))
            room -= len(text)
            yield text, complete

    def _entry(self, exposed: ExposedTool, budget: int) -> tuple[str, bool]:
        """Return a tool's heading and signature, and whether nothing was left out."""
        if (known := self._entries.get((exposed.tool.key, budget))) is None:
            own = signature(exposed.tool, budget)
            if own.complete and not loses_prose(exposed.prose, own.text):
                known = f"{self._heading(exposed)}\n{own.text}{self._code(exposed)}", True
            elif exposed.stays_whole:
                known = self._whole(exposed), True
            else:
                known = f"{self._heading(exposed)} [short]\n{own.text}", False
            self._entries[exposed.tool.key, budget] = known
        return known

    def _heading(self, exposed: ExposedTool) -> str:
        name = self._name(exposed)
        if exposed.by_name:
            return f"{self._mode.names.get(exposed.tool.key, name)} (call it directly)"
        return f"{name} (use {call_tool_of(exposed)})"

    def _name(self, exposed: ExposedTool) -> str:
        return one_line(self._lookup.name_of(exposed.tool))

    def _nothing(self, search: Search, some_are_off: bool) -> str:
        if search.server is None and some_are_off:
            return "No tool that can be called matches."
        if search.server is None:
            return (
                "No tool matches. Try other words, or give `server` to see the names of its tools."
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


def instructions_note(view: ServerView, *, whole: bool) -> str:
    """Quote a server's instructions, or only their beginning. Return "" if it has none."""
    text = printable(view.server.instructions).strip()
    if not whole and len(text) > _EXCERPT:
        text = f"{one_line(text, _EXCERPT)} (Search with `server` to read it all.)"
    return f"Instructions of {view.server.name}: {text}" if text else ""
