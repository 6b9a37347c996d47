"""Deciding whether a list of objects is shorter as a table, and what its columns are."""

import re
from json.encoder import encode_basestring
from typing import NamedTuple

from tooltax.results.parsing import Value

ABSENT = b"absent"

# In characters. The words that introduce a table must be paid for, with room to spare.
_MIN_SAVING = 120
_MAX_NESTING = 6
_LONG = 12
_PLAIN_KEY = re.compile(r"[\w$@-]+")


class Table(NamedTuple):
    shared: dict[str, Value]
    """What is the same in every row."""
    columns: dict[str, list[Value]]
    """The cells under each heading. That of a nested key is its path, such as `user.login`."""
    saving: int


def as_table(rows: list[Value]) -> Table | None:
    """Lay the rows out as a table, if they are objects and that pays."""
    table = _lay_out(rows, "", 0) if len(rows) > 1 else None
    if not table or not table.columns or table.saving < _MIN_SAVING:
        return None
    return table._replace(columns=_join_equal(table.columns))


def _join_equal(columns: dict[str, list[Value]]) -> dict[str, list[Value]]:
    """Make one column, headed `url=link`, of those that have the same long strings."""
    headings: dict[object, list[str]] = {}
    for heading, cells in columns.items():
        is_long = all(type(cell) is str and len(cell) >= _LONG for cell in cells)
        headings.setdefault(tuple(cells) if is_long else heading, []).append(heading)
    return {"=".join(equal): columns[equal[0]] for equal in headings.values()}


def _lay_out(rows: list[Value], prefix: str, nesting: int) -> Table | None:
    # An empty object has no cell to show that it is there.
    if not all(row is ABSENT or (type(row) is dict and row) for row in rows):
        return None
    objects: list[dict[str, Value]] = [{} if row is ABSENT else row for row in rows]
    keys = dict.fromkeys(key for row in objects for key in row)
    if len(keys) * len(rows) > 2 * sum(map(len, objects)):
        return None  # Most cells would be absent.
    shared: dict[str, Value] = {}
    columns: dict[str, list[Value]] = {}
    saving = 0
    for key in keys:
        cells = [row.get(key, ABSENT) for row in objects]
        heading = prefix + (key if _PLAIN_KEY.fullmatch(key) else encode_basestring(key))
        absent = cells.count(ABSENT)
        saving += (len(cells) - absent - 1) * (len(key) + 3)
        if cells.count(cells[0]) == len(cells):
            shared[key] = cells[0]
            saving += (len(cells) - 1) * len(str(cells[0]))
            continue
        nested = _lay_out(cells, f"{heading}.", nesting + 1) if nesting < _MAX_NESTING else None
        if nested and nested.saving > 0:
            if nested.shared:
                shared[key] = nested.shared
            columns |= nested.columns
            saving += nested.saving
        else:
            columns[heading] = cells
            saving -= len(prefix) + absent * (len(ABSENT) + 1)
    return Table(shared, columns, saving)
