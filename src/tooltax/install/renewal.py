"""What becomes of the user's approvals, which name tools that the client will no longer see."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from tooltax.catalog import Json, Tool
from tooltax.clients import Entry
from tooltax.install.guards import Guards
from tooltax.install.survey import Survey
from tooltax.surface import CALL_READ_TOOL, CALL_WRITE_TOOL, FIND_TOOLS, Surface

_CALL_TOOLS = {CALL_READ_TOOL, CALL_WRITE_TOOL}


@dataclass(frozen=True)
class Renewal:
    """By the gateway's names. None lets a tool run unasked that did not before."""

    written: list[str] = field(default_factory=list)
    """Approved in the gateway's entry. Never a call tool, which would also carry future tools."""
    advised: list[str] = field(default_factory=list)
    """For the user to approve."""
    settings: Json | None = None
    """The client's settings that would approve those."""
    mixed: list[str] = field(default_factory=list)
    """The keys of approved tools that share their call tool with others."""

    @classmethod
    def of(
        cls, survey: Survey, surface: Surface, gateway: Entry, listed: Mapping[str, str]
    ) -> Self:
        """`listed` has, by key, the names under which an installed gateway lists tools."""
        guards = {each.name: Guards(survey, each, gateway) for each in surface.catalog.servers}
        shown = {tool.key: name for name, tool in surface.shown.items()}
        approved: dict[str, list[str]] = defaultdict(list)
        others, withdrawn = [], set()
        for tool in surface.reachable:
            own, natives = guards[tool.server], surface.natives(tool)
            if not all(own.is_allowed(native.name) for native in natives):
                others += natives
            elif not own.is_allowed_as(name := shown.get(tool.key) or _carrier(surface, natives)):
                approved[name].append(tool.key)
                # Once the client has seen a tool there, the user may have taken its approval back.
                if tool.key in listed and not own.is_allowed_as(listed[tool.key]):
                    withdrawn.add(name)
        unsafe = _carriers_of(surface, others) if approved else set()
        names, habits = approved.keys() - unsafe, survey.habits
        written = sorted(names - _CALL_TOOLS - withdrawn) if habits.approving_entry else []
        advised = sorted(names - {*written}) + [FIND_TOOLS] * bool(names & _CALL_TOOLS)
        approving = habits.approving_settings
        return cls(
            written,
            advised,
            approving(gateway.name, advised) if approving and advised else None,
            [key for name, keys in approved.items() if name in unsafe for key in keys],
        )


def _carrier(surface: Surface, natives: list[Tool]) -> str:
    reads = all(surface.decide(tool).read_only for tool in natives)
    return CALL_READ_TOOL if reads else CALL_WRITE_TOOL


def _carriers_of(surface: Surface, natives: list[Tool]) -> set[str]:
    """The call tools that could run one of these with no question from the gateway."""
    if any(server.status != "ok" for server in surface.catalog.servers):
        return _CALL_TOOLS  # There is no telling what that server has.
    decisions = (surface.decide(tool) for tool in natives)
    free = [each for each in decisions if each.verdict == "allow" and not each.by_name]
    # The policy may also grant single operations of a tool that writes.
    by_operation = any(":" in entry for entry in surface.policy.read_only)
    reads = any(each.read_only or by_operation for each in free)
    return {*[CALL_WRITE_TOOL] * bool(free), *[CALL_READ_TOOL] * reads}
