"""Starts the recorder, and then becomes the program.

The program takes over this process, so its signals, terminal and exit status need no relay. The
recorder runs in a session of its own, out of reach of Ctrl-C, until the program has ended.
"""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from tooltax._util.shell import find_program, quoted, windows_start
from tooltax._util.text import one_line
from tooltax._util.writing import write_atomically
from tooltax.errors import TooltaxError
from tooltax.record import codex
from tooltax.record.environment import ProviderRoute, open_routes, redirected

_GEMINI = (
    "Gemini CLI is recorded only if its settings choose an API key: run /auth in it, or set "
    "security.auth.selectedType to gemini-api-key. `tooltax profile --client gemini` reads its own "
    "history."
)
_ANY_PROGRAM = (
    "The program made none, or it does not take its address from "
    "ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL, as with a base URL in its own "
    "settings or a cloud's endpoint. For a coding client, `tooltax profile` reads its own history."
)

_logger = logging.getLogger(__name__)


def record(command: Sequence[str], output: Path, *, offline: bool = False) -> NoReturn:
    """Replace this process with `command`, whose requests to models are written to `output`."""
    if not (program := find_program(command[0])):
        name = quoted(one_line(command[0]))
        raise TooltaxError(f"Cannot run {name}: there is no such program, or it is not executable.")
    is_codex = Path(program).stem == "codex"
    own_url = {codex.VARIABLE: codex.own_base_url(os.environ)} if is_codex else {}
    routes = open_routes(os.environ | own_url)
    environment = redirected(os.environ, routes)
    if is_codex:
        command = codex.with_base_url(command, environment[codex.VARIABLE])
    write_atomically(output, b"", private=True)
    if_empty = _GEMINI if Path(program).stem == "gemini" else _ANY_PROGRAM
    run_recorder = partial(_run_recorder, routes, output, offline, if_empty)
    if sys.platform == "win32":
        start = windows_start(program, command[1:], environment, None)
        # The console sends Ctrl-C to the program too, which decides what it means.
        signal.signal(signal.SIGINT, lambda *_: None)
        child = subprocess.Popen([start.program, *start.args], env=start.env)
        run_recorder(lambda: child.poll() is None)
        sys.exit(child.wait())
    else:
        _detach(run_recorder)
        # Python ignores these two, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execve(program, list(command), environment)


def _run_recorder(
    routes: list[ProviderRoute],
    output: Path,
    offline: bool,
    if_empty: str,
    is_running: Callable[[], bool],
) -> None:
    # These load while the program starts. Until then, its connections wait in the listeners.
    import asyncio

    from tooltax.record.recording import Recording
    from tooltax.record.relay import HttpRelay

    recording = Recording(output, os.environ)
    asyncio.run(HttpRelay(recording, offline).serve(routes, is_running))
    if not recording.requests:
        _logger.warning("No request was recorded. %s", if_empty)


if sys.platform != "win32":

    def _detach(run_recorder: Callable[[Callable[[], bool]], None]) -> None:
        """Run the recorder in a grandchild, since the program may wait for all its children."""
        program_id = os.getpid()
        if child := os.fork():
            with suppress(ChildProcessError):  # The caller may have had SIGCHLD ignored.
                os.waitpid(child, 0)
            return
        try:
            os.setsid()
            if not os.fork():
                # A pipe must close when the program closes it.
                for stream in (0, 1):
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                run_recorder(lambda: _is_running(program_id))
        except Exception as error:
            _logger.error("The recorder has stopped: %s.", type(error).__name__)
        finally:
            os._exit(0)


def _is_running(process_id: int) -> bool:
    import psutil

    try:
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
