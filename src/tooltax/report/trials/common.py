"""What the reports of both kinds of trial share: their files, costs, numbers and names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooltax._util.text import first_few, one_line
from tooltax._util.writing import write_atomically
from tooltax.catalog import Json
from tooltax.report.document import Document, Gap, Part, Text
from tooltax.report.formats import dollars, percent, to_json
from tooltax.report.markdown import to_markdown
from tooltax.report.page import to_html
from tooltax.scoring import Estimate
from tooltax.trials import CostSummary

UNKNOWN = "–"


@dataclass(frozen=True)
class TrialReport:
    document: Document
    data: Json
    steps: Sequence[Part]
    """What to do next, for the terminal."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The text of the folder's other files, by name."""
    screen: Sequence[Part] | None = None
    """What the terminal shows in the place of the document's parts."""

    def save(self, folder: Path, form: str) -> Document | str:
        """Write every form, as privately as the records, and return the one to print."""
        forms = {
            "json": ("report.json", to_json(self.data) + "\n"),
            "markdown": ("report.md", to_markdown(self.document)),
            "html": ("report.html", to_html(self.document)),
        }
        for name, text in forms.values():
            write_atomically(folder / name, text, private=True)
        for name, text in self.files.items():
            write_atomically(folder / name, text)
        if form in forms:
            return forms[form][1]
        page = Text(f"Charts and every run: {folder / 'report.html'}", "dim", hanging=2)
        parts = self.screen or self.document.parts
        return replace(self.document, parts=[*parts, Gap(), page, *self.steps])


def cost_parts(cost: CostSummary) -> Iterator[Part]:
    if cost.stopped_at is not None:
        text = f"Stopped at --max-cost {cost.stopped_at:g}. Raise it and run again to go on."
        yield Text(text, "yellow")
    spent = "" if cost.spent is None else f"Spent {dollars(cost.spent)}. "
    apart = ", ".join(f"{times:,} {purpose}" for purpose, times in sorted(cost.apart.items()))
    if spent or apart:
        yield Text(
            f"{spent}{apart and f'Extra runs, which are not counted: {apart}.'}".strip(), "dim"
        )


def number(value: float | None, places: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def interval(estimate: Estimate | None) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}" if estimate else UNKNOWN


def some(names: Sequence[str], limit: int = 12) -> str:
    return first_few([one_line(name, 80) for name in names], limit)
