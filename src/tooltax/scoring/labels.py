"""Reads labelled queries: requests, each with the tools that would serve it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tooltax._util.jsonl import parse_lines
from tooltax._util.reading import blank_comments, parse_json, read_text
from tooltax._util.spans import children, root_start
from tooltax._util.text import plural
from tooltax.catalog import Catalog, Json
from tooltax.errors import TooltaxError

_FORM = '{"query": "open a pull request", "expected": ["create_pull_request"]}'
_FORMATS = (
    f"Write one object a line, such as {_FORM}, or a JSON array of them, or CSV with the "
    "headings `query` and `expected`."
)
_FIELDS = ("query", "expected", "groups")
_ERRORS_SHOWN = 10
_ARRAY = re.compile(r"\s*\[")
_OBJECT = re.compile(r"\s*\{")
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # Around queries that a chat model wrote.
_NAME_SEPARATOR = re.compile(r"[,;|\n]")

_Records = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class LabelledQuery:
    query: str
    expected: tuple[str, ...]
    """Keys, any one of which is right. Empty for a request that needs no tool."""
    groups: tuple[tuple[str, ...], ...] = ()
    """For a request of several steps, the keys that would serve each step."""
    line: int = 0
    extra: Json = field(default_factory=dict, compare=False)
    """The record's other fields, such as where its label came from."""


def read_queries(path: Path, catalog: Catalog) -> list[LabelledQuery]:
    """Read JSON lines, a JSON array or CSV.

    Labels may be keys or unique bare names, and come back as keys. Errors name their lines.
    """
    queries: list[LabelledQuery] = []
    errors: list[str] = []
    for line, record in _records(read_text(path), str(path)):
        try:
            queries.append(_parse(record, line, catalog))
        except TooltaxError as error:
            if len(errors) == _ERRORS_SHOWN:
                errors.append(f"Stopped after {plural(_ERRORS_SHOWN, 'error')}.")
                break
            errors.append(f"{path}, line {line}: {error}")
    if errors:
        raise TooltaxError("\n".join(errors))
    if not queries:
        raise TooltaxError(f"{path}: holds no queries. {_FORMATS}")
    return queries


def _records(text: str, origin: str) -> _Records:
    text = re.sub(r"\r\n?", "\n", text)
    text = _CODE_FENCE.sub("", text)
    plain = blank_comments(text)
    try:
        if _OBJECT.match(plain):
            # A JSON string may hold U+2028, at which splitlines() would split.
            yield from parse_lines(plain.split("\n"), origin)
        elif _ARRAY.match(plain):
            yield from _array_items(plain, origin)
        elif text.strip():
            yield from _csv_rows(text, origin)
    except TooltaxError as error:
        raise TooltaxError(f"{error} {_FORMATS}") from error


def _array_items(text: str, origin: str) -> _Records:
    items = parse_json(text, origin)
    line, offset = 1, 0
    for item, span in zip(items, children(text, root_start(text)), strict=True):
        line += text.count("\n", offset, span.value_start)
        offset = span.value_start
        yield line, item


def _csv_rows(text: str, origin: str) -> _Records:
    """Yield the rows below the headings. The delimiter is the one that reveals the headings."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        headings: list[str] = []
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                names = [name if (name := cell.lower()) in _FIELDS else cell for cell in cells]
                if "query" in names and "expected" in names:
                    headings = names
                    if any(names.count(name) > 1 for name in _FIELDS):
                        raise TooltaxError(f"{origin}, line {reader.line_num}: repeats a heading.")
                elif headings and any(cells):
                    yield reader.line_num, _csv_record(headings, cells, origin, reader.line_num)
        except csv.Error as error:
            raise TooltaxError(f"{origin}, line {reader.line_num}: not CSV: {error}.") from error
        if headings:
            return
    raise TooltaxError(f"{origin}: is not JSON, and has no columns `query` and `expected`.")


def _csv_record(headings: list[str], cells: list[str], origin: str, line: int) -> Json:
    if any(cells[len(headings) :]):
        raise TooltaxError(
            f"{origin}, line {line}: has more cells than there are headings. Put double quotes "
            "around a cell that holds the delimiter."
        )
    record: Json = dict(zip(headings, cells, strict=False))
    # pandas writes a list as ['a', 'b'].
    names = (name.strip(" []'\"") for name in _NAME_SEPARATOR.split(record.get("expected", "")))
    record["expected"] = list(filter(None, names))
    if groups := record.get("groups"):
        record["groups"] = parse_json(groups.replace("'", '"'), origin, first_line=line)
    return record


def _parse(record: Any, line: int, catalog: Catalog) -> LabelledQuery:
    if not isinstance(record, dict):
        raise TooltaxError(f"each query must be one object, such as {_FORM}")
    extra = dict(record)
    query, expected = extra.pop("query", None), extra.pop("expected", None)
    groups = extra.pop("groups", None) or []
    if not isinstance(query, str) or not query.strip():
        raise TooltaxError(f"`query` must be text that is not blank, as in {_FORM}")
    if not isinstance(groups, list) or not all(isinstance(step, list) and step for step in groups):
        raise TooltaxError("`groups` must hold one list of tool names for each step.")
    steps = tuple(_keys(group, "groups", catalog) for group in groups)
    return LabelledQuery(query, _keys(expected, "expected", catalog), steps, line, extra)


def _keys(names: Any, where: str, catalog: Catalog) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise TooltaxError(f"`{where}` must be a list of tool names.")
    return tuple(dict.fromkeys(catalog.resolve(name).key for name in names))
