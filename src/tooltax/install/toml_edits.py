"""The same changes as in `json_edits`, to the tables of a TOML file.

tomlkit takes the comments above a table for part of the one before, and would remove them with it.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tomlkit

from tooltax._util.documents import dig
from tooltax.install.json_edits import Keys

_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*+'"""
_TOKEN = re.compile(
    rf"""(?s)"{{3}}(?:\\.|[^\\])*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_QUOTED}|#[^\n]*|[][{{}}\n]"""
)
_KEY = re.compile(rf"(?:{_QUOTED}|[^=])*+")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")


class _Run(NamedTuple):
    """Lines that all belong to one key, with the comments between them."""

    start: int
    end: int
    has_header: bool


def source(text: str, path: Keys) -> str | None:
    """None also for keys that stand under another table's header, and so cannot move."""
    runs = _runs(text, path)
    if not runs or not all(run.has_header for run in runs):
        return None
    return _newline(text).join(_ended(text[run.start : run.end], text) for run in runs)


def render(text: str, path: Keys, value: Any) -> str:
    for key in reversed(path):
        value = {key: value}
    return tomlkit.dumps(value).replace("\n", _newline(text))


def put(text: str, path: Keys, sources: Sequence[str]) -> str:
    block, runs = _newline(text).join(sources), _runs(text, path)
    if runs and runs[0].has_header:
        text = _without(text, runs[1:])
        return text[: runs[0].start] + block + text[runs[0].end :]
    text = _without(text, runs)
    return _ended(text, text) + _newline(text) + block if text else block


def remove(text: str, path: Keys) -> str:
    return _without(text, _runs(text, path))


def assign(text: str, path: Keys, value: Any) -> str:
    if dig(tomllib.loads(text), path) == value:
        return text
    if not (written := source(text, path)):
        return put(text, path, [render(text, path, value)])
    document: Any = tomlkit.parse(written.replace("\r\n", "\n"))
    _update(dig(document, path), value)
    return put(text, path, [tomlkit.dumps(document).replace("\n", _newline(text))])


def _update(table: Any, value: dict[str, Any]) -> None:
    for key in table.keys() - value.keys():
        del table[key]
    for key, new in value.items():
        if isinstance(table.get(key), dict) and isinstance(new, dict):
            _update(table[key], new)
        elif table.get(key) != new:
            table[key] = new


def _runs(text: str, path: Keys) -> list[_Run]:
    runs: list[_Run] = []
    table: Keys = ()
    within = False
    for start, end in _statements(text):
        line = text[start:end].strip()
        if not line or line.startswith("#"):
            continue
        if is_header := line.startswith("["):
            keys = table = _keys(line)
        else:
            name = _KEY.match(line)
            assert name
            keys = table + _keys(f"{name[0]}=0")
        belongs = keys[: len(path)] == path
        if belongs and within and (runs[-1].has_header or not is_header):
            runs[-1] = runs[-1]._replace(end=end)
        elif belongs:
            runs.append(_Run(start, end, is_header))
        within = belongs
    return runs


def _statements(text: str) -> Iterator[tuple[int, int]]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield start, token.end()
            start = token.end()
    yield start, len(text)


def _keys(statement: str) -> Keys:
    keys: Keys = ()
    node: Any = tomllib.loads(statement)
    while isinstance(node, dict) and node:
        ((key, node),) = node.items()
        keys += (key,)
    return keys


def _without(text: str, runs: list[_Run]) -> str:
    for run in reversed(runs):
        blank = _BLANK_LINES.match(text, run.end)
        text = text[: run.start] + text[blank.end() if blank and run.has_header else run.end :]
    return text


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ended(lines: str, text: str) -> str:
    return lines if lines.endswith("\n") else lines + _newline(text)
