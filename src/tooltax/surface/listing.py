"""The three tiers: which tools the model sees natively, in a line, or only by searching."""

from collections.abc import Iterable
from functools import cached_property

from tooltax.catalog import Json
from tooltax.policy import Policy
from tooltax.providers import Repaired, fit_names
from tooltax.surface import meta_tools
from tooltax.surface.directory import Directory, call_tool_of
from tooltax.surface.meta_tools import CALL_READ_TOOL, CALL_WRITE_TOOL, META_TOOLS
from tooltax.surface.offers import Offer
from tooltax.surface.presenting import Target, always_loaded, present
from tooltax.surface.signatures import listed_line
from tooltax.surface.view import app_only


class Listing:
    def __init__(self, directory: Directory, policy: Policy, target: Target) -> None:
        self._directory = directory
        self._policy = policy
        self._target = target
        self._presented: dict[str, Repaired] = {}

    @cached_property
    def eager(self) -> dict[str, Offer]:
        return self._named(self._policy.eager)

    @cached_property
    def native(self) -> dict[str, Offer]:
        """The offers whose definitions are listed, by shown name."""
        static = self._policy.mode == "static"
        offers = list(self._directory.offers() if static else self.eager.values())
        if self._policy.by_name:
            offers += (offer for offer in self._directory.offers() if offer.by_name)
        if self._policy.apps:
            offers += filter(_has_page, self._directory.offers())
            for view in self._directory.views.values():
                offers += (offer for offer in view.natives.values() if app_only(offer.tool))
        by_name = {self._directory.name_of(one.tool): one for one in offers if one.allowed}
        fitted = fit_names(by_name, self._target.name_limit)
        # A cleaned name must not be one that a meta-tool or a hidden tool answers to.
        clashes = [
            new
            for old, new in fitted.items()
            if new != old and (new in META_TOOLS or self._directory.find(new))
        ]
        if clashes:
            fitted = fit_names([*by_name, *clashes], self._target.name_limit)
        return {fitted[name]: by_name[name] for name in sorted(by_name)}

    @cached_property
    def names(self) -> dict[str, str]:
        """The shown name of each of `native`, by key."""
        return {offer.tool.key: name for name, offer in self.native.items()}

    def presented(self, name: str) -> Repaired:
        """The definition of one of `native`, still under its own name."""
        if name not in self._presented:
            self._presented[name] = present(self.native[name].tool.definition, self._target)
        return self._presented[name]

    @cached_property
    def lines(self) -> dict[str, str | None]:
        """Each listed tool's line by key; None where the earlier ones have left no room."""
        room = {name: meta_tools.room_for_lines(name) for name in (CALL_READ_TOOL, CALL_WRITE_TOOL)}
        lines: dict[str, str | None] = {}
        for key, offer in self._listed.items():
            line = listed_line(offer.tool, self._directory.name_of(offer.tool))
            fits = len(line) < room[call_tool_of(offer)]
            room[call_tool_of(offer)] -= len(line) + 1 if fits else 0
            lines[key] = line if fits else None
        return lines

    @cached_property
    def definitions(self) -> list[Json]:
        static = self._policy.mode == "static"
        listed = [] if static else self._meta_tools()
        marks = [True] * len(listed)
        for name, offer in self.native.items():
            listed.append(self.presented(name).definition | {"name": name})
            marks.append(offer.tool.key in self.eager)
        return [
            always_loaded(definition) if marked and self._policy.always_load else definition
            for definition, marked in zip(listed, marks, strict=True)
        ]

    @cached_property
    def _listed(self) -> dict[str, Offer]:
        if self._policy.mode == "static":
            return {}
        named = self._named(self._policy.listed)
        return {key: offer for key, offer in named.items() if key not in self.names}

    def _meta_tools(self) -> list[Json]:
        callers = [CALL_READ_TOOL] + [CALL_WRITE_TOOL] * (self._policy.access == "read-write")
        definitions = [meta_tools.find_definition(self._directory.open_servers())]
        for caller in callers:
            own = (
                self.lines[key] for key, one in self._listed.items() if call_tool_of(one) == caller
            )
            definitions.append(meta_tools.call_definition(caller, filter(None, own)))
        return definitions

    def _named(self, entries: Iterable[str]) -> dict[str, Offer]:
        matches = (offer for entry in entries for offer in self._directory.matching(entry))
        return {offer.tool.key: offer for offer in matches if offer.allowed}


def _has_page(offer: Offer) -> bool:
    return "ui" in offer.tool.meta or "ui/resourceUri" in offer.tool.meta
