"""Renders a document as Markdown, for an issue, a comment or a job summary."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from tooltax._util.text import one_line
from tooltax.report.document import (
    Charts,
    Command,
    Document,
    Fold,
    Heading,
    Item,
    Items,
    Line,
    Part,
    Styled,
    Table,
    Text,
    Verbatim,
)
from tooltax.report.formats import markdown_table, markdown_text

_PLAIN_CODE = re.compile(r"(?<!\S)(`\w[\w.\[\] -]*`)(?!`)")
_EDIT_TAGS = {"removed": "<del>{}</del>", "added": "<ins>{}</ins>"}


def to_markdown(document: Document) -> str:
    title = [f"## {markdown_text(document.title)}"] if document.title else []
    return "\n\n".join(filter(None, [*title, *_blocks(document.parts)])) + "\n"


def item_markdown(item: Item) -> str:
    head = f"- **{markdown_text(item.title.text)}** {_inline(item.text)}".rstrip()
    return "\n  - ".join([head, *map(_detail, item.details)])


def _blocks(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        match part:
            case Heading(text):
                yield f"### {markdown_text(text)}"
            case Text(text):
                yield _inline(text)
            case Verbatim(text) | Command(text):
                # An indented block would be read as part of a list that stands before it.
                fence = "`" * (3 + text.count("`"))
                yield f"{fence}\n{one_line(text)}\n{fence}"
            case Table(header, rows, align) if rows:
                titles = [markdown_text(title) for title in header or [""] * len(align)]
                cells = [[c.text if isinstance(c, Styled) else c for c in row] for row in rows]
                yield markdown_table(titles, cells, align)
            case Items(items):
                yield "\n".join(map(item_markdown, items))
            case Charts(charts, True):
                yield from _blocks([chart.as_table() for chart in charts])
            case Fold(title, inner, in_text=True):
                opening = "<details open>" if part.open else "<details>"
                yield f"{opening}<summary><b>{escape(one_line(title))}</b></summary>"
                yield from (*_blocks(inner), "</details>")


def _detail(line: Line) -> str:
    return " ".join(_EDIT_TAGS.get(style, "{}").format(_inline(text)) for text, style in line)


def _inline(text: str) -> str:
    """Escape a text, except that plain words in backticks stay code."""
    return "".join(
        piece if index % 2 else " ".join(map(markdown_text, piece.split(" ")))
        for index, piece in enumerate(_PLAIN_CODE.split(one_line(text)))
    )
