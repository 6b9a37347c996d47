"""Text for a terminal. Everything passed in is treated as data, never as markup or controls."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, TextIO

from rich.cells import cell_len, set_cell_size

from tooltax._util.shell import folded
from tooltax._util.text import one_line, printable

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_PIPE_WIDTH = 80
_WIDEST = 120
_NARROWEST_COLUMN = 8
_GAP = "  "
_LONGEST_COMMAND = 3  # In lines.
_FINAL_COMMAND = re.compile(r"(.*\b(?:[Rr]un|Next|Undo):) (tooltax .*)")
# What is copied or searched for as a whole: a command, a line's number, `/Application Support/`.
_UNBROKEN = re.compile(r"`(?:tooltax|pipx?|uv) [^`]*`|\bline \d|[/\\][\w.-]+ \w[\w.-]*(?=[/\\])")


class Styled(NamedTuple):
    text: str
    style: Style = ""


Cell = str | Styled


@dataclass(frozen=True)
class _Paragraph:
    text: str
    style: Style
    indent: int
    hanging: int
    wrap: bool

    def lines(self, width: int) -> list[list[Styled]]:
        lead = " " * self.indent
        rows = [lead + row if row else "" for row in printable(self.text).split("\n")]
        if self.wrap:
            rows = [piece for row in rows for piece in _wrapped(row, width, self.hanging)]
        return [[Styled(row, self.style)] for row in rows]


@dataclass(frozen=True)
class _Command:
    text: str

    def lines(self, width: int) -> list[list[Styled]]:
        return [[Styled(row, "cyan")] for row in _indented(printable(self.text), width)]


@dataclass(frozen=True)
class _Table:
    rows: list[list[Styled]]
    align: str
    indent: int

    def lines(self, width: int) -> list[list[Styled]]:
        columns = zip(*self.rows, strict=True)
        widths = [max(cell_len(cell.text) for cell in column) for column in columns]
        room = width - self.indent - len(_GAP) * (len(widths) - 1)
        text_columns = [index for index, side in enumerate(self.align) if side == "l"]
        while sum(widths) > room and text_columns:
            widest = max(text_columns, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST_COLUMN:
                break
            widths[widest] -= 1
        return [self._line(row, widths) for row in self.rows]

    def _line(self, row: list[Styled], widths: list[int]) -> list[Styled]:
        line = [Styled(" " * self.indent)]
        for (text, style), width, side in zip(row, widths, self.align, strict=True):
            if cell_len(text) > width:
                text = set_cell_size(text, width - 1) + "…"
            padding, cell = Styled(" " * (width - cell_len(text))), Styled(text, style)
            line += [padding, cell] if side == "r" else [cell, padding]
            line.append(Styled(_GAP))
        return line


class Screen:
    """Paragraphs and tables, laid out for the width of the stream that they go to."""

    def __init__(self) -> None:
        self._blocks: list[_Paragraph | _Command | _Table] = []

    def line(
        self,
        text: str = "",
        style: Style = "",
        *,
        indent: int = 0,
        hanging: int = 0,
        wrap: bool = True,
    ) -> None:
        """Turn `wrap` off for what the user may copy, such as a path."""
        self._blocks.append(_Paragraph(text, style, indent, hanging, wrap))

    def command(self, text: str, outline: str | None = None) -> None:
        """One to copy. `outline` takes the place of a very long one."""
        if outline and len(text) > _LONGEST_COMMAND * _PIPE_WIDTH:
            text = outline
        self._blocks.append(_Command(text.strip()))

    def table(
        self,
        header: Sequence[str] | None,
        rows: Sequence[Sequence[Cell]],
        align: str,
        *,
        indent: int = 0,
    ) -> None:
        """`align` has an `l` or `r` for each column. Only `l` columns are cut to fit."""
        titles = [[Styled(title, "dim") for title in header]] if header else []
        if rows:
            body = [[_tidy(cell) for cell in row] for row in rows]
            self._blocks.append(_Table(titles + body, align, indent))

    def render(self, stream: TextIO | None = None) -> str:
        terminal = stream is not None and stream.isatty()
        width = min(shutil.get_terminal_size().columns, _WIDEST) if terminal else _PIPE_WIDTH
        colour = terminal and _takes_colour()
        return "".join(
            "".join(_paint(piece) if colour else piece.text for piece in line).rstrip() + "\n"
            for block in self._blocks
            for line in block.lines(width)
        )


def fitted(message: str, stream: TextIO) -> str:
    """A notice or an error, as wide as `COLUMNS` says, or the terminal, or a pipe's default."""
    width = _PIPE_WIDTH
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        width = int(columns)
    elif stream.isatty():
        with suppress(OSError):
            width = os.get_terminal_size(stream.fileno()).columns or width
    rows = printable(message).split("\n")
    return "\n".join(piece for row in rows for piece in _wrapped(row, width, len(_GAP)))


def _wrapped(row: str, width: int, hanging: int) -> list[str]:
    if len(row) > width and (parts := _FINAL_COMMAND.fullmatch(row)):
        return [*_wrapped(parts[1], width, hanging), *_indented(parts[2], width)]
    pieces = textwrap.wrap(
        _UNBROKEN.sub(lambda match: match[0].replace(" ", "\0"), row),
        width,
        subsequent_indent=" " * (len(row) - len(row.lstrip(" ")) + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [piece.replace("\0", " ") for piece in pieces] or [""]


def _indented(command: str, width: int) -> list[str]:
    return [_GAP + row for row in folded(command, width - len(_GAP))]


def bar(share: float, width: int) -> str:
    """A bar of up to `width` cells, in eighths; anything above zero shows."""
    eighths = max(round(min(share, 1) * width * 8), 1) if share > 0 else 0
    return "█" * (eighths // 8) + ("", *"▏▎▍▌▋▊▉")[eighths % 8]


def _takes_colour() -> bool:
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        if detect_legacy_windows():  # It would print the codes.
            return False
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _tidy(cell: Cell) -> Styled:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    return Styled(one_line(text, 4 * _WIDEST), style)


def _paint(piece: Styled) -> str:
    if not (piece.style and piece.text):
        return piece.text
    return f"\x1b[{_CODES[piece.style]}m{piece.text}\x1b[0m"
