"""The text with which `find_tools` answers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from tooltax._util.text import compact_json, one_line, printable
from tooltax.catalog import Tool
from tooltax.surface.calls import DEFAULT_LIMIT, Search
from tooltax.surface.directory import Directory, call_tool_of
from tooltax.surface.listing import Listing
from tooltax.surface.meta_tools import FIND_TOOLS
from tooltax.surface.offers import Offer
from tooltax.surface.signatures import signature
from tooltax.surface.trimming import trim
from tooltax.surface.view import ServerView

_BUDGET_PER_HIT = 400
_FIRST_BONUS = 600
_EXCERPT = 240
_WHOLE = ("description", "inputSchema", "outputSchema", "annotations")
_MENTIONED = 3
_NAMES_SHOWN = 100
_CUT_NOTE = f"[short] marks a shortened entry. {FIND_TOOLS} with its exact name gives the whole."


class Replies:
    def __init__(self, directory: Directory, listing: Listing) -> None:
        self._directory = directory
        self._listing = listing
        self._entries: dict[tuple[str, int], tuple[str, bool]] = {}

    def exact(self, search: Search) -> str | None:
        found = self._directory.for_model(search.query.strip().strip("`\"'"))
        found = [offer for offer in found if search.server in (None, offer.tool.server)]
        if len(found) != 1 or not found[0].allowed:
            return None
        (offer,) = found
        whole = trim(offer.tool.definition)
        shown = {"name": self._directory.name_of(offer.tool)} | {
            field: whole[field] for field in _WHOLE if whole.get(field)
        }
        head = f"{self._heading(offer)}\n{compact_json(shown)}"
        return "\n\n".join([head, *self._server_notes(search, [offer])])

    def ranked(self, search: Search, ranked: Iterable[Tool]) -> str:
        offers, hits, off = self._sorted_out(search, ranked)
        entries = list(self._within_budget(hits, search.limit))
        parts = [text for text, _ in entries] or [self._nothing(search, bool(off))]
        notes = [_CUT_NOTE] * (not all(complete for _, complete in entries))
        if hits and not offers[0].allowed:  # Else a lesser hit would pass for the best.
            parts = [*off, *parts]
        else:
            notes += off
        notes += self._server_notes(search, hits)
        return "\n\n".join([*parts, "\n".join(notes)]).rstrip()

    def notes(self, search: Search, ranked: Iterable[Tool]) -> list[str]:
        _, hits, off = self._sorted_out(search, ranked)
        nothing = [] if hits else [self._nothing(search, bool(off))]
        return [*nothing, *off, *self._server_notes(search, hits)]

    def _sorted_out(
        self, search: Search, ranked: Iterable[Tool]
    ) -> tuple[list[Offer], list[Offer], list[str]]:
        """All the offers, those to show, and the lines about those that are switched off."""
        offers = [offer for offer in map(self._directory.offer, ranked) if offer]
        hits = list(islice((offer for offer in offers if offer.allowed), search.limit))
        off = [offer for offer in offers[: search.limit] if not offer.allowed]
        return offers, hits, list(self._switched_off(off))

    def _within_budget(self, hits: list[Offer], limit: int) -> Iterator[tuple[str, bool]]:
        """The best hit gets the most detail, and what a hit leaves over goes to the next."""
        room = _FIRST_BONUS + _BUDGET_PER_HIT * (max(limit, DEFAULT_LIMIT) - len(hits))
        for offer in hits:
            room = max(room, 0) + _BUDGET_PER_HIT
            text, complete = self._entry(offer, round(room, -2))
            room -= len(text)
            yield text, complete

    def _entry(self, offer: Offer, budget: int) -> tuple[str, bool]:
        """A tool's heading and signature, and whether that is all there is to know."""
        if (known := self._entries.get((offer.tool.key, budget))) is None:
            own = signature(offer.tool, budget)
            text = f"{self._heading(offer)}{'' if own.complete else ' [short]'}\n{own.text}"
            known = self._entries[offer.tool.key, budget] = text, own.complete
        return known

    def _heading(self, offer: Offer) -> str:
        if offer.by_name:
            return (
                f"{self._listing.names.get(offer.tool.key, self._name(offer))} (call it directly)"
            )
        return f"{self._name(offer)} (use {call_tool_of(offer)})"

    def _name(self, offer: Offer) -> str:
        return one_line(self._directory.name_of(offer.tool))

    def _nothing(self, search: Search, some_are_off: bool) -> str:
        if search.server is None and some_are_off:
            return "No tool that can be called matches."
        if search.server is None:
            return (
                "No tool matches. Try other words, or give `server` to see the names of its tools."
            )
        offers = self._directory.views[search.server].offers.values()
        names = [self._name(offer) for offer in offers if offer.allowed]
        more = ", and more" if len(names) > _NAMES_SHOWN else ""
        if not names:
            return f"{search.server} has no tool that can be called."
        return f"The tools of {search.server}: {', '.join(names[:_NAMES_SHOWN])}{more}."

    def _switched_off(self, offers: list[Offer]) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for offer in offers[:_MENTIONED]:
            by_reason.setdefault(offer.routes[0].reach.best.reason, []).append(self._name(offer))
        for reason, names in by_reason.items():
            yield f"Matching but switched off: {', '.join(names)} ({reason})."

    def _server_notes(self, search: Search, hits: list[Offer]) -> Iterator[str]:
        hit = [offer.tool.server for offer in hits]
        views = self._directory.views
        asked = [views[search.server]] if search.server else list(views.values())
        # A server whose tools are unknown may hold the one that is wanted.
        down = [
            view
            for view in asked
            if view.server.status != "ok" and (view.server.name in hit or not view.listed)
        ]
        down.sort(key=lambda view: view.server.name.casefold() not in search.query.casefold())
        yield from map(unavailable, down[:_MENTIONED])
        if rest := [view.server.name for view in down[_MENTIONED:]]:
            yield one_line(f"Also unavailable: {', '.join(rest)}.", 300)
        name = search.server or next(iter(hit), None)
        if name and (text := printable(views[name].server.instructions).strip()):
            if not search.server and len(text) > _EXCERPT:
                text = f"{one_line(text, _EXCERPT)} (Search with `server` to read it all.)"
            yield f"Instructions of {name}: {text}"


def unavailable(view: ServerView) -> str:
    cause = one_line(view.server.error or "it has not listed its tools yet", 240)
    return f"{view.server.name} is unavailable: {cause.rstrip('.')}."
