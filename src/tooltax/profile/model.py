"""What `profile` finds."""

from dataclasses import dataclass, field

from tooltax.providers import Usage
from tooltax.sessions import Cause, History, Session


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
    """What carrying them cost. None if no price is known."""


@dataclass
class DefinitionCost:
    """What one tool's definition cost, where the log has it."""

    name: str
    server: str | None
    client: str
    tokens: int = 0
    """In the latest request that had it."""
    carried_tokens: int = 0
    dollars: float | None = None
    brief_saving: float = 0
    """The share of it that brief mode leaves out."""


@dataclass
class Cost:
    """Input tokens summed over requests, and what they cost at the prices that are known."""

    tokens: float = 0
    dollars: float = 0

    def add(self, tokens: float, dollars: float) -> None:
        self.tokens += tokens
        self.dollars += dollars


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
    """Saved in a month, net of the turns that it adds."""
    command: str | None
    """A command to run, or the setting that `action` speaks of."""
    tokens: int = 0
    """Input tokens saved in a month. Keeping the cache saves none, but makes them cheaper."""
    replayed_dollars: float | None = None
    """Saved on the sessions that were read."""


@dataclass(frozen=True)
class Timeline:
    """One session, request by request. Only the requests with a `number` are in the totals."""

    session: Session
    dollars: float | None
    misses: list[CacheMiss]


@dataclass
class Profile:
    """The totals of some sessions. Dollars are today's list prices."""

    sessions: int = 0
    requests: int = 0
    billed: Usage | None = None
    """None if no log has usage."""
    dollars: float | None = None
    """None if no model has a known price. Without usage, it assumes that the cache is used."""
    parts: dict[str, int] = field(default_factory=dict)
    """The input tokens of the `prefix`, the `results` and the `conversation`."""
    part_dollars: dict[str, float] = field(default_factory=dict)
    """The same parts, and the `output`."""
    tools: list[ToolCost] = field(default_factory=list)
    definitions: list[DefinitionCost] = field(default_factory=list)
    search_turns: int = 0
    """The requests whose response did nothing but search for tools."""
    search_cost: Cost = field(default_factory=Cost)
    cache_misses: list[CacheMiss] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    days: int | None = None
    """From the first request to the last. If no log has times, savings are not monthly."""
    wrapped: list[str] = field(default_factory=list)
    """The servers that have lately run behind tooltax, so that installing it is not advised."""
    from_clients: bool = False
    """Whether any session is a known client's, rather than a program's."""
    largest_context: int = 0
    subscription: bool = False
    """Whether most requests were paid for by a plan."""
    unbilled_requests: int = 0
    """The requests without usage. Their parts are counted offline."""
    unpriced_models: list[str] = field(default_factory=list)
    histories: list[History] = field(default_factory=list)
    timelines: list[Timeline] = field(default_factory=list)
    """The costliest sessions, as many as were asked for."""
