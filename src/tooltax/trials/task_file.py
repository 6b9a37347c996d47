"""Reading task files, with mistakes told in the words of whoever typed them."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tooltax._util.documents import parse_document
from tooltax._util.reading import read_text, stored_format
from tooltax._util.text import one_line, unix_newlines
from tooltax.catalog import Catalog, Json
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.schema import ArgumentCheck, parameters
from tooltax.trials.matching import OPERATORS, is_literal, pattern_fault
from tooltax.trials.tasks import KINDS, Check, Step, Task, TaskSet

FORMAT = 1
EXAMPLE_TASKS = Path(__file__).with_name("example_tasks")

_FILE_KEYS = ("format", "labels", "system", "setup", "reset", "task")
_TASK_KEYS = ("id", "kind", "prompt", "calls", "allowed", "check", "setup", "reset")
_NOUNS = {str: "text in quotes", list: "a list", dict: "a table"}

_T = TypeVar("_T", str, list[Any], Json)


def read_tasks(path: Path, catalog: Catalog) -> TaskSet:
    """TOML, or the same structure as JSON. Tools' names come back as keys."""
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
        tuple(_check(one, catalog) for one in (checks if isinstance(checks, list) else [checks])),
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
        if fault := pattern_fault(expect := call.pop("expect")):
            raise TooltaxError(f"{fault}.")
    return Check(_step(call, "check", catalog), expect)


def _step(entry: Any, key: str, catalog: Catalog) -> Step:
    with _inside(f"`{key}`"):
        table = _table(entry, ("tool", "arguments"))
        tool = catalog.resolve(_field(table, "tool", ""))
        arguments: Json = _field(table, "arguments", {})
        if fault := pattern_fault(arguments):
            raise TooltaxError(f"{fault}.")
        # A slip here would be scored as the model's mistake, in every run.
        known = list(parameters(tool.input_schema))
        for name in arguments:
            if known and name not in (*known, *OPERATORS):
                cure = did_you_mean(name, known)
                raise TooltaxError(f"{tool.name} has no parameter {name[:60]!r}.{cure}")
        if key != "calls" and not is_literal(arguments):
            raise TooltaxError(f"its arguments are sent as they are: {OPERATORS} cannot be used.")
        if key != "calls" and (faults := ArgumentCheck(tool.input_schema).faults(arguments)):
            raise TooltaxError(f"the arguments do not fit {tool.name}: {faults[0]}.")
    return Step(tool.key, arguments)


def _table(value: Any, keys: Collection[str]) -> Json:
    if not isinstance(value, dict):
        raise TooltaxError(f"must be a table with the keys {', '.join(keys)}.")
    for key in value:
        if key not in keys:
            cure = did_you_mean(key, keys) or f" The keys here are {', '.join(keys)}."
            raise TooltaxError(f"unknown key {one_line(key, 60)!r}.{cure}")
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
