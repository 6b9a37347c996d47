"""Which servers go behind the gateway, and under which policy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import tomlkit

from tooltax._util.reading import read_text
from tooltax._util.text import unix_newlines
from tooltax.catalog import Catalog
from tooltax.clients import ClientSetup, Entry
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import ClientLoad, client_load, gateway_load, policy_of, surface_of
from tooltax.install.guards import Guards
from tooltax.install.listing import admitted
from tooltax.install.order import Order
from tooltax.install.survey import Survey
from tooltax.planning import (
    RECORD_HEADING,
    ListEntry,
    PlanEstimator,
    PlanOptions,
    as_list,
    entries_of,
    plan_policy,
    read_edits,
)
from tooltax.policy import Policy
from tooltax.sessions import Tally, read_usage
from tooltax.surface import Surface


@dataclass(frozen=True)
class Cut:
    moved: tuple[str, ...]
    staying: dict[str, str]
    """The servers that their tools or guards keep out, each with the reason and the cure."""
    policy_text: str = ""
    surface: Surface | None = field(default=None, repr=False)
    """None if no server moves."""


@dataclass(frozen=True)
class Cutter:
    survey: Survey
    order: Order
    catalog: Catalog
    """The scope's servers, with the tools that the client has switched off."""
    gateway: Entry
    meter: Meter

    def cut(self, names: Sequence[str]) -> Cut:
        """Of these servers, all that can go behind the gateway."""
        if not names:
            return Cut((), {})
        guards = [Guards(self.survey, self.catalog.server(name), self.gateway) for name in names]
        surface_for = cache(partial(self._surface, names))
        text = self._planned(names, self._given[0])
        text = _guarded(text, guards, surface_for(text))
        if self._is_planned and self._policy(text).by_name:
            # With so many tools listed anyway, a search may no longer pay.
            text = self._planned(names, text)
            text = _guarded(text, guards, surface_for(text))
        surface = surface_for(text)
        obstacles = {each.server.name: why for each in guards if (why := each.obstacle(surface))}
        if obstacles:
            rest = self.cut([name for name in names if name not in obstacles])
            return replace(rest, staying=obstacles | rest.staying)
        return Cut(tuple(names), {}, text, surface)

    def load(self, cut: Cut | None = None) -> ClientLoad:
        """What the client loads of this scope, with the cut or without."""
        if not (cut and cut.surface):
            return client_load(self.survey.setup, self._admitted, self.meter)
        surfaces = {self.gateway.name: cut.surface}
        return gateway_load(self.survey.setup, self._admitted, surfaces, self.meter)

    def listed_now(self) -> dict[str, str]:
        """By key, the names under which the installed gateway lists tools."""
        place = self.survey.place
        if not place.gateway:
            return {}
        setup = self._setup([name for name in place.returning if name in self.survey.servers])
        try:
            surface = surface_of(setup, self.catalog, policy_of(place.gateway))
        except TooltaxError:  # A broken policy is being replaced. It may have listed any tool.
            surface = surface_of(setup, self.catalog, Policy(access="read-write", mode="static"))
        return {tool.key: name for name, tool in surface.shown.items()}

    def _policy(self, text: str) -> Policy:
        return Policy.parse(text, self._given[1])

    def _surface(self, names: Sequence[str], text: str) -> Surface:
        return surface_of(self._setup(names), self.catalog, self._policy(text))

    def _setup(self, names: Sequence[str]) -> ClientSetup:
        return replace(
            self.survey.setup, servers={name: self.survey.servers[name] for name in names}
        )

    def _planned(self, names: Sequence[str], text: str) -> str:
        """A policy that the user has written is used as it is."""
        if not self._is_planned:
            return text
        estimator = PlanEstimator.of(self._admitted, self.meter, self._usage, self._setup(names))
        edits = read_edits(text, self._given[1])
        plan = plan_policy(estimator, PlanOptions(self.order.access), edits)
        return plan.text

    @cached_property
    def _given(self) -> tuple[str, str]:
        """The text and origin of the policy that was named or is installed, under the flags."""
        gateway = None if self.order.policy else self.survey.place.gateway
        path = self.order.policy or (gateway.option("--policy") if gateway else None)
        if path is None:
            return "", "the policy"
        text = unix_newlines(read_text(self.survey.launcher.path(str(path))))
        written = Policy.parse(text, str(path))
        wanted = (policy_of(gateway) if gateway else written).with_flags(access=self.order.access)
        document = tomlkit.parse(text)
        for key in ("access", "mode"):
            if getattr(wanted, key) != getattr(written, key):
                document[key] = getattr(wanted, key)
        return tomlkit.dumps(document), str(path)

    @property
    def _is_planned(self) -> bool:
        text = self._given[0]
        return not self.order.policy and (not text or RECORD_HEADING in text)

    @cached_property
    def _admitted(self) -> Catalog:
        return admitted(self.catalog, self.survey.servers)

    @cached_property
    def _usage(self) -> Tally:
        return read_usage(self._admitted, [self.survey.setup])


def _guarded(text: str, guards: Sequence[Guards], surface: Surface) -> str:
    lists = {
        "deny": [entry for each in guards for entry in each.deny],
        "confirm": [entry for each in guards for entry in each.confirm(surface)],
        "by_name": [entry for each in guards for entry in each.by_name(surface)],
    }
    for key, entries in lists.items():
        text = _with_entries(text, key, entries)
    return text


def _with_entries(text: str, key: str, entries: list[str]) -> str:
    document: Any = tomlkit.parse(text)
    if not (new := [each for each in dict.fromkeys(entries) if each not in document.get(key, ())]):
        return text
    # Comments within an empty list are kept too.
    items = as_list([*entries_of(document, key), *map(ListEntry, new)])
    if key in document:
        document[key] = items
        return tomlkit.dumps(document)
    # Plan's record stays last.
    body, heading, record = text.partition(RECORD_HEADING)
    document = tomlkit.parse(body)
    document[key] = items
    return tomlkit.dumps(document) + "\n" * bool(heading) + heading + record
