"""Starting a server's process, and ending it with all that it started.

Outside Windows, none of this loads the MCP SDK.
"""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress

import anyio
import anyio.to_thread
from anyio.abc import Process

from tooltax.catalog import Command
from tooltax.connect.errors import ConnectError
from tooltax.connect.orphans import detached_from, end_families, end_groups, guarding

_SECONDS_TO_LEAVE = 1.0
_SECONDS_AFTER_TERM = 1.0

if sys.platform == "win32":
    from tooltax._util.shell import windows_start

    def basic_environment() -> dict[str, str]:
        from mcp.client.stdio import get_default_environment

        return get_default_environment()

    async def _start(command: Command, env: dict[str, str]) -> Process:
        if isinstance(asyncio.get_running_loop(), asyncio.SelectorEventLoop):
            raise ConnectError(
                "it cannot be started on a SelectorEventLoop. Use asyncio's default loop, or "
                "`Host` in place of `AsyncHost`."
            )
        from tooltax.connect.sdk.provisional import start_windows_process

        start = windows_start(command.program, command.args, env, command.cwd)
        return await start_windows_process(start, command.cwd)

    async def _end_tree(process: Process) -> None:
        from tooltax.connect.sdk.provisional import end_windows_process

        await end_windows_process(process)

else:

    def basic_environment() -> dict[str, str]:
        """Return the variables that the SDK gives every server, without shell functions."""
        names = "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"
        found = {name: os.environ[name] for name in names if name in os.environ}
        return {name: value for name, value in found.items() if not value.startswith("()")}

    async def _start(command: Command, env: dict[str, str]) -> Process:
        return await anyio.open_process(
            [command.program, *command.args],
            env=env,
            cwd=command.cwd,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    async def _end_tree(process: Process) -> None:
        """Ask the process group to end, and give it time. `guarding` then kills what is left."""
        with (
            anyio.move_on_after(_SECONDS_AFTER_TERM),
            suppress(ProcessLookupError, PermissionError),
        ):
            os.killpg(process.pid, signal.SIGTERM)
            while True:
                await anyio.sleep(0.005)
                os.killpg(process.pid, 0)  # This raises once the group is empty.


class Launcher:
    """Starts servers' processes, and can start some of them before they are asked for."""

    def __init__(self) -> None:
        self._early: list[tuple[Command, Process, AsyncExitStack]] = []

    @asynccontextmanager
    async def running(self, command: Command) -> AsyncIterator[Process]:
        """Run the command. On leaving, close its input, and end it and all its descendants."""
        process, ending = self._take_over(command) or await _launch(command)
        async with ending:
            yield process

    @asynccontextmanager
    async def start_early(self, commands: Iterable[Command]) -> AsyncIterator[None]:
        """Start these now, so that they load while the SDK does. `running` takes each over."""
        async with AsyncExitStack() as stack:
            try:
                for command in commands:
                    with suppress(Exception):  # `running` will fail alike, and be explained.
                        process, ending = await _launch(command)
                        await stack.enter_async_context(ending)
                        self._early.append((command, process, ending))
                yield
            finally:
                # One by one, those that Ctrl-C has left unused would take two seconds each.
                end_families({process.pid for _, process, _ in self._early})

    def _take_over(self, command: Command) -> tuple[Process, AsyncExitStack] | None:
        for position, (started, _, _) in enumerate(self._early):
            if started is command:
                return self._early.pop(position)[1:]
        return None


async def _launch(command: Command) -> tuple[Process, AsyncExitStack]:
    """Return the process and the steps that end it. All run, even if Ctrl-C cuts one short."""
    env = {**basic_environment(), **command.inherited, **command.env}
    # A cancelled start would end the process, but not what it had started by then.
    with anyio.CancelScope(shield=True):
        process = await _start(command, env)
    ending = AsyncExitStack()
    ending.push_async_callback(_release, process)
    ending.enter_context(guarding(process.pid))
    ending.push_async_callback(_stop, process)
    return process, ending


async def wait_for_exit(process: Process, seconds: float) -> None:
    # Not process.wait(), which also waits for pipes that a grandchild may hold open.
    with anyio.move_on_after(seconds):
        while process.returncode is None:
            await anyio.sleep(0.005)


async def _stop(process: Process) -> None:
    assert process.stdin
    with anyio.CancelScope(shield=True), ExitStack() as guards:
        try:
            detached = await anyio.to_thread.run_sync(detached_from, {process.pid})
        except asyncio.CancelledError:  # No shield holds against Ctrl-C.
            end_groups(detached_from({process.pid}))
            raise
        for group in detached:
            guards.enter_context(guarding(group))
        with anyio.move_on_after(_SECONDS_TO_LEAVE):
            with suppress(OSError, anyio.BrokenResourceError):
                await process.stdin.aclose()
            await wait_for_exit(process, _SECONDS_TO_LEAVE)
        await _end_tree(process)
        if detached:
            await anyio.to_thread.run_sync(end_groups, detached)


async def _release(process: Process) -> None:
    with (
        anyio.move_on_after(_SECONDS_AFTER_TERM, shield=True),
        suppress(OSError, anyio.BrokenResourceError),
    ):
        await process.aclose()
