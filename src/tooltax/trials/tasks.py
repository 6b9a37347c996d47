"""Tasks say what a model is asked to do and what counts as doing it. They are read from files."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from tooltax._util.reading import parse_document, read_text, stored_format
from tooltax._util.text import compact_json, one_line, unix_newlines
from tooltax.catalog import Catalog, Json
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.schema import ArgumentCheck, parameters

Kind = Literal["common", "long-tail", "no-tool"]
KINDS: tuple[Kind, ...] = get_args(Kind)

OPERATORS = ("$contains", "$any", "$not")

FORMAT = 1
EXAMPLE_TASKS = Path(__file__).with_name("example_tasks")

_FILE_KEYS = ("format", "labels", "system", "setup", "reset", "task")
_TASK_KEYS = ("id", "kind", "prompt", "calls", "allowed", "check", "setup", "reset")
_NOUNS = {str: "text in quotes", list: "a list", dict: "a table"}

_T = TypeVar("_T", str, list[Any], Json)


@dataclass(frozen=True)
class Step:
    """A native call. In an expected one, `arguments` is a pattern for `matches`."""

    tool: str
    """A key."""
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """A read call after the run, and a pattern for its result."""

    call: Step
    expect: Any


@dataclass(frozen=True)
class Task:
    id: str
    kind: Kind
    prompt: str
    calls: tuple[Step, ...] = ()
    allowed: tuple[str, ...] = ()
    """Keys of the tools that may be called besides, with any arguments."""
    checks: tuple[Check, ...] = ()
    setup: tuple[Step, ...] = ()
    reset: tuple[Step, ...] = ()

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call.tool for call in self.calls))


@dataclass(frozen=True)
class TaskSet:
    tasks: tuple[Task, ...]
    labels: str = ""
    """Who wrote the expected calls, such as "model-labelled"."""
    system: str = ""
    """The system prompt of every run."""


def matches(expected: Any, actual: Any) -> bool:
    """Say whether a value fits a pattern. A table asks only for the keys that it names."""
    if isinstance(expected, dict):
        if not expected.keys() & OPERATORS and not isinstance(actual, dict):
            return False
        return all(_entry_matches(key, wanted, actual) for key, wanted in expected.items())
    if isinstance(expected, list):
        same_size = isinstance(actual, list) and len(actual) == len(expected)
        return same_size and all(map(matches, expected, actual))
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def is_literal(expected: Any) -> bool:
    """Say whether a pattern holds no operator, and so could be sent as it is."""
    return not any(key in OPERATORS for key, _ in _entries(expected))


def pattern_error(expected: Any) -> str | None:
    for key, value in _entries(expected):
        if key == "$any" and not (isinstance(value, list) and value):
            return "`$any` takes a list of the values that are right"
    return None


def _entry_matches(key: str, wanted: Any, actual: Any) -> bool:
    match key:
        case "$any":
            return any(matches(option, actual) for option in wanted)
        case "$not":
            return not matches(wanted, actual)
        case "$contains" if isinstance(wanted, str):
            text = actual if isinstance(actual, str) else compact_json(actual)
            return actual is not None and wanted.casefold() in text.casefold()
        case "$contains":
            return isinstance(actual, list) and any(matches(wanted, item) for item in actual)
    return isinstance(actual, dict) and matches(wanted, actual.get(key))


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _entries(child)


def read_tasks(path: Path, catalog: Catalog) -> TaskSet:
    """Read a task file in TOML or JSON. Tools' names come back as keys."""
    document = parse_document(unix_newlines(read_text(path)), str(path))
    if isinstance(document, dict):
        stored_format(document, FORMAT, str(path))
    with _inside(str(path)):
        try:
            # TOML has dates, which a tool can only be sent as text.
            plain = json.dumps(document, default=lambda moment: moment.isoformat(), allow_nan=False)
        except ValueError:
            raise TooltaxError("holds inf or nan, which no tool can be sent.") from None
        return _task_set(_table(json.loads(plain), _FILE_KEYS), catalog)


