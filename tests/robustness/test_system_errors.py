"""Commands under closed streams, full disks, odd encodings and paths that cannot be looked at."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import tooltax
from tests.servers.provider import Provider
from tests.support import TOOLTAX, definition, run_tooltax, save_list
from tooltax.cli.app import app, run
from tooltax.errors import TooltaxError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    return save_list(Path("tools.json"), [definition("read", "Reads a file.", path="string")])


def in_shell(line):
    script = f'tooltax() {{ {shlex.join(TOOLTAX)} "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=150)


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("tooltax snapshot tools.json >&-", 0, ""),
        ("tooltax snapshot missing.json 2>&-", 2, ""),
        ("tooltax snapshot missing.json 2>/dev/full", 2, ""),
        ("tooltax snapshot - <&-", 2, "stdin: is empty."),
        ("tooltax snapshot tools.json >/dev/full", 2, "No space left on device."),
        ("tooltax --help >/dev/full", 2, "No space left on device."),
        (f"tooltax plan tools.json -o {'a' * 300}", 2, "File name too long."),
        ("mkdir gone; cd gone; rmdir ../gone; tooltax status", 2, "The current folder is gone."),
        ("tooltax diff '~no-such-user/a.json' --base HEAD", 2, "error: "),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_of_the_system_is_one_line(line, status, said):
    result = in_shell(line)
    assert (result.returncode, result.stdout) == (status, "")
    assert said in result.stderr
    assert len(result.stderr.splitlines()) == bool(said)


def test_lack_of_memory_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr("tooltax.cli.app.app", Mock(side_effect=MemoryError))
    with pytest.raises(SystemExit, match="2"):
        run([])
    assert capsys.readouterr().err.startswith("error: Out of memory.")


def test_nothing_slow_is_imported_before_ctrl_c_can_be_answered():
    code = "import sys, tooltax.__main__; print({'typing', 'collections', 're'} & set(sys.modules))"
    root = Path(tooltax.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=root) == b"set()\n"


def test_help_is_shown_in_an_encoding_that_lacks_its_characters():
    code = r"from tooltax.cli.app import app, run; app.help = 'Wait\u2026'; run(['--help'])"
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert b"Wait?" in subprocess.check_output([sys.executable, "-c", code], env=latin)


def test_bytes_that_are_not_text_are_refused_before_a_request(tools):
    Path("q.jsonl").write_text('{"query": "show a file", "expected": ["read"]}')
    with Provider() as provider:
        flags = ["--questions=q.jsonl", "--counts=1", f"--base-url={provider.url}/v1"]
        result = run_tooltax("sweep", tools, *flags, "--model", os.fsdecode(b"m\xff"))
    assert (result.returncode, provider.requests) == (2, [])
    assert result.stderr.endswith("is not valid UTF-8. Retype or rename it.\n")


def test_numbers_that_json_lacks_reach_no_list(tools):
    limit = {"type": "number", "maximum": float("inf"), "enum": [1, float("nan")]}
    save_list(tools, [definition("read", limit=limit)])
    result = run_tooltax("export", tools, "--api=mcp", "--mode=static", "--access=read-write")
    [tool] = json.loads(result.stdout)["tools"]
    assert tool["inputSchema"]["properties"] == {"limit": {"type": "number", "enum": [1]}}
    assert "left out NaN or Infinity, which JSON lacks, in 'read'" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "audit tools.json --policy kept -o ./kept",
        "audit tools.json --usage kept -o kept",
        "recall tools.json --queries kept -o kept",
        "audit kept --write-baseline kept",
    ],
)
def test_a_result_never_replaces_an_input(line):
    Path("kept").write_text("mine")
    with pytest.raises(TooltaxError, match="would be lost"):
        app(line.split(), obj=(), standalone_mode=False)
    assert Path("kept").read_text() == "mine"


def test_a_baseline_can_be_renewed_in_place():
    for flags in ("--write-baseline b.json", "--baseline b.json --write-baseline b.json"):
        app(f"audit tools.json {flags}".split(), obj=(), standalone_mode=False)
    assert json.loads(Path("b.json").read_text())["accepted"]
