"""What the rules report. These are plain data: only `report` formats them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

from tooltax.schema import Json, Path, pointer

Severity = Literal["error", "warning", "note"]
Action = Literal["leave", "defer", "merge", "split", "fix"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The worst first."""


class Place(NamedTuple):
    """A spot inside one tool's definition."""

    tool: str
    path: Path = ()


@dataclass(frozen=True)
class Finding:
    """One rule's verdict on all the tools of a server that it concerns."""

    rule: str
    severity: Severity
    server: str
    """Empty if it concerns several servers taken together."""
    message: str
    fix: str
    places: tuple[Place, ...] = ()
    tokens_saved: int = 0
    """By this fix alone, in each request that loads the tools. Savings overlap: never sum them."""

    @property
    def tools(self) -> tuple[str, ...]:
        """Bare names."""
        return tuple(dict.fromkeys(place.tool for place in self.places))

    def as_json(self) -> Json:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "server": self.server,
            "tools": list(self.tools),
            "message": self.message,
            "fix": self.fix,
            "tokens_saved": self.tokens_saved,
            "places": [{"tool": tool, "pointer": pointer(path)} for tool, path in self.places],
        }


@dataclass(frozen=True)
class Recommendation:
    """The one thing to do about a server."""

    server: str
    action: Action
    reason: str
    command: str
    """Tests whether the advice holds."""
    tools: tuple[str, ...] = ()
    """Those to merge, to split off, or to fix."""


@dataclass(frozen=True)
class Review:
    findings: tuple[Finding, ...] = ()
    """Ranked."""
    recommendations: tuple[Recommendation, ...] = ()
    """One for each server that listed its tools, in the catalog's order."""
    notes: tuple[str, ...] = ()
    """Sentences on how the checks were made, such as one that could not be made."""

    def at_least(self, severity: Severity) -> list[Finding]:
        """Return the findings that `--fail-on SEVERITY` fails on."""
        failing = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return [finding for finding in self.findings if finding.severity in failing]

    @classmethod
    def from_fields(cls, fields: Json) -> Self:
        """Rebuild a review from the JSON of `dataclasses.asdict`."""
        return cls(
            tuple(
                Finding(**found | {"places": tuple(Place(t, tuple(p)) for t, p in found["places"])})
                for found in fields["findings"]
            ),
            tuple(
                Recommendation(**advice | {"tools": tuple(advice["tools"])})
                for advice in fields["recommendations"]
            ),
            tuple(fields["notes"]),
        )


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort by severity. Within one, the rules take turns, so that the first few are varied."""
    by_worth = sorted(findings, key=lambda found: (-found.tokens_saved, -len(found.tools)))
    turns: Counter[tuple[str, str]] = Counter()

    def rank(finding: Finding) -> tuple[int, int]:
        turns[finding.rule, finding.severity] += 1
        return SEVERITIES.index(finding.severity), turns[finding.rule, finding.severity]

    return tuple(sorted(by_worth, key=rank))
