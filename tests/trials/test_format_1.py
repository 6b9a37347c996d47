"""The folders in format_1/ were written by tooltax 0.1.0, and cut off after two runs."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.servers.provider import Provider
from tests.support import run_tooltax
from tests.trials.support import shard_model
from tooltax.trials import Run

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(
    ("command", "total"),
    [
        ("sweep --questions questions.jsonl --counts 2 --distractors random", 6),
        ("compare --tasks tasks.toml --repeats 1 --conditions static,hybrid,policy.toml", 3),
    ],
)
def test_a_half_finished_trial_resumes(tmp_path, command, total):
    folder, name = shutil.copytree(STORED, tmp_path / "copy"), command.split()[0]
    with Provider(lambda request: "Done." if request.results else shard_model(request)) as provider:
        env = os.environ | {"LLM_BASE_URL": f"{provider.url}/v1", "LLM_MODEL": "mock"}
        done = run_tooltax(*command.split(), "shards.json", "-o", name, cwd=folder, env=env)
    assert (done.returncode, "2 runs done before" in done.stderr) == (0, True), done.stderr
    records = list(map(json.loads, (folder / name / "runs.jsonl").read_text().splitlines()))
    assert [record["passed"] for record in records] == [True] * total
    assert all({"format": 1} | Run.from_json(record).as_json() == record for record in records)
