"""What a rule is handed: the servers and tools that it is on for, and ways to count."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from tooltax.audit.findings import Finding, Place, Severity
from tooltax.audit.rules.context import Context
from tooltax.audit.rules.setups import Setup, setups_of
from tooltax.catalog import Json, Server, Tool
from tooltax.policy import AuditSettings
from tooltax.schema import Path, walk

_NOTABLE_TOKENS = 100
_MANY_TOKENS = 500
_LARGE_SHARE = 0.1


class Survey:
    """What the rules of one review share, so that each thing is worked out once."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings = context.settings or AuditSettings()
        self.notes: list[str] = []
        self.provisional = False
        """Whether a check made do with less than was asked for, so that it is soon made again."""

    @cached_property
    def setups(self) -> list[Setup]:
        return setups_of(self.context, self.tokens)

    @cached_property
    def nodes(self) -> dict[int, list[tuple[Path, Json]]]:
        return {id(tool): list(walk(tool.input_schema)) for tool in self.context.catalog}

    def tokens(self, tools: Iterable[Tool]) -> int:
        return sum(self._tokens[id(tool)] for tool in tools)

    @cached_property
    def _tokens(self) -> dict[int, int]:
        tools = self.context.catalog.tools
        counts = self.context.live_tokens or self.counted(tools)
        return dict(zip(map(id, tools), counts, strict=True))

    def counted(self, tools: Iterable[Tool]) -> list[int]:
        """Offline, and of any tools."""
        return [count.total for count in self.context.counter.tools(t.definition for t in tools)]


class Scope:
    def __init__(self, rule: str, survey: Survey) -> None:
        self._rule = rule
        self.survey = survey
        self.context = survey.context

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        """Those that listed their tools, less what the policy switches this rule off for."""
        settings = self.survey.settings
        listed = [server for server in self.context.catalog.servers if server.status == "ok"]
        if self._rule not in settings.named_rules:
            return tuple(listed)

        def watched(tool: Tool) -> bool:
            return not settings.is_off(self._rule, tool.server, tool.name)

        return tuple(
            replace(server, tools=tuple(filter(watched, server.tools)))
            for server in listed
            if not settings.is_off(self._rule, server.name)
        )

    @cached_property
    def setups(self) -> list[Setup]:
        """The same servers, by what is loaded together."""
        by_name = {server.name: server for server in self.servers}
        return [setup.among(by_name) for setup in self.survey.setups]

    def nodes(self, tool: Tool) -> list[tuple[Path, Json]]:
        """Every schema inside the input schema of one of the catalog's tools."""
        return self.survey.nodes[id(tool)]

    def tokens(self, tools: Iterable[Tool]) -> int:
        """Of tools of the catalog, without the hidden prompt."""
        return self.survey.tokens(tools)

    def saving(self, before: Sequence[Tool], after: Sequence[Tool], beside: str = "") -> int:
        """The tokens saved by putting `after`, and a text `beside` it, in the place of `before`."""
        now = self.tokens(before)
        # Only like is compared with like: of a live count, the share that is saved offline.
        whole = sum(self.survey.counted(before)) if self.context.live_tokens else now
        left = sum(self.survey.counted(after)) + (
            self.context.counter.text(beside) if beside else 0
        )
        return round(now * max(whole - left, 0) / max(whole, 1))

    def share(self, server: str, tokens: int) -> float:
        """Of all of a server's tokens, also those of tools that the rule is off for."""
        return tokens / max(self.tokens(self.context.catalog.server(server).tools), 1)

    def severity_of_waste(self, server: str, tokens: int) -> Severity:
        """A warning if it is much, or much for a server of this size."""
        much_for_it = tokens >= _NOTABLE_TOKENS and self.share(server, tokens) >= _LARGE_SHARE
        return "warning" if tokens >= _MANY_TOKENS or much_for_it else "note"

    def finding(
        self,
        severity: Severity,
        server: str,
        message: str,
        fix: str,
        places: Iterable[Place] = (),
        tokens_saved: int = 0,
    ) -> Finding:
        spots = tuple(dict.fromkeys(places))
        return Finding(self._rule, severity, server, message, fix, spots, tokens_saved)


def place_in_schema(tool: Tool, path: Path) -> Place:
    return Place(tool.name, ("inputSchema", *path))
