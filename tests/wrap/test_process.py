"""The server's process: its start, signals, status and descendants."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from tests.gateway.support import Client, showcase, until
from tests.support import TOOLTAX, run_tooltax
from tests.wrap.support import wrapped
from tests.wrap.test_same_as_direct import both_ways, puppet

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and process groups")


@contextmanager
def running(tmp_path, line, *options):
    """Yield a wrapped puppet that has run the line, and the first line that it wrote."""
    command = wrapped(puppet(tmp_path / "got"), *options)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            process.stdin.write(b"!%s\n" % line.encode())
            yield process, process.stdout.readline()
        finally:
            process.kill()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "ending",
    [
        "sys.exit(3)",
        pytest.param("os.kill(os.getpid(), signal.SIGKILL)", marks=posix),
        pytest.param("os.kill(os.getpid(), signal.SIGTERM)", marks=posix),
    ],
)
def test_the_last_words_and_the_status_are_the_servers(tmp_path, ending):
    direct, relayed = both_ways(tmp_path, f"!say(b'x' * 300_000); {ending}\n".encode())
    assert direct[3] != 0 and relayed == direct


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1"])
def test_a_signal_is_the_servers_to_handle(tmp_path, name):
    handler = "lambda *_: (os.write(1, b'caught\\n'), os._exit(7))"
    with running(tmp_path, f"signal.signal(signal.{name}, {handler}); say(b'\\n')") as (process, _):
        process.send_signal(getattr(signal, name))
        assert (process.stdout.read(), process.wait(60)) == (b"caught\n", 7)


@posix
@pytest.mark.parametrize("kill", [os.kill, getattr(os, "killpg", None)])
@pytest.mark.parametrize("then", ["pass", "time.sleep(200)"])
def test_no_descendant_outlives_a_kill(tmp_path, kill, then):
    family = "os.getpid(), sleeper(), sleeper(start_new_session=True)"
    line = f"signal.signal(15, signal.SIG_IGN); say(b'%d %d %d\\n' % ({family})); {then}"
    with running(tmp_path, line) as (process, pids):
        others = [child.pid for child in psutil.Process(process.pid).children()]
        kill(process.pid, signal.SIGKILL)
        until(lambda: all(map(is_gone, [*map(int, pids.split()), *others])))


@posix
def test_it_ends_with_the_server_and_takes_the_servers_children_along(tmp_path):
    with running(tmp_path, "say(b'%d\\n' % sleeper()); sys.exit(5)") as (process, pid):
        assert process.wait(60) == 5  # The client's input is still open.
        until(lambda: is_gone(int(pid)))


@posix
def test_a_detached_process_that_holds_the_output_is_not_waited_for(tmp_path):
    start = "__import__('subprocess').Popen(['sleep', '200'], start_new_session=True).pid"
    with running(tmp_path, f"say(b'%d\\n' % {start}); sys.exit(0)") as (process, pid):
        try:
            assert process.wait(60) == 0
        finally:
            os.kill(int(pid), signal.SIGKILL)


def test_a_server_that_closes_its_output_is_noticed_by_the_client(tmp_path):
    with running(tmp_path, "say(b'\\n'); os.close(1)") as (process, _):
        assert process.stdout.read() == b"" and process.poll() is None


def test_a_client_that_closes_its_end_is_noticed_by_the_server(tmp_path):
    with running(tmp_path, "[say(b'\\n') for _ in iter(int, 1)]") as (process, _):
        process.stdout.close()
        assert process.wait(60) != 0


@posix
def test_a_command_that_cannot_run_fails_as_in_a_shell(tmp_path):
    missing = run_tooltax("wrap", "--", "no-such-program", "--key=s3cret")
    assert (missing.returncode, missing.stdout) == (127, "")
    assert "no-such-program cannot be started" in missing.stderr and "s3cret" not in missing.stderr
    assert run_tooltax("wrap", "--", tmp_path).returncode == 126


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "absent.toml"], "absent.toml: cannot be read"),
        (["--set", "denny = []"], "Did you mean 'deny'?"),
        (["--results", "lots"], "results must be"),
        (["--header", "A: b"], "need a URL"),
        (["https://example.com/mcp"], "Name one server"),
    ],
)
def test_bad_settings_stop_the_start(tmp_path, options, cause):
    done = run_tooltax("wrap", *options, "--", *puppet(tmp_path / "got"))
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    assert not (tmp_path / "got").exists()


def test_an_unknown_client_ends_the_start(tmp_path):
    done = run_tooltax("wrap", "--client", "gemeni", "--", *puppet(tmp_path / "got"))
    assert (done.returncode, done.stdout) == (2, "") and "Did you mean 'gemini'?" in done.stderr


def test_it_works_without_a_data_folder_and_keeps_its_own_from_the_server(tmp_path):
    (blocked := tmp_path / "file").touch()
    options = "--mode", "brief", "--results", "100", "--home", blocked / "x", "--was", "a note"
    script = b"!say(os.environ['TOOLTAX_HOME'].encode())\n"
    direct, relayed = both_ways(tmp_path, script, *options)
    assert relayed == direct
    with Client(wrapped(showcase("legacy"), *options), tmp_path) as client:
        assert client.call("test_simple_text")["content"][0]["text"] == "Plain words."


def test_neither_the_sdk_nor_the_encoder_is_loaded(tmp_path):
    options = "--client", "gemini", "--mode", "brief", "--results", "100", "--set", "deny=['x*']"
    command = [sys.executable, "-X", "importtime", *TOOLTAX[1:], "wrap", *options, "--"]
    with Client([*command, *showcase("legacy")], tmp_path) as client:
        client.request("tools/list")
        client.call("test_simple_text")
    loaded = {line.rpartition("|")[2].strip() for line in client.stderr.splitlines()}
    assert "tooltax.wrap.relay" in loaded
    assert not loaded & {"mcp", "mcp_types", "pydantic", "asyncio", "numpy", "jsonschema", "rich"}
