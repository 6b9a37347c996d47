"""Labelled queries: JSON lines of a request and the tools that would serve it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tooltax._util.reading import read_json_lines
from tooltax._util.text import plural
from tooltax.catalog import Catalog, Json
from tooltax.errors import TooltaxError

_FORM = '{"query": "open a pull request", "expected": ["create_pull_request"]}'
_FAULTS_NAMED = 10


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
    """Labels may be keys or unique bare names, and come back as keys. Faults name their lines."""
    queries: list[LabelledQuery] = []
    faults: list[str] = []
    for line, record in _records(path):
        try:
            queries.append(_parse(record, line, catalog))
        except TooltaxError as error:
            if len(faults) == _FAULTS_NAMED:
                faults.append(f"Stopped after {plural(_FAULTS_NAMED, 'fault')}.")
                break
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise TooltaxError("\n".join(faults))
    if not queries:
        raise TooltaxError(f"{path}: holds no queries. Write one on each line: {_FORM}")
    return queries


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        yield from read_json_lines(path)
    except TooltaxError as error:
        raise TooltaxError(f"{error} Labelled queries are one object a line: {_FORM}") from error


def _parse(record: Any, line: int, catalog: Catalog) -> LabelledQuery:
    if not isinstance(record, dict):
        raise TooltaxError(f"each line must be one object, such as {_FORM}")
    extra = dict(record)
    query, expected = extra.pop("query", None), extra.pop("expected", None)
    groups = extra.pop("groups", None) or []
    if not isinstance(query, str) or not query.strip():
        raise TooltaxError(f"`query` must be text that is not blank, as in {_FORM}")
    if not isinstance(groups, list) or not all(isinstance(g, list) and g for g in groups):
        raise TooltaxError("`groups` must hold one list of tool names for each step.")
    steps = tuple(_keys(group, "groups", catalog) for group in groups)
    return LabelledQuery(query, _keys(expected, "expected", catalog), steps, line, extra)


def _keys(names: Any, where: str, catalog: Catalog) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise TooltaxError(f"`{where}` must be a list of tool names.")
    return tuple(dict.fromkeys(catalog.resolve(name).key for name in names))