def _task_set(document: Json, catalog: Catalog) -> TaskSet:
    setup, reset = (_own_steps(document, key, catalog) for key in ("setup", "reset"))
    tasks = []
    for number, entry in enumerate(_field(document, "task", []), start=1):
        name = entry.get("id", number) if isinstance(entry, dict) else number
        with _inside(f"task {one_line(str(name), 60)}"):
            tasks.append(_task(_table(entry, _TASK_KEYS), str(number), catalog, setup, reset))
    if not tasks:
        raise TooltaxError("holds no task. Start each with [[task]]: see docs/trials.md.")
    for name, times in Counter(task.id for task in tasks).items():
        if times > 1:
            raise TooltaxError(f"{times} tasks have the id {one_line(name, 60)!r}. Rename them.")
    return TaskSet(tuple(tasks), _field(document, "labels", ""), _field(document, "system", ""))


def _task(
    entry: Json, number: str, catalog: Catalog, setup: tuple[Step, ...], reset: tuple[Step, ...]
) -> Task:
    kind, prompt = entry.get("kind"), _field(entry, "prompt", "")
    if kind not in KINDS:
        raise TooltaxError(f"`kind` must be one of {', '.join(KINDS)}.")
    if not prompt.strip():
        raise TooltaxError("needs a `prompt`: what the user asks.")
    calls = tuple(_step(call, "calls", catalog) for call in _field(entry, "calls", []))
    allowed = tuple(catalog.resolve(str(name)).key for name in _field(entry, "allowed", []))
    if kind == "no-tool" and (calls or allowed):
        raise TooltaxError("a no-tool task has no `calls` and nothing `allowed`.")
    if kind != "no-tool" and not calls:
        raise TooltaxError('needs `calls`, such as [{ tool = "NAME", arguments = { id = 1 } }].')
    checks = entry.get("check", [])
    return Task(
        _field(entry, "id", number),
        kind,
        prompt,
        calls,
        allowed,
        tuple(
            _check(check, catalog) for check in (checks if isinstance(checks, list) else [checks])
        ),
        (*setup, *_own_steps(entry, "setup", catalog)),
        (*_own_steps(entry, "reset", catalog), *reset),
    )


def _own_steps(table: Json, key: str, catalog: Catalog) -> tuple[Step, ...]:
    return tuple(_step(step, key, catalog) for step in _field(table, key, []))


def _check(entry: Any, catalog: Catalog) -> Check:
    with _inside("`check`"):
        call = dict(_table(entry, ("tool", "arguments", "expect")))
        if "expect" not in call:
            raise TooltaxError("needs `expect`: what the result must hold.")
        if error := pattern_error(expect := call.pop("expect")):
            raise TooltaxError(f"{error}.")
    return Check(_step(call, "check", catalog), expect)


def _step(entry: Any, key: str, catalog: Catalog) -> Step:
    with _inside(f"`{key}`"):
        table = _table(entry, ("tool", "arguments"))
        tool = catalog.resolve(_field(table, "tool", ""))
        arguments: Json = _field(table, "arguments", {})
        if error := pattern_error(arguments):
            raise TooltaxError(f"{error}.")
        # An error here would be scored as the model's, in every run.
        known = list(parameters(tool.input_schema))
        for name in arguments:
            if known and name not in (*known, *OPERATORS):
                hint = did_you_mean(name, known)
                raise TooltaxError(f"{tool.name} has no parameter {name[:60]!r}.{hint}")
        if key != "calls" and not is_literal(arguments):
            raise TooltaxError(f"its arguments are sent as they are: {OPERATORS} cannot be used.")
        if key != "calls" and (errors := ArgumentCheck(tool.input_schema).errors(arguments)):
            raise TooltaxError(f"the arguments do not fit {tool.name}: {errors[0]}.")
    return Step(tool.key, arguments)


def _table(value: Any, keys: Collection[str]) -> Json:
    if not isinstance(value, dict):
        raise TooltaxError(f"must be a table with the keys {', '.join(keys)}.")
    for key in value:
        if key not in keys:
            hint = did_you_mean(key, keys) or f" The keys here are {', '.join(keys)}."
            raise TooltaxError(f"unknown key {one_line(key, 60)!r}.{hint}")
    return value


def _field(table: Json, key: str, default: _T) -> _T:
    value = table.get(key, default)
    if not isinstance(value, type(default)):
        raise TooltaxError(f"`{key}` must be {_NOUNS[type(default)]}.")
    return value


@contextmanager
def _inside(place: str) -> Iterator[None]:
    try:
        yield
    except TooltaxError as error:
        raise TooltaxError(f"{place}: {error}") from error
