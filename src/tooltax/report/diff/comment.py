"""A diff as Markdown that fits a pull request comment."""

import re
from collections.abc import Iterator
from functools import partial

from tooltax._util.text import one_line
from tooltax.diff import Change, Difference
from tooltax.report.diff.report import DiffReport
from tooltax.report.formats import markdown_table, markdown_text

# GitHub refuses a comment of over 65,536 characters; the rest is left for what CI adds.
_COMMENT_BYTES = 60_000
_COMMENT_SERVERS = 40
_COMMENT_DIFFERENCES = 12
_CODE = re.compile(r"(?<!\S)(`[\w.\[\]-]+`)(?!`)")


def diff_markdown(report: DiffReport) -> str:
    first, *rest = map(markdown_text, report.headlines())
    blocks = [f"### {first}", *rest]
    if servers := report.server_rows()[:_COMMENT_SERVERS]:
        blocks.append(markdown_table(report.server_header(), servers, report.server_align))
    if moved := report.reordered():
        blocks.append(markdown_text(moved))
    footer = f"<sub>{markdown_text(report.method)}</sub>"
    room = _COMMENT_BYTES - len("\n\n".join([*blocks, footer]).encode())
    for title, changes in report.sections():
        items = _fitting(map(partial(_markdown_item, report), changes), room)
        room -= sum(len(item.encode()) + 1 for item in items)
        if left_out := len(changes) - len(items):
            items.append(f"- … and {left_out:,} more: run `tooltax diff --all`")
        opening = "<details open>" if title == "Breaking" else "<details>"
        summary = f"{opening}<summary><b>{title}</b> ({len(changes):,})</summary>"
        blocks += [summary, "\n".join(items), "</details>"]
    return "\n\n".join([*blocks, footer])


def _markdown_item(report: DiffReport, change: Change) -> str:
    head = f"- **{markdown_text(report.name(change))}** {markdown_text(report.bracket(change))}"
    head = head.rstrip()
    texts = [
        ("⚠️ " if each.breaking else "") + _markdown_difference(each)
        for each in change.differences[:_COMMENT_DIFFERENCES]
    ]
    if more := len(change.differences) - len(texts):
        texts.append(f"… and {more:,} more")
    return f"{head}: {texts[0]}" if len(texts) == 1 else "\n  - ".join([head, *texts])


def _markdown_difference(difference: Difference) -> str:
    tags = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
    edits = [tags[kind].format(_with_code(text)) for kind, text in difference.edits[:12]]
    pieces = [_with_code(difference.text) + ":" * bool(edits), *edits]
    return " ".join([*pieces, "…"] if len(difference.edits) > len(edits) else pieces)


def _with_code(text: str) -> str:
    """Escaped, except that a plain name in backticks stays code."""
    pieces = _CODE.split(one_line(text, 300))
    return "".join(
        piece if at % 2 else " ".join(map(markdown_text, piece.split(" ")))
        for at, piece in enumerate(pieces)
    )


def _fitting(items: Iterator[str], room: int) -> list[str]:
    kept = []
    for item in items:
        room -= len(item.encode()) + 1
        if room < 0:
            break
        kept.append(item)
    return kept
