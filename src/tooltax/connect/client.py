"""Connecting to one server, and listing many. The MCP SDK is loaded only when it is needed."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

import anyio

from tooltax.catalog import Command, Server, ServerSpec
from tooltax.connect.errors import ConnectError
from tooltax.connect.limits import DEFAULT_TIMEOUT
from tooltax.connect.process import Launcher
from tooltax.connect.sdk import require_sdk
from tooltax.connect.transport import Hooks

if TYPE_CHECKING:
    from tooltax.connect.connection import Connection

# A server that has not listed by then is more likely waiting than computing.
_SECONDS_IN_A_SLOT = 3.0


def connect(
    spec: ServerSpec, hooks: Hooks | None = None, *, timeout: float = DEFAULT_TIMEOUT
) -> AbstractAsyncContextManager["Connection"]:
    """Start or reach the server within `timeout` seconds, or raise `ConnectError`.

    Leaving the block ends the server's processes, also on cancellation. If the server dies
    first, the block is not interrupted: requests fail, and `wait_closed` returns.
    """
    require_sdk()
    from tooltax.connect.connection import open_connection

    return open_connection(spec, hooks or Hooks(), timeout, Launcher())


async def list_servers(
    specs: Iterable[ServerSpec],
    timeout: float = DEFAULT_TIMEOUT,
    on_done: Callable[[Server], None] | None = None,
) -> list[Server]:
    """Return one `Server` for each spec, in order; one that cannot be listed is "failed".

    Only a few processes start at once, and each has `timeout` seconds from its own start.
    `on_done` gets each result as it comes. No process is left when this returns, is cancelled,
    or (in the main thread) is ended by SIGTERM.
    """
    if not (specs := list(specs)):
        return []
    require_sdk()
    servers: dict[int, Server] = {}
    slots = anyio.Semaphore(2 * _cores())
    commands = [spec.launch for spec in specs if isinstance(spec.launch, Command)]
    launcher = Launcher()

    async def list_one(position: int, listed: anyio.Event) -> None:
        def report(server: Server) -> None:
            servers[position] = server
            listed.set()
            if on_done:
                on_done(server)

        spec, deadline = specs[position], anyio.current_time() + timeout
        try:
            async with open_connection(spec, Hooks(), timeout, launcher) as connection:
                # The result is reported before the shutdown, which need not hold up the next.
                report(await connection.list_tools(deadline - anyio.current_time()))
        except ConnectError as error:
            report(Server(spec.name, status="failed", error=str(error)))

    async def admit(position: int) -> None:
        listed = anyio.Event()
        async with slots if isinstance(specs[position].launch, Command) else nullcontext():
            tasks.start_soon(list_one, position, listed)
            with anyio.move_on_after(_SECONDS_IN_A_SLOT):
                await listed.wait()

    async with launcher.start_early(commands[: slots.value]):
        from tooltax.connect.connection import open_connection  # The SDK loads while they do.

        async with anyio.create_task_group() as tasks:
            for position in range(len(specs)):
                tasks.start_soon(admit, position)
    return [servers[position] for position in range(len(specs))]


def new_loop() -> asyncio.AbstractEventLoop:
    """Make an event loop that can start servers, which a notebook's default on Windows cannot."""
    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    return asyncio.new_event_loop()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
