"""A server that runs as a child process.

The SDK's own stdio transport hides the exit status, leaves grandchildren running after a clean
exit, loses a reply that follows junk without a newline, and sets no limit on a line.
"""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import anyio
import anyio.lowlevel
from anyio.abc import Process
from mcp.shared.message import SessionMessage

from tooltax._util.redaction import Redactor
from tooltax._util.text import one_line
from tooltax.catalog import Command
from tooltax.connect.errors import ConnectError, ConnectionLost
from tooltax.connect.framing import LineFramer
from tooltax.connect.limits import TOO_LARGE
from tooltax.connect.messages import read_line, to_line
from tooltax.connect.process import Launcher, wait_for_exit
from tooltax.connect.transport import Hooks, Transport

_KEPT_BYTES = 16_384
_SHOWN_CHARACTERS = 300
_SECONDS_TO_SETTLE = 1.0
_SECONDS_BETWEEN_CHECKS = 0.5
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Stack frames and the like, which would push a crash's cause out of the few lines shown.
_TRACE_LINE = re.compile(r'\s+at .*(?:\)|\d|\{)|\s+File ".*|[\s^~{}\[\]|+-]*|Node\.js v[\d.]+')
_PIPE_ERRORS = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError)


class Stdio(Transport):
    """Acts as both of the dispatcher's streams, so that no message passes a queue."""

    _process: Process

    def __init__(
        self, command: Command, launcher: Launcher, redactor: Redactor, hooks: Hooks
    ) -> None:
        super().__init__(redactor, hooks)
        self._launcher = launcher
        self._command = command
        self._started = False
        self._stderr = b""
        self._stderr_ended = anyio.Event()
        self._junk = ""
        self._flooded = False

    @asynccontextmanager
    async def open(self, on_broken: Callable[[Exception], None]) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._launcher.running(self._command) as self._process,
            anyio.create_task_group() as tasks,
        ):
            self._started = True
            tasks.start_soon(self._keep_stderr)
            tasks.start_soon(self._watch_for_crash, on_broken)
            yield self, self
            tasks.cancel_scope.cancel()

    def explain(self, error: Exception | None) -> ConnectError:
        if isinstance(error, ConnectError):
            return error
        if not self._started:
            return ConnectError(self._why_not_started(error))
        if isinstance(error, ValueError):
            return ConnectError("the request is not plain JSON, and was not sent.")
        status = self._process.returncode
        if self._flooded:
            cause = f"sent a line {TOO_LARGE}"
        elif status is None:
            cause = "closed its input or output"
        elif status < 0:
            cause = f"was killed by signal {-status}"
        else:
            # Windows reports a crash with a large status, which is documented in hex.
            cause = f"exited with status {status if status < 2**31 else hex(status)}"
        remedy = "Run its command by hand, and check its arguments and environment."
        return ConnectionLost(f"{cause}. {remedy}{self.evidence()}")

    def notices(self) -> list[str]:
        if not self._junk:
            return []
        cause = f'prints other text than MCP on stdout ("{self._junk}")'
        return [f"{cause}. It should log to stderr.{self._end_of_stderr()}"]

    def evidence(self) -> str:
        stdout = f' Its stdout began: "{self._junk}"' if self._junk else ""
        return stdout + self._end_of_stderr()

    def _end_of_stderr(self) -> str:
        text = _COLOUR.sub("", self._stderr.decode(errors="ignore"))
        lines = self.redactor.redact_fragment(text).splitlines()
        tail = one_line(" ".join(line for line in lines if not _TRACE_LINE.fullmatch(line)))
        if len(tail) > _SHOWN_CHARACTERS:
            tail = "…" + tail[-_SHOWN_CHARACTERS:]
        return f" Its stderr ended: {tail}" if tail else ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Do nothing, since the pipes are closed with the process."""

    async def send(self, item: SessionMessage) -> None:
        assert self._process.stdin
        line = to_line(item.message)
        try:
            await self._process.stdin.send(line)
        except _PIPE_ERRORS:
            await self._settle()
            raise anyio.BrokenResourceError from None

    async def __aiter__(self) -> AsyncIterator[SessionMessage]:
        assert self._process.stdout
        framer = LineFramer()
        while True:
            await self.hooks.may_read()
            try:
                chunk = await self._process.stdout.receive(2**20)
            except (anyio.EndOfStream, *_PIPE_ERRORS):
                break
            for line in framer.feed(chunk):
                if line.too_large:
                    self._flooded = True
                    return
                if self._junk and b"{" not in line.data:
                    continue
                if message := self._message_on(line.data):
                    yield message
                else:
                    await anyio.lowlevel.checkpoint()  # A flood must not stall other servers.
            if framer.overflowing:
                self._flooded = True
                return
        if message := self._message_on(framer.flush().data):
            yield message
        await self._settle()

    def _message_on(self, line: bytes) -> SessionMessage | None:
        message, junk = read_line(line)
        if junk and not self._junk:
            self._junk = self.redactor.quote(_COLOUR.sub("", junk), 60)
        return SessionMessage(message) if message else None

    async def _keep_stderr(self) -> None:
        assert self._process.stderr
        with suppress(*_PIPE_ERRORS):
            async for chunk in self._process.stderr:
                self._stderr = (self._stderr + chunk)[-_KEPT_BYTES:]
        self._stderr_ended.set()

    async def _watch_for_crash(self, on_broken: Callable[[Exception], None]) -> None:
        """Notice a crash even where a grandchild keeps the pipes open."""
        while self._process.returncode is None:
            await anyio.sleep(_SECONDS_BETWEEN_CHECKS)
        if self._process.returncode:  # After status 0, the grandchild may be the real server.
            await self._settle()
            on_broken(self.explain(None))

    async def _settle(self) -> None:
        """Wait for the exit status and the last of stderr, which explain the end."""
        with anyio.move_on_after(_SECONDS_TO_SETTLE):
            await wait_for_exit(self._process, _SECONDS_TO_SETTLE)
            await self._stderr_ended.wait()

    def _why_not_started(self, error: Exception | None) -> str:
        quote = self.redactor.quote
        program, folder = quote(self._command.program), self._command.cwd
        if folder and not Path(folder).is_dir():
            return f'its working folder "{quote(folder)}" does not exist. Correct its `cwd`.'
        if isinstance(error, FileNotFoundError):
            return f'the program "{program}" was not found. Install it, or give its full path.'
        reason = error.strerror if isinstance(error, OSError) else error
        return f'the program "{program}" cannot be run: {quote(reason)}. Check its command.'
