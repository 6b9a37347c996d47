"""What is allowed, what is shown and how it is transformed: the content of `tooltax.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from tooltax._util.reading import read_text
from tooltax.policy.patterns import name_matches
from tooltax.results import ResultsSetting

Access = Literal["read-only", "read-write"]
Mode = Literal["progressive", "brief", "static"]

GRANTING = ("allow", "read_only")
RESTRICTING = ("deny", "confirm", "by_name", "writes")


@dataclass(frozen=True)
class Tightening:
    """Narrower limits for one parameter."""

    enum: tuple[Any, ...] | None = None
    pattern: str | None = None
    format: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    description: str | None = None


@dataclass(frozen=True)
class Override:
    """`[tools.KEY]`: changes to one native tool."""

    name: str | None = None
    description: str | None = None
    examples: tuple[str, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    tighten: Mapping[str, Tightening] = field(default_factory=dict)
    results: ResultsSetting | None = None


@dataclass(frozen=True)
class Merge:
    """`[merge.KEY]`: a new tool of that key, made of several tools of its server."""

    tools: tuple[str, ...] = ()
    actions: Mapping[str, str] = field(default_factory=dict)
    """Like `tools`, with a chosen name for each action."""
    by: Literal["action", "parameters"] = "action"
    description: str | None = None


@dataclass(frozen=True)
class Split:
    """`[split.KEY]`: a tool for each group, and one for each operation that is in no group."""

    by: str | None = None
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class AuditSettings:
    model: str | None = None
    selectors: tuple[str, ...] = ()
    """More names of parameters whose value picks an operation."""
    off: tuple[str, ...] = ()
    off_for: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Rules switched off by server name, tool key, bare name or pattern."""

    @property
    def named_rules(self) -> frozenset[str]:
        """Every rule that is mentioned, for the audit to check against those that exist."""
        return frozenset(self.off).union(*self.off_for.values())

    def is_off(self, rule: str, server: str | None = None, tool: str | None = None) -> bool:
        """Return whether the rule is off everywhere, on this server, or for this bare name."""
        names = [name for name in (server, tool, server and tool and f"{server}__{tool}") if name]
        return rule in self.off or any(
            rule in rules and any(name_matches(scope, name) for name in names)
            for scope, rules in self.off_for.items()
        )


@dataclass(frozen=True)
class Policy:
    """`Policy()` is read-only and progressive. docs/policy.md describes every field."""

    access: Access = "read-only"
    mode: Mode = "progressive"
    eager: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    always_load: bool = False
    apps: bool = False
    """The client shows MCP Apps, which it can do only for tools that it sees natively."""
    start_on_first_use: bool = False
    """A server whose tools are cached is not started until one of them is called."""
    learn_from_searches: bool = False
    """Searches that led to a successful call are stored, and improve later rankings."""
    results: ResultsSetting = "raw"
    """Whether results are compacted, and to how many tokens they are clipped."""
    allow: tuple[str, ...] | None = None
    deny: tuple[str, ...] = ()
    confirm: tuple[str, ...] = ()
    by_name: tuple[str, ...] = ()
    """Listed natively and closed to the call tools, so that the client approves each by name."""
    read_only: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    tools: Mapping[str, Override] = field(default_factory=dict)
    merge: Mapping[str, Merge] = field(default_factory=dict)
    split: Mapping[str, Split] = field(default_factory=dict)
    audit: AuditSettings = field(default_factory=AuditSettings)

    @classmethod
    def load(cls, path: str | Path | None) -> "Policy":
        """Read a policy file. For None, return the default policy."""
        return cls() if path is None else cls.parse(read_text(Path(path)), str(path))

    @staticmethod
    def parse(text: str, origin: str = "the policy") -> "Policy":
        from tooltax.policy.file import parse_policy  # That module imports this one.

        return parse_policy(text, origin)

    @property
    def results_settings(self) -> list[ResultsSetting]:
        """The setting at the top, and those of single tools."""
        own = (override.results for override in self.tools.values())
        return [self.results, *(setting for setting in own if setting is not None)]

    @property
    def has_guards(self) -> bool:
        """Whether it can keep a call from being sent as it is written."""
        limits = any(override.fixed or override.tighten for override in self.tools.values())
        lists = self.allow is not None or bool(self.deny or self.confirm)
        return self.access == "read-only" or lists or limits

    @property
    def clips_results(self) -> bool:
        return any(isinstance(setting, int) for setting in self.results_settings)

    def without_tiers(self) -> Self:
        """Return the policy without the settings that only say how much of a tool is shown."""
        return replace(self, mode="progressive", eager=(), listed=(), named=(), always_load=False)

    def with_flags(
        self,
        *,
        access: Access | None = None,
        mode: Mode | None = None,
        results: ResultsSetting | None = None,
    ) -> Self:
        """Return the policy under `--access`, `--mode` and `--results`. No flag lifts a `deny`."""
        return replace(
            self,
            access=access or self.access,
            mode=mode or self.mode,
            results=results or self.results,
        )
