"""Words the costs, numbers and names that both kinds of trial report."""

from collections.abc import Iterator, Sequence

from tooltax._util.text import first_few, one_line
from tooltax.report.document import Part, Text
from tooltax.report.formats import dollars, percent
from tooltax.scoring import Estimate
from tooltax.trials import CostSummary

UNKNOWN = "–"


def cost_parts(cost: CostSummary) -> Iterator[Part]:
    if cost.stopped_at is not None:
        text = f"Stopped at --max-cost {cost.stopped_at:g}. Raise it and run again to go on."
        yield Text(text, "yellow")
    spent = "" if cost.spent is None else f"Spent {dollars(cost.spent)}. "
    apart = ", ".join(f"{times:,} {purpose}" for purpose, times in sorted(cost.apart.items()))
    if spent or apart:
        yield Text(f"{spent}{apart and f'Runs kept apart: {apart}.'}".strip(), "dim")


def number(value: float | None, places: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def interval(estimate: Estimate | None) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}" if estimate else UNKNOWN


def some(names: Sequence[str], limit: int = 12) -> str:
    return first_few([one_line(name, 80) for name in names], limit)
