"""When a diff fails a build."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog
from tooltax.diff.comparing import Diff, Sizes
from tooltax.errors import TooltaxError

_LIMIT = re.compile(
    r"\+?(?:(?P<percent>\d{1,9}(?:\.\d{1,9})?) ?%|(?P<tokens>\d{1,12}|\d{1,3}(?:,\d{3}){1,3}))"
)


@dataclass(frozen=True)
class GrowthLimit:
    amount: Fraction
    relative: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _LIMIT.fullmatch(text.strip())):
            raise TooltaxError(
                f"--max-growth takes a percentage, such as 10%, or a number of tokens, such as "
                f"500, not {text[:40]!r}."
            )
        return cls(Fraction(match["percent"] or match["tokens"].replace(",", "")), "%" in text)

    def allowance(self, tokens: Sizes) -> int:
        return int(tokens.old * self.amount / 100 if self.relative else self.amount)


def failed_gates(diff: Diff, max_growth: GrowthLimit | None, on_breaking: bool) -> list[str]:
    reasons = []
    if max_growth and diff.tokens.growth > (allowed := max_growth.allowance(diff.tokens)):
        reasons.append(
            f"the tools grew by {plural(diff.tokens.growth, 'token')} from {diff.tokens.old:,}, "
            f"and --max-growth allows {allowed:,}"
        )
    if on_breaking and diff.breaking:
        reasons.append(f"breaking changes in {plural(len(diff.breaking), 'tool')}")
    return reasons


def unseen(catalog: Catalog) -> list[str]:
    """Why this catalog cannot stand for its servers: what is missing would pass for removed."""
    return [
        f"{one_line(server.name, 80)} could not be read in full"
        for server in catalog.servers
        if server.status != "ok" or server.dropped
    ]
