import json

import pytest

from tests.support import catalog_of, definition
from tooltax.errors import TooltaxError
from tooltax.trials.tasks import Step, read_tasks

CATALOG = catalog_of(s=[definition("get", id="string"), definition("put", id="string")])
TASK = '[[task]]\nid = "a"\nkind = "common"\nprompt = "Café?"\n'
CALLS = 'calls = [{ tool = "get", arguments = { id = "1" } }]\n'


def read(tmp_path, text, name="tasks.toml", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_tasks(tmp_path / name, CATALOG)


def test_a_file_as_people_save_it_means_the_same(tmp_path):
    clean = read(tmp_path, TASK + CALLS)
    assert clean.tasks[0].calls == (Step("s__get", {"id": "1"}),)
    for encoding, newline in (("utf-8-sig", "\r\n"), ("utf-16", "\n\n"), ("utf-8", "\r")):
        assert read(tmp_path, (TASK + CALLS).replace("\n", newline), encoding=encoding) == clean
    calls = [{"tool": "s__get", "arguments": {"id": "1"}}]
    task = {"id": "a", "kind": "common", "prompt": "Café?", "calls": calls}
    assert read(tmp_path, json.dumps({"task": [task]}), "tasks.json") == clean


def test_the_files_steps_wrap_the_tasks_own(tmp_path):
    own = 'setup = [{ tool = "put" }]\nreset = [{ tool = "put" }]\n'
    (task,) = read(tmp_path, own.replace("put", "get") + TASK + CALLS + own).tasks
    assert [step.tool for step in (*task.setup, *task.reset)] == [
        *("s__get", "s__put", "s__put", "s__get")
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no task"),
        ("format = 2", "Upgrade tooltax"),
        ("[[tasks]]", "Did you mean 'task'"),
        ("task = [1]", "task 1: must be a table"),
        (TASK, "task a: needs `calls`"),
        (TASK.replace("common", "rare") + CALLS, "`kind` must be one of"),
        (TASK.replace("common", "no-tool") + CALLS, "has no `calls`"),
        (TASK + CALLS.replace("get", "gett"), "Did you mean 's__get'"),
        (TASK + CALLS.replace("id", "idd"), "no parameter 'idd'"),
        (TASK + CALLS.replace('"1"', "nan"), "nan"),
        (TASK + CALLS.replace('"1"', '{ "$any" = 1 }'), "takes a list"),
        (TASK + CALLS + 'allowed = "put"', "`allowed` must be a list"),
        (TASK + CALLS + 'check = { tool = "get" }', "needs `expect`"),
        (TASK + CALLS + 'setup = [{ tool = "put", arguments = { id = 1 } }]', "do not fit"),
        ((TASK + CALLS) * 2, "2 tasks have the id"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(TooltaxError, match=message):
        read(tmp_path, text)
