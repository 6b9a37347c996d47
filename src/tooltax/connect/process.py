"""Starting a server's process, and ending it with all that it started.

Outside Windows, a start does not load the SDK, so that both can load at once.
"""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any

import anyio
import anyio.to_thread
from anyio.abc import Process

from tooltax.catalog import Command
from tooltax.connect.failures import ConnectError
from tooltax.connect.orphans import detached_from, end_families, end_groups, guarding

_SECONDS_TO_LEAVE = 1.0
_SECONDS_AFTER_TERM = 1.0

_started_early: ContextVar[list[tuple[Command, Process, AsyncExitStack]]] = ContextVar("early")

if sys.platform == "win32":
    from mcp.client.stdio import get_default_environment as basic_environment
    from mcp.os.win32 import utilities as windows

    from tooltax._util.programs import windows_start

    async def _start(command: Command, env: dict[str, str]) -> Process:
        if isinstance(asyncio.get_running_loop(), asyncio.SelectorEventLoop):
            raise ConnectError(
                "it cannot be started on a SelectorEventLoop. Use asyncio's default loop, or "
                "`Host` in place of `AsyncHost`."
            )
        start = windows_start(command.program, command.args, env, command.cwd)
        # On a ProactorEventLoop, this hands `errlog` to anyio and returns its process.
        create: Any = windows.create_windows_process
        process: Process = await create(*start, subprocess.PIPE, command.cwd)
        return process

    async def _end_tree(process: Process) -> None:
        await windows.terminate_windows_process_tree(process)
        windows.close_process_job(process)

else:

    def basic_environment() -> dict[str, str]:
        """What the SDK gives every server. A value that starts with `()` is a shell function."""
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
        from mcp.os.posix.utilities import terminate_posix_process_tree

        await terminate_posix_process_tree(process, _SECONDS_AFTER_TERM)


@asynccontextmanager
async def running(command: Command) -> AsyncIterator[Process]:
    """On leaving, its input is closed; then all its family is ended, even if it left in time."""
    process, ending = _take_over(command) or await _launch(command)
    async with ending:
        yield process


@asynccontextmanager
async def head_start(commands: Iterable[Command]) -> AsyncIterator[None]:
    """Start these now. Within the block, `running` takes each over, once."""
    early: list[tuple[Command, Process, AsyncExitStack]] = []
    async with AsyncExitStack() as stack:
        stack.callback(_started_early.reset, _started_early.set(early))
        try:
            for command in commands:
                with suppress(Exception):  # `running` will fail in the same way, and be explained.
                    process, ending = await _launch(command)
                    early.append((command, process, await stack.enter_async_context(ending)))
            yield
        finally:
            # One by one, those that Ctrl-C has left unused would take up to two seconds each.
            end_families({process.pid for _, process, _ in early})


def _take_over(command: Command) -> tuple[Process, AsyncExitStack] | None:
    early = _started_early.get([])
    for position, (started, _, _) in enumerate(early):
        if started is command:
            return early.pop(position)[1:]
    return None


async def _launch(command: Command) -> tuple[Process, AsyncExitStack]:
    """The process, and the steps that end it. Each runs, even if a Ctrl-C cuts one short."""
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
