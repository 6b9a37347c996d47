"""JSON, Markdown and CSV in which a server's text stays text, and the units all reports share."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tooltax._util.text import one_line

# Also what would become a link, a mention or a formula on a code host.
_MARKDOWN_ACTIVE = re.compile(r"[\\`*\[\]<>|~#!&$]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)")
_TERMINAL_CONTROL = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def to_json(value: Any) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return _TERMINAL_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Write CSV. None is an empty cell, and a would-be formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def markdown_text(text: str) -> str:
    return _AUTOLINK.sub("\u2060", _MARKDOWN_ACTIVE.sub(r"\\\g<0>", one_line(text)))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> str:
    """Write a table and escape its cells. `align` has an `l` or `r` for each column."""
    rule = ["---:" if side == "r" else "---" for side in align]
    lines = [header, rule, *([markdown_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def dollars(amount: float) -> str:
    if 0 < abs(amount) < 0.0001:
        return "<$0.0001"
    places = 2 if abs(amount) >= 0.1 or amount == 0 else 3 if abs(amount) >= 0.01 else 4
    return f"{'-' if amount < 0 else ''}${abs(amount):,.{places}f}"


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.095 or 0.99 < abs(share) < 1 else f"{share:.0%}"


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    line = one_line(cell)
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line
