"""The compact notation: JSON without white space, in which similar objects may form a table.

    {"total":3,"items":[table of 3 objects, each with {"state":"open"}:
    id  user.login
    7   ann
    8   absent
    9   "1984"
    ]}

Cells are separated by tabs. A string in a cell has quotes only if it could be misread without.
"""

import re
from json.encoder import encode_basestring
from typing import NamedTuple

from tooltax.results.parsing import MAX_DEPTH, Pairs, Value
from tooltax.results.tables import Table, as_table

_CONSTANTS = {None: "null", True: "true", False: "false"}
# Characters that cannot be seen or encoded stay escaped.
_UNSEEN = r"\x7f-\xa0\xad\u200b-\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
_TO_ESCAPE = re.compile(f"[{_UNSEEN}]")
_NEEDS_NO_QUOTES = re.compile(
    r"(?!(?:absent|null|true|false|none|nan|-?inf(?:inity)?|[-+]?[.\d]+(?:e[-+]?\d+)?|[\w.]+\(.*\))$)"
    rf"""[^\s"'\[\]{{}}\\\x00-\x1f{_UNSEEN}][^"\\\x00-\x1f{_UNSEEN}]*+(?<!\s)""",
    re.IGNORECASE,
)


class Gap(NamedTuple):
    """The place in a list or object where clipping left members out. Its key is None."""

    omitted: int
    total: int
    noun: str

    def __str__(self) -> str:
        return f"[… {self.omitted:,} of {self.total:,} {self.noun} omitted …]"


def write(value: Value, *, closed: bool = True, tables: bool = True) -> str:
    """Write a value in the compact notation, or without `tables` as JSON.

    Raises RecursionError if it is nested too deeply.
    """
    written = _write(value, 0, "lines" if tables else None)
    written = _TO_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", written)
    return written if closed else written[:-1]


def _write(value: Value, depth: int, tables: str | None) -> str:
    """Write a value, with its tables on "lines" of their own, "inline", or not at all."""
    kind = type(value)
    if kind is str:
        return encode_basestring(value)
    if kind is bytes:
        return str(value, "ascii")
    if kind is Gap:
        return str(value)
    if kind not in (list, dict, Pairs):
        return _CONSTANTS[value]
    if depth > MAX_DEPTH:
        raise RecursionError
    pairs = None if kind is list else value.items() if kind is dict else value
    members = value if pairs is None else [member for _, member in pairs]
    keys = None if pairs is None else [key for key, _ in pairs]
    if tables and members and type(members[0]) is dict:
        table = as_table([member for member in members if type(member) is not Gap])
    else:
        table = None
    if table:
        body = _write_table(table, keys, members, depth + 1, inline=tables == "inline")
    elif pairs is None:
        body = ",".join([_write(member, depth + 1, tables) for member in members])
    else:
        body = ",".join(
            [
                str(member)
                if key is None
                else f"{encode_basestring(key)}:{_write(member, depth + 1, tables)}"
                for key, member in pairs
            ]
        )
    return f"[{body}]" if pairs is None else f"{{{body}}}"


def _write_table(
    table: Table, keys: list[str | None] | None, members: list[Value], depth: int, *, inline: bool
) -> str:
    columns = table.columns
    if keys:
        columns = {"(key)": [key for key in keys if key is not None]} | columns
    written = [
        [
            cell
            if not inline and type(cell) is str and _NEEDS_NO_QUOTES.fullmatch(cell)
            else _write(cell, depth, "inline")
            for cell in cells
        ]
        for cells in columns.values()
    ]
    separator = "," if inline else "\t"
    rows = list(map(separator.join, zip(*written, strict=True)))
    for row, heading, cell in table.exceptions:
        rows[row] += f"{separator}{heading}={_write(cell, depth, 'inline')}"
    count, each = f"{len(rows):,}", "each"
    for place, member in enumerate(members):
        if type(member) is Gap:
            count, each = f"{count} out of {member.total:,}", "each of those shown"
            rows.insert(place, str(member))
    shared = f", {each} with {_write(table.shared, depth, 'inline')}" if table.shared else ""
    if shared and table.exceptions:
        shared += " unless its row says otherwise"
    lines = [separator.join(columns), *rows]
    body = " " + "; ".join(lines) if inline else "\n" + "\n".join(lines) + "\n"
    return f"table of {count} objects{shared}:{body}"
