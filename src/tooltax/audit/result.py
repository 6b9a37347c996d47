"""A whole audit: the figures and the findings, and the gates on them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tooltax._util.text import plural
from tooltax.audit.findings import Review, Severity
from tooltax.audit.measurement import Measurement

if TYPE_CHECKING:
    from tooltax.audit.unused import Unused


@dataclass(frozen=True)
class Audit:
    figures: Measurement
    review: Review
    sources: str = "SOURCE"
    """The user's source arguments, for the commands that a report suggests."""
    policy_file: Path | None = None
    unused: "Unused | None" = None
    flags: tuple[str, ...] = ()
    """As in `Context`."""

    def failed_gates(self, fail_on: Severity | None, max_tokens: int | None) -> list[str]:
        """Gates judge the servers' own definitions, whatever a policy or a client defers."""
        if fail_on is None and max_tokens is None:
            return []
        reasons = []
        if self.figures.partial:
            reasons.append("not every server and tool could be read")
        if max_tokens is not None and self.figures.tokens > max_tokens:
            reasons.append(f"{self.figures.tokens:,} tokens are over the limit of {max_tokens:,}")
        if fail_on and (failing := self.review.at_least(fail_on)):
            rules = ", ".join(dict.fromkeys(finding.rule for finding in failing))
            reasons.append(f"{plural(len(failing), 'finding')} at --fail-on {fail_on}: {rules}")
        return reasons
