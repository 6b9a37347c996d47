"""Wrapping a command: its process gets our signals, gives us its status and never outlives us."""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

from tooltax._util.text import one_line
from tooltax.wrap.settings import WrapSettings

# A shell's statuses for a command that is missing, and for one that cannot be run.
_NOT_FOUND, _NOT_RUNNABLE = 127, 126

if sys.platform == "win32":

    class _Server:
        """A process in our own job object, which ends all its members when we end."""

        def __init__(self, command: Sequence[str], env: dict[str, str]) -> None:
            import win32api
            import win32job

            from tooltax._util.shell import windows_start

            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            flag = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            limits["BasicLimitInformation"]["LimitFlags"] |= flag
            win32job.SetInformationJobObject(self._job, kind, limits)
            win32job.AssignProcessToJobObject(self._job, win32api.GetCurrentProcess())
            program, args, env = windows_start(command[0], command[1:], env, None)
            self.process, self.input, self.output = _start([program, *args], env)
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The console sends it to both.

        def close_input(self) -> None:
            self.input.close()

        def wait(self) -> int:
            return self.process.wait()

else:
    _FORWARDED = (
        *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
        *(signal.SIGUSR1, signal.SIGUSR2),
    )
    # Nothing in this process can answer SIGKILL, so a shell waits for the end of a pipe from us.
    # It holds the server's input open until our first line, so that after a kill the server is
    # still there to lead to its descendants. A second line says that all is in order.
    _WATCHDOG = 'read _ && exec >&2 && read _ || { "$@"; kill -s KILL -- "-$0"; }'
    _END_FAMILY = "import sys, tooltax.connect as c; c.end_families({int(sys.argv[1])})"

    class _Server:
        """A process with a group of its own, and a watchdog that ends it if we are killed."""

        def __init__(self, command: Sequence[str], env: dict[str, str]) -> None:
            self.process, self.input, self.output = _start(command, _as_given(env))
            self._watchdog = _start_watchdog(str(self.process.pid), self.input)
            for number in _FORWARDED:
                signal.signal(number, lambda caught, _: self.process.send_signal(caught))

        def close_input(self) -> None:
            self.input.close()
            self._tell_watchdog(b"\n")

        def wait(self) -> int:
            """Wait for the server, and then end what is left of its group."""
            status = self.process.wait()
            for number in _FORWARDED:
                signal.signal(number, signal.SIG_DFL)
            with suppress(OSError):
                os.killpg(self.process.pid, 0)  # This raises if the group is empty.
                from tooltax.connect import end_families

                end_families({self.process.pid})
            self._tell_watchdog(b"\n\n")
            if self._watchdog:
                self._watchdog.wait()
            return status

        def _tell_watchdog(self, lines: bytes) -> None:
            if self._watchdog and self._watchdog.stdin:
                with suppress(OSError):
                    self._watchdog.stdin.write(lines)

    def _start_watchdog(group: str, servers_input: IO[bytes]) -> subprocess.Popen[bytes] | None:
        try:
            return subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, group, sys.executable, "-Pc", _END_FAMILY, group],
                stdin=subprocess.PIPE,
                stdout=servers_input,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        except OSError:  # A container may have no shell, and the server is to run all the same.
            return None

    def _as_given(env: dict[str, str]) -> dict[str, str]:
        """Return the environment that we were given, without the locale that Python may add."""
        with suppress(OSError):
            if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
                return {name: env[name] for name in env if name != "LC_CTYPE"}
        return env


def wrap_command(command: Sequence[str], env: dict[str, str], settings: WrapSettings) -> NoReturn:
    """Run the server behind a relay on standard input and output, and end as it does."""
    try:
        server = _Server(command, env)
    except OSError as error:
        cause = error.strerror or "No such file or directory"
        print(f"error: {one_line(command[0], 200)} cannot be started: {cause}.", file=sys.stderr)
        sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE)

    from tooltax.wrap.streams import Streams  # It loads while the server does.

    gc.freeze()
    streams = Streams(settings, server.input, server.output, server.close_input)
    status = server.wait()
    streams.drain()
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    # A thread still waits for the client's input. Windows takes the status as a signed number.
    os._exit(status if status < 2**31 else status - 2**32)


def _start(
    command: Sequence[str], env: dict[str, str]
) -> tuple["subprocess.Popen[bytes]", IO[bytes], IO[bytes]]:
    """Return the process, its unbuffered input, and its output."""
    output, servers_end = os.pipe()
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=servers_end,
        bufsize=0,
        env=env,
        close_fds=False,  # What the client left open for the server stays open.
        start_new_session=True,
    )
    os.close(servers_end)
    assert process.stdin
    return process, process.stdin, os.fdopen(output, "rb", 2**16)
