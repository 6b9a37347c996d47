"""A report as a list of parts, and its forms: terminal, Markdown and a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tooltax._util.text import first_few, one_line
from tooltax.report.formats import dollars, markdown_table, markdown_text, percent
from tooltax.report.page import render_page
from tooltax.report.terminal import Screen, Style, bar
from tooltax.scoring import Estimate
from tooltax.trials import CostSummary

UNKNOWN = "–"
_BAR_CELLS = 24


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    style: Style = ""


@dataclass(frozen=True)
class Verbatim:
    """What the user may copy."""

    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


class Bar(NamedTuple):
    label: str
    value: float | None
    text: str
    interval: Estimate | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    bars: Sequence[Bar]
    top: float | None = None
    """The value of a full bar; by default the largest."""
    mark: float | None = None

    def share(self, value: float | None) -> float:
        top = self.top or max((one.value or 0 for one in self.bars), default=0)
        return min((value or 0) / top, 1) if top else 0


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]
    in_text: bool = False
    """Whether the terminal and Markdown draw them too."""


@dataclass(frozen=True)
class Fold:
    """Detail that only the page has room for."""

    title: str
    parts: "Sequence[Part]"
    style: Style = ""


Part = Heading | Text | Verbatim | Table | Charts | Fold


def to_screen(title: str, parts: Sequence[Part]) -> Screen:
    screen = Screen()
    screen.line(title, "bold")
    for before, part in zip([None, *parts], parts, strict=False):
        spaced = isinstance(before, Table | Charts) and isinstance(part, Text | Table)
        if spaced or isinstance(part, Heading) or (before is None and isinstance(part, Table)):
            screen.line()
        match part:
            case Heading(text):
                screen.line(text, "bold")
            case Text(text, style):
                screen.line(text, style)
            case Verbatim(text):
                screen.line(text, indent=2, wrap=False)
            case Table(header, rows, align):
                screen.table(header, rows, align, indent=2)
            case Charts(charts, True):
                for chart in charts:
                    screen.line()
                    screen.table((chart.title, "", ""), _drawn(chart), "llr", indent=2)
    return screen


def to_markdown(title: str, parts: Sequence[Part]) -> str:
    return "\n\n".join([f"## {markdown_text(title)}", *_markdown(parts)]) + "\n"


def to_html(title: str, parts: Sequence[Part]) -> str:
    return render_page("trials.html", title=title, parts=parts, kind=lambda p: type(p).__name__)


def bill_parts(cost: CostSummary) -> Iterator[Part]:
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


def _drawn(chart: Chart) -> list[tuple[str, str, str]]:
    return [(one.label, bar(chart.share(one.value), _BAR_CELLS), one.text) for one in chart.bars]


def _markdown(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        match part:
            case Heading(text):
                yield f"### {markdown_text(text)}"
            case Text(text, _):
                yield markdown_text(text)
            case Verbatim(text):
                yield f"    {one_line(text)}"
            case Table(header, rows, align) if rows:
                yield markdown_table(list(map(markdown_text, header)), rows, align)
            case Charts(charts, True):
                for chart in charts:
                    yield markdown_table((chart.title, "", ""), _drawn(chart), "llr")
