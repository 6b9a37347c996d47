"""What `profile` finds."""

from dataclasses import dataclass, field

from tooltax.providers import Usage
from tooltax.sessions import Cause, Session


@dataclass
class ToolCost:
    name: str
    server: str | None
    calls: int = 0
    result_tokens: int = 0
    """Each result once."""
    carried_tokens: int = 0
    """Each result in every request that held it."""
    dollars: float | None = None


@dataclass(frozen=True)
class CacheMiss:
    session: str
    request: int
    tokens: int
    dollars: float | None
    """What it cost more than a read from the cache."""
    cause: Cause


@dataclass(frozen=True)
class Advice:
    action: str
    dollars: float | None
    """Saved in a month."""
    command: str | None


@dataclass(frozen=True)
class Timeline:
    """One session, request by request. Only the requests with a `number` are in the totals."""

    session: Session
    dollars: float | None
    misses: list[CacheMiss]


@dataclass
class Profile:
    sessions: int = 0
    requests: int = 0
    billed: Usage | None = None
    dollars: float | None = None
    parts: dict[str, int] = field(default_factory=dict)
    tools: list[ToolCost] = field(default_factory=list)
    cache_misses: list[CacheMiss] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    timelines: list[Timeline] = field(default_factory=list)
    """The costliest sessions, as many as were asked for."""
