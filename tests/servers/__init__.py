"""Real server processes for tests. scripted_server.py and on_sdk.py say what each can do."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tooltax.catalog import Command, ServerSpec

_HERE = Path(__file__).parent


def scripted_command(*faults, **options):
    """The command line, as in `scripted_command("junk", version="legacy", log=path)`."""
    words = [sys.executable, "-S", str(_HERE / "scripted_server.py")]
    words += [f"--fault={fault}" for fault in faults]
    return words + [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def scripted(*faults, name="test", env=None, **options):
    program, *args = scripted_command(*faults, **options)
    return ServerSpec(name, Command(program, tuple(args), env or {}))


def logged(log, field):
    """That field of each entry in a scripted server's log: "method" or "pid", say."""
    lines = log.read_text(encoding="utf-8").split("\n")[:-1] if log.exists() else []
    return [entry[field] for entry in map(json.loads, lines) if field in entry]


def survivors(log, patience=10):
    """The logged processes that are still running after they have had time to die."""
    deadline = time.monotonic() + patience
    while (left := list(filter(_is_running, logged(log, "pid")))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return left


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def sdk_server():
    """on_sdk.py on a free loopback port. Yields its address, without a path, and its process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, str(_HERE / "on_sdk.py"), str(descriptor)]
        process = subprocess.Popen(command, pass_fds=[descriptor])
    try:
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()
