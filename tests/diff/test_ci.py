import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import TOOLTAX, definition, run_tooltax, save_list

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GET = definition("get_row", "Use to read a row.", ["id"], id="integer")
PUT = definition("put_row", "Use to write a row.", ["id"], id="integer")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def run_action(tmp_path_factory):
    """Runs the action's main step as the runner would; gives the process, outputs and summary."""

    def run(program=None, **inputs):
        runner = tmp_path_factory.mktemp("runner")
        files = {name: runner / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for path in files.values():
            path.touch()
        given = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
        given |= {"base": ""} | {name.replace("_", "-"): value for name, value in inputs.items()}
        context = {f"${{{{ inputs.{name} }}}}": value for name, value in given.items()}
        context["${{ steps.install.outputs.tooltax }}"] = script(
            runner / "tooltax", program or f'exec {shlex.join(TOOLTAX)} "$@"'
        )
        step = ACTION["runs"]["steps"][-1]
        env = {name: context[expression] for name, expression in step["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            env={**os.environ, **env, **files, "RUNNER_TEMP": runner, "TOOLTAX_ENCODER": "none"},
            capture_output=True,
            text=True,
        )
        outputs, summary = (path.read_text() for path in files.values())
        return done, dict(line.split("=", 1) for line in outputs.splitlines()), summary

    return run


def test_the_action_reports_a_breaking_change_and_fails(git, run_action):
    for tools in ([GET, PUT], [GET]):
        run_tooltax("snapshot", save_list(Path("my db.json"), tools), "-o", "tools.json")
        git("add", ".")
        git("commit", "-m", "snapshot")
    done, outputs, summary = run_action(sources="my db.json\n", snapshot="tools.json", base="HEAD~")
    assert done.returncode == 1, done.stderr
    assert "up to date" in done.stderr
    assert "breaking changes in 1 tool" in done.stderr
    assert summary.startswith(Path(outputs["diff"]).read_text())
    assert json.loads(Path(outputs["sarif"]).read_text())["version"] == "2.1.0"


def test_inputs_reach_the_program_as_words_and_are_never_run(git, run_action):
    text = "$(touch ran) `touch ran` *"
    done, _, _ = run_action(
        'printf "<%s>" "$@"', command=f"serve '{text}'", policy=text, max_tokens="9", fail_on=""
    )
    assert done.returncode == 0
    assert done.stdout.startswith(f"<audit><--policy={text}><--format=markdown>")
    assert f"<--max-tokens=9><--><serve><{text}>" in done.stdout
    assert "--fail-on" not in done.stdout
    assert not Path("ran").exists()
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    "inputs",
    [
        {},
        {"command": "serve 'open"},
        {"sources": "a.json", "max_growth": "10%"},
        {"snapshot": "a.json", "fail_on_breaking": "yes"},
    ],
)
def test_inputs_that_would_check_nothing_are_refused(run_action, inputs):
    done, _, _ = run_action("true", **inputs)
    assert (done.returncode, done.stdout[:7]) == (2, "::error")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_a_workflow_that_uses_the_action_passes_actionlint(git):
    (workflows := Path(".github/workflows")).mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("workflow.yml"), workflows)
    shutil.copy(ROOT / "action.yml", ".")
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_hooks_pass_and_then_fail(git, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    arguments = {"tooltax-snapshot": ["-o", "tools.json", "db.json"]}

    def statuses():
        return [
            run_tooltax(
                *hook["entry"].split()[1:], *arguments.get(hook["id"], ["tools.json"])
            ).returncode
            for hook in hooks
        ]

    run_tooltax("snapshot", save_list(Path("db.json"), [GET]), "-o", "tools.json")
    git("add", ".")
    git("commit", "-m", "snapshot")
    assert statuses() == [0, 0, 0]
    save_list(Path("tools.json"), [PUT, PUT])
    assert statuses() == [1, 1, 1]
