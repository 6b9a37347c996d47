"""Renders a document, or a notice, as text for a terminal."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TextIO

from rich.cells import cell_len, set_cell_size

from tooltax._util.shell import folded
from tooltax._util.text import one_line, printable
from tooltax.report.document import (
    Cell,
    Charts,
    Command,
    Document,
    Fold,
    Gap,
    Heading,
    Items,
    Line,
    Part,
    Styled,
    Table,
    Text,
    Verbatim,
)

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_EDIT_MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}"}
_PIPE_WIDTH = 80
_WIDEST = 120
_NARROWEST_COLUMN = 8
_GAP = "  "
_LONGEST_COMMAND = 3 * _PIPE_WIDTH
# What is copied or searched for as a whole: `code`, a line's number, /Application Support/.
_UNBROKEN = re.compile(r"(?<!\S)`[^`]*`|\bline \d|[/\\][\w.-]+ \w[\w.-]*(?=[/\\])")


def to_text(document: Document, stream: TextIO | None = None) -> str:
    """Lay a document out for the stream that it goes to, in colour if that is a terminal."""
    terminal = stream is not None and stream.isatty()
    width = min(shutil.get_terminal_size().columns, _WIDEST) if terminal else _PIPE_WIDTH
    colour = terminal and _takes_colour()
    title = [Text(document.title, "bold")] if document.title else []
    return "".join(
        "".join(_paint(run) if colour else run.text for run in line).rstrip() + "\n"
        for part in [*title, *(document.parts if document.dense else _spaced(document.parts))]
        for line in _lines(part, width)
    )


def fitted(message: str, stream: TextIO) -> str:
    """Wrap a notice to the width of `COLUMNS`, else of the terminal, else of a pipe."""
    width = _PIPE_WIDTH
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        width = int(columns)
    elif stream.isatty():
        with suppress(OSError):
            width = os.get_terminal_size(stream.fileno()).columns or width
    rows = printable(message).split("\n")
    return "\n".join(piece for row in rows for piece in _wrapped(row, width, len(_GAP)))


def _spaced(parts: Sequence[Part]) -> Iterator[Part]:
    """Put a gap before each heading and fold, after each table, and before an opening table."""
    for before, part in zip([None, *parts], parts, strict=False):
        after_table = isinstance(before, Table | Charts) and isinstance(part, Text | Table)
        opens = isinstance(part, Heading) or (isinstance(part, Fold) and part.in_text)
        if after_table or opens or (before is None and isinstance(part, Table)):
            yield Gap()
        yield part


def _lines(part: Part, width: int) -> Iterator[Line]:
    match part:
        case Gap():
            yield []
        case Text(text, style):
            for row in printable(text).split("\n"):
                indented = " " * part.indent + row
                pieces = _wrapped(indented, width, part.hanging) if part.wrap else [indented]
                yield from ([Styled(piece, style)] for piece in pieces)
        case Command(text, outline):
            shown = outline if outline and len(text) > _LONGEST_COMMAND else text
            for row in folded(printable(shown.strip()), width - len(_GAP)):
                yield [Styled(_GAP + row, "cyan")]
        case Table() if part.rows:
            yield from _table_lines(part, width)
        case _:
            for simpler in _simplified(part):
                yield from _lines(simpler, width)


def _simplified(part: Part) -> Iterator[Part]:
    """Express a part in paragraphs and tables. What only a page has comes to nothing."""
    match part:
        case Heading(text):
            yield Text(text, "bold")
        case Verbatim(text):
            yield Text(text, indent=2, wrap=False)
        case Items(items, indent):
            for title, text, details in items:
                yield Text(*title, indent=indent, hanging=4)
                if text:
                    yield Text(text, indent=indent + 2)
                for line in details:
                    marked = (_EDIT_MARKS.get(style, "{}").format(run) for run, style in line)
                    yield Text(" ".join(marked), line[0].style, indent=indent + 2, hanging=2)
        case Charts(charts, True):
            for chart in charts:
                yield from (Gap(), chart.as_table())
        case Fold(title, parts, style, in_text=True):
            yield from (Text(title, style), *parts)


def _table_lines(table: Table, width: int) -> Iterator[Line]:
    rows = (
        [[_one_line_cell(Styled(title, "dim")) for title in table.header]] if table.header else []
    )
    rows += ([_one_line_cell(cell) for cell in row] for row in table.rows)
    widths = [max(cell_len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    room = width - table.indent - len(_GAP) * (len(widths) - 1)
    text_columns = [index for index, side in enumerate(table.align) if side == "l"]
    while sum(widths) > room and text_columns:
        widest = max(text_columns, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_COLUMN:
            break
        widths[widest] -= 1
    for row in rows:
        line = [Styled(" " * table.indent)]
        for (text, style), cells, side in zip(row, widths, table.align, strict=True):
            if cell_len(text) > cells:
                text = set_cell_size(text, cells - 1) + "…"
            padding, cell = Styled(" " * (cells - cell_len(text))), Styled(text, style)
            line += [padding, cell] if side == "r" else [cell, padding]
            line.append(Styled(_GAP))
        yield line


def _one_line_cell(cell: Cell) -> Styled:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    return Styled(one_line(text, 4 * _WIDEST), style)


def _wrapped(row: str, width: int, hanging: int) -> list[str]:
    pieces = textwrap.wrap(
        _UNBROKEN.sub(lambda match: match[0].replace(" ", "\0"), row),
        width,
        subsequent_indent=" " * (len(row) - len(row.lstrip(" ")) + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [piece.replace("\0", " ") for piece in pieces] or [""]


def _takes_colour() -> bool:
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        if detect_legacy_windows():  # It would print the codes.
            return False
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _paint(run: Styled) -> str:
    code = _CODES.get(run.style)
    return f"\x1b[{code}m{run.text}\x1b[0m" if code and run.text else run.text
