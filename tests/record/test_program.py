"""The recorded program runs as it would by itself."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.record.support import pointed_at, raw_provider, recorder
from tests.support import TOOLTAX, run_tooltax
from tooltax.record.environment import open_routes, redirected

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture
def url():
    with raw_provider(lambda *_: None) as address:
        yield address


def test_input_output_and_status_are_the_programs(tmp_path, url):
    program = [sys.executable, "-c", "import sys; print(input(), sys.argv[1:]); sys.exit(7)"]
    arguments = ["record", "-o", tmp_path / "run", "--", *program, "--", "-o"]
    result = run_tooltax(*arguments, stdin="hi\n", env=pointed_at(url))
    assert (result.returncode, result.stdout) == (7, "hi ['--', '-o']\n")
    assert "No request was recorded" in result.stderr


@posix
def test_a_signal_ends_the_program_and_then_the_recorder(tmp_path, url):
    with recorder(tmp_path / "run", url) as run:
        assert run.url.startswith("http://127.0.0.1:")
        run.process.terminate()
    assert run.process.returncode == -signal.SIGTERM
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(run.address)


@posix
def test_after_ctrl_c_the_program_can_still_ask(tmp_path, url):
    program = """
import os, signal, sys, urllib.request
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
print(urllib.request.urlopen(url, b"{}").status, signal.sigpending())"""
    command = ["record", "-o", tmp_path / "run", "--offline", "--", sys.executable, "-c", program]
    with subprocess.Popen(
        [*TOOLTAX, *command], env=pointed_at(url), stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"200 set()\n"


@posix
def test_a_closed_pipe_still_ends_a_writer_quietly(tmp_path, url):
    command = ["sh", "-c", "(yes | head -1) 2>&1"]
    result = run_tooltax("record", "-o", tmp_path / "run", "--", *command, env=pointed_at(url))
    assert result.stdout == "y\n"


@pytest.mark.parametrize(
    ("program", "variables", "cause"),
    [
        ([], {}, "after `--`"),
        (["no-such-program"], {}, "no such program"),
        ([sys.executable], {"OPENAI_BASE_URL": "secret"}, "OPENAI_BASE_URL is not a URL"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, url, program, variables, cause):
    (file := tmp_path / "run").write_text("old")
    result = run_tooltax("record", "-o", file, "--", *program, env=pointed_at(url) | variables)
    assert (result.returncode, file.read_text()) == (2, "old")
    assert cause in result.stderr and "secret" not in result.stderr


@pytest.mark.parametrize(
    ("variables", "search", "target"),
    [
        ({}, "true", b"/v1/messages"),
        ({"ENABLE_TOOL_SEARCH": "false"}, "false", b"/v1/messages"),
        ({"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, None, b"/messages"),
    ],
)
def test_clients_act_as_they_would_with_the_same_host(variables, search, target):
    routes = open_routes(variables)
    assert redirected(variables, routes).get("ENABLE_TOOL_SEARCH") == search
    assert routes[0].destination(b"/messages", has_chatgpt_login=False)[1] == target
    for route in routes:
        route.listener.close()


def test_audit_reads_a_recording_whose_last_line_is_cut_off(tmp_path):
    tool = {"name": "weather", "input_schema": {"type": "object"}}
    line = json.dumps({"request": {"model": "gpt-5", "messages": [], "tools": [tool]}})
    (tmp_path / "run.jsonl").write_text(f"{line}\n{line[:40]}")
    result = run_tooltax("audit", tmp_path / "run.jsonl", "--format", "json")
    assert result.returncode == 0 and "weather" in result.stdout and "cut off" in result.stderr
