"""A client's guards on one server, as entries of a policy."""

from dataclasses import dataclass
from functools import cached_property

from tooltax.catalog import Server, ServerSpec, Tool, ToolFilter
from tooltax.clients import Entry
from tooltax.install.approvals import Approvals, Verdict
from tooltax.install.restrictions import restricting_file
from tooltax.install.survey import Survey
from tooltax.surface import CALL_READ_TOOL, CALL_WRITE_TOOL, REQUIRES_USER, Surface

# No rule names it, so it fares as a tool would that the server adds later.
_ANY_TOOL = "tooltax0any0tool"


@dataclass(frozen=True)
class Guards:
    survey: Survey
    server: Server
    """Also with the tools that the client's settings switch off."""
    gateway: Entry

    @property
    def deny(self) -> list[str]:
        """What the client's settings switch off. The entry's own filter moves with it."""
        return [tool.key for tool in self.server.tools if not self._filter.admits(tool.name)]

    @property
    def can_confirm(self) -> bool:
        return self.survey.habits.elicits and not self._approvals[0].refuses_questions

    def confirm(self, surface: Surface) -> list[str]:
        if not self.can_confirm:
            return []
        name, verdicts = self.server.name, self._asking(_ANY_TOOL)
        if "ask" in verdicts and len(self._asked) == len(self._tools):
            return [f"{name}__*"]
        entries = [tool.key for tool in (*self._asked, *self._carried(surface))]
        entries += [f"{name}__@write"] * ("ask if it writes" in verdicts)
        destructive = [tool for tool in self._tools if tool.destructive_hint]
        allowed = any(map(self.is_allowed, [_ANY_TOOL, *(tool.name for tool in destructive)]))
        if surface.policy.mode == "progressive" and not allowed:
            return [*entries, f"{name}__@destructive"]
        return [*entries, *(tool.key for tool in self._unguarded(surface))]

    def by_name(self, surface: Surface) -> list[str]:
        """Where the gateway cannot ask, what the client must go on seeing in order to ask."""
        if self.can_confirm or surface.policy.mode == "static":
            return []
        marked = [tool.key for tool in self._tools if tool.meta.get(REQUIRES_USER)]
        if not self._waves_through(_ANY_TOOL):  # Else their own names would be allowed too.
            marked += [tool.key for tool in self._carried(surface)]
        if self.is_allowed(_ANY_TOOL):
            return [*marked, *(tool.key for tool in self._unapproved(surface))]
        return [*marked, f"{self.server.name}__@destructive"]

    def obstacle(self, surface: Surface) -> str | None:
        """Why the server cannot be behind this surface, which has the guards above."""
        title = self.survey.place.profile.title
        if reason := next((each.obstacle for each in self._approvals if each.obstacle), None):
            return f"In {title}'s settings, {reason}. To put it behind the gateway, change that."
        if path := restricting_file(self.survey, self.server, self.gateway.name):
            return f"{path} restricts its tools. Move those rules to a policy for --policy."
        if self.can_confirm:
            return None
        asked = set(self._asked)
        for tool in self._tools:
            decision = surface.decide(tool)
            if decision.verdict == "confirm" or (decision.allowed and tool in asked):
                return (
                    f"A rule asks before each call of {tool.name}, and {title} cannot put the "
                    "gateway's question to you. Allow or deny that tool instead."
                )
        if unguarded := self._unguarded(surface):
            trusted = f"it is set to trust {self.gateway.name!r} with it. Take that trust away"
            is_merged = unguarded[0].key not in self._listed_alone(surface)
            merged = "the policy merges it with others. Undo that merge"
            return (
                f"{title} asks before {unguarded[0].name} runs, and no longer would: "
                f"{merged if is_merged and not self._waves_through(_ANY_TOOL) else trusted}."
            )
        return None

    def is_allowed(self, tool: str) -> bool:
        """The client runs this tool of the server unasked."""
        naming = self.survey.place.profile.naming
        return self._approvals[0].verdict(naming, self.server.name, tool) == "allow"

    def is_allowed_as(self, name: str) -> bool:
        """The client runs this tool of the gateway unasked."""
        naming = self.survey.place.profile.naming
        return self._gateway_approvals[0].verdict(naming, self.gateway.name, name) == "allow"

    @property
    def _filter(self) -> ToolFilter:
        spec = self.survey.servers[self.server.name].member
        assert isinstance(spec, ServerSpec)
        return spec.tool_filter

    @cached_property
    def _tools(self) -> list[Tool]:
        return [tool for tool in self.server.tools if self._filter.admits(tool.name)]

    @cached_property
    def _approvals(self) -> list[Approvals]:
        """In this scope, and then in each project."""
        entry = self.survey.servers[self.server.name].entry
        return [self.survey.habits.read_approvals(each, entry) for each in self.survey.settings]

    @cached_property
    def _gateway_approvals(self) -> list[Approvals]:
        read = self.survey.habits.read_approvals
        return [read(each, self.gateway) for each in self.survey.settings]

    @cached_property
    def _asked(self) -> list[Tool]:
        def is_asked(tool: Tool) -> bool:
            verdicts = self._asking(tool.name)
            return "ask" in verdicts or ("ask if it writes" in verdicts and not tool.read_only_hint)

        return list(filter(is_asked, self._tools))

    def _asking(self, tool: str) -> set[Verdict]:
        """The verdicts on a tool, wherever the client would not ask about the gateway's anyway."""
        naming = self.survey.place.profile.naming
        return {
            own.verdict(naming, self.server.name, tool)
            for own, after in zip(self._approvals, self._gateway_approvals, strict=True)
            if any(
                after.verdict(naming, self.gateway.name, name) != "ask"
                for name in (_ANY_TOOL, CALL_READ_TOOL, CALL_WRITE_TOOL)
            )
        }

    def _waves_through(self, name: str) -> bool:
        """The client allows this name of the gateway's, and this server is new to the gateway."""
        return self.is_allowed_as(name) and self.server.name not in self.survey.place.returning

    def _carried(self, surface: Surface) -> list[Tool]:
        """Other writes that the client asks about, and that an approved call tool would run."""
        if surface.policy.mode == "static" or not self._waves_through(CALL_WRITE_TOOL):
            return []
        return [
            tool
            for tool in self._tools
            if not (tool.destructive_hint or self.is_allowed(tool.name))
            and (decision := surface.decide(tool)).allowed
            and not decision.read_only
        ]

    def _unapproved(self, surface: Surface) -> list[Tool]:
        """Destructive tools that the client asks about, and the gateway would not."""
        own = (tool for tool in surface.unconfirmed_destructive if tool.server == self.server.name)
        return [tool for tool in own if not self.is_allowed(tool.name)]

    def _unguarded(self, surface: Surface) -> list[Tool]:
        """Of those, the ones that the client could no longer approve one by one."""
        by_name = surface.policy.mode == "static" or not self.can_confirm
        listed = self._listed_alone(surface) if by_name else {}
        apart = {key for key, name in listed.items() if not self._waves_through(name)}
        return [tool for tool in self._unapproved(surface) if tool.key not in apart]

    def _listed_alone(self, surface: Surface) -> dict[str, str]:
        """By key, the gateway's names for this server's tools that it lists unmerged."""
        return {
            natives[0].key: name
            for name, tool in surface.shown.items()
            if tool.server == self.server.name and len(natives := surface.natives(tool)) == 1
        }
