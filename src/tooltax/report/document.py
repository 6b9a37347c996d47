"""A report as a list of parts, from which the terminal's text, Markdown and HTML are rendered.

Every string in a part is data: no renderer reads it as markup or as control codes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from tooltax.scoring import Estimate

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan", "removed", "added"]

_BAR_CELLS = 24


class Styled(NamedTuple):
    text: str
    style: Style = ""


Cell = str | Styled
Line = Sequence[Styled]
"""Runs of text that are joined with spaces."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    """A paragraph. The keyword fields lay it out in a terminal."""

    text: str
    style: Style = ""
    _: KW_ONLY
    indent: int = 0
    hanging: int = 0
    """The further indent of each line after the first."""
    wrap: bool = True


@dataclass(frozen=True)
class Gap:
    """An empty line in a terminal. The other forms space their parts by themselves."""


@dataclass(frozen=True)
class Verbatim:
    """Text to copy, which is never wrapped."""

    text: str


@dataclass(frozen=True)
class Command:
    """A shell command to copy. A terminal folds it with backslashes."""

    text: str
    outline: str | None = None
    """What a terminal shows in the place of a very long command."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str] | None
    rows: Sequence[Sequence[Cell]]
    align: str
    """An `l` or `r` for each column. A terminal cuts only `l` columns to fit."""
    indent: int = 2


class Item(NamedTuple):
    title: Styled
    text: str = ""
    details: Sequence[Line] = ()
    """A page shows these when the item is opened."""


@dataclass(frozen=True)
class Items:
    """A list of things that each have a title, such as findings."""

    items: Sequence[Item]
    indent: int = 0


class Bar(NamedTuple):
    label: str
    value: float | None
    text: str
    interval: "Estimate | None" = None


@dataclass(frozen=True)
class Chart:
    title: str
    bars: Sequence[Bar]
    top: float | None = None
    """The value of a full bar; by default the largest."""
    mark: float | None = None

    def share(self, value: float | None) -> float:
        top = self.top or max((bar.value or 0 for bar in self.bars), default=0)
        return min((value or 0) / top, 1) if top else 0

    def as_table(self) -> Table:
        rows = [(b.label, text_bar(self.share(b.value), _BAR_CELLS), b.text) for b in self.bars]
        return Table((self.title, "", ""), rows, "llr")


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]
    in_text: bool = False
    """Whether the terminal and Markdown draw them too."""


@dataclass(frozen=True)
class Fold:
    """Parts that a reader opens with a click."""

    title: str
    parts: "Sequence[Part]"
    style: Style = ""
    _: KW_ONLY
    in_text: bool = False
    """Whether the terminal and Markdown have it too."""
    open: bool = False


@dataclass(frozen=True)
class Widget:
    """An interactive part that only a page has, drawn by a template with these values."""

    template: str
    values: Mapping[str, Any] = field(default_factory=dict)
    stylesheet: str = ""


Part = Heading | Text | Gap | Verbatim | Command | Table | Items | Charts | Fold | Widget


@dataclass(frozen=True)
class Document:
    title: str
    """May be empty, except on a page."""
    parts: Sequence[Part]
    dense: bool = False
    """Whether a terminal leaves a line empty only at a `Gap`, not by itself."""


def text_bar(share: float, width: int) -> str:
    """Draw a bar of up to `width` cells, in eighths. Anything above zero shows."""
    eighths = max(round(min(share, 1) * width * 8), 1) if share > 0 else 0
    return "█" * (eighths // 8) + ("", *"▏▎▍▌▋▊▉")[eighths % 8]
