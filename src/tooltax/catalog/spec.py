"""How to reach a live server, with every variable already resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal


# Launch settings hold credentials, so they have no repr that could show them.
@dataclass(frozen=True, repr=False)
class Command:
    """Starts a local server, which speaks MCP on its standard streams."""

    program: str
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """What the entry itself sets."""
    inherited: Mapping[str, str] = field(default_factory=dict)
    """What its client passes on from its own environment, beyond the SDK's few basic variables."""
    cwd: str | None = None


@dataclass(frozen=True, repr=False)
class Remote:
    """Reaches a server over HTTP."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    transport: Literal["auto", "http", "sse"] = "auto"


@dataclass(frozen=True)
class ToolFilter:
    """A client's per-tool switches, as patterns over bare names. `exclude` wins."""

    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()

    def admits(self, name: str) -> bool:
        def among(patterns: tuple[str, ...]) -> bool:
            return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)

        return (self.include is None or among(self.include)) and not among(self.exclude)


@dataclass(frozen=True)
class ServerSpec:
    """Names a live server, and says how to reach it."""

    name: str
    launch: Command | Remote
    tool_filter: ToolFilter = ToolFilter()
    substituted: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables and files whose values were filled into `launch`, by name, for redaction."""
