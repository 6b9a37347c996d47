"""Deciding whether a list of objects is shorter as a table, and what its columns are."""

import re
from json.encoder import encode_basestring
from typing import NamedTuple

from tooltax._util.text import shared_length
from tooltax.results.parsing import Value

ABSENT = b"absent"

# In characters. The words that introduce a table must be paid for, with room to spare.
_MIN_SAVING = 120
_MAX_NESTING = 6
_LONG = 12
# A key has a usual value if no more than one row in so many has another.
_ROWS_PER_EXCEPTION = 8
_PLAIN_KEY = re.compile(r"[\w$@-]+")
_ADDRESS = re.compile(r"\S*(?=/)")


class Table(NamedTuple):
    shared: dict[str, Value]
    """What is the same in every row, but for its exceptions."""
    columns: dict[str, list[Value]]
    """The cells under each heading. That of a nested key is its path, such as `user.login`."""
    exceptions: list[tuple[int, str, Value]]
    """The row, heading and value wherever a row differs from what is usual."""
    saving: int


def as_table(rows: list[Value]) -> Table | None:
    """Lay the rows out as a table, if they are objects and that pays."""
    table = _lay_out(rows, "", 0) if len(rows) > 1 else None
    if not table or not table.columns or table.saving < _MIN_SAVING:
        return None
    columns = {}
    for heading, cells in _join_equal(table.columns).items():
        if start := _shared_address(cells):
            heading += f" (prepend {encode_basestring(start)})"
            cells = [cell[len(start) :] if type(cell) is str else cell for cell in cells]
        columns[heading] = cells
    return table._replace(columns=columns)


def _join_equal(columns: dict[str, list[Value]]) -> dict[str, list[Value]]:
    """Make one column, headed `url=link`, of those that have the same long strings."""
    headings: dict[object, list[str]] = {}
    for heading, cells in columns.items():
        is_long = all(type(cell) is str and len(cell) >= _LONG for cell in cells)
        headings.setdefault(tuple(cells) if is_long else heading, []).append(heading)
    return {"=".join(equal): columns[equal[0]] for equal in headings.values()}


def _shared_address(cells: list[Value]) -> str:
    """Return the URL or folder that all the strings start with, if stating it once pays."""
    strings = [cell for cell in cells if type(cell) is str]
    # What the first and the last in order share, all share.
    first, last = min(strings, default=""), max(strings, default="")
    found = _ADDRESS.match(first, 0, shared_length(first, last))
    start = found[0] if found else ""
    pays = len(start) >= _LONG and (len(strings) - 1) * len(start) >= _MIN_SAVING // 2
    return start if pays else ""


def _lay_out(rows: list[Value], prefix: str, nesting: int) -> Table | None:
    # An empty object has no cell to show that it is there.
    if not all(row is ABSENT or (type(row) is dict and row) for row in rows):
        return None
    objects: list[dict[str, Value]] = [{} if row is ABSENT else row for row in rows]
    keys = dict.fromkeys(key for row in objects for key in row)
    if len(keys) * len(rows) > 4 * sum(map(len, objects)):
        return None  # Most cells would be absent.
    shared: dict[str, Value] = {}
    columns: dict[str, list[Value]] = {}
    exceptions: list[tuple[int, str, Value]] = []
    saving = 0
    for key in keys:
        cells = [row.get(key, ABSENT) for row in objects]
        heading = prefix + (key if _PLAIN_KEY.fullmatch(key) else encode_basestring(key))
        absent = cells.count(ABSENT)
        saving += (len(cells) - absent - 1) * (len(key) + 3)
        usual = _majority(cells)
        others = len(cells) - cells.count(usual)
        may_nest = others and nesting < _MAX_NESTING
        nested = _lay_out(cells, f"{heading}.", nesting + 1) if may_nest else None
        if nested and nested.saving > 0:
            if nested.shared:
                shared[key] = nested.shared
            columns |= nested.columns
            exceptions += nested.exceptions
            saving += nested.saving
        elif others * _ROWS_PER_EXCEPTION <= len(cells):
            if usual is not ABSENT:
                shared[key] = usual
                saving += (len(cells) - others - 1) * len(str(usual))
            exceptions += ((row, heading, cell) for row, cell in enumerate(cells) if cell != usual)
            saving -= others * len(heading)
        else:
            columns[heading] = cells
            saving -= len(prefix) + absent * (len(ABSENT) + 1)
    return Table(shared, columns, exceptions, saving)


def _majority(cells: list[Value]) -> Value:
    """Return the value that most cells have, if there is one (Boyer and Moore's vote)."""
    leader, lead = None, 0
    for cell in cells:
        if not lead:
            leader = cell
        lead += 1 if cell == leader else -1
    return leader
