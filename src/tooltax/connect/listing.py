"""Listing many servers side by side."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext

import anyio

from tooltax.catalog import Command, Server, ServerSpec
from tooltax.connect.failures import ConnectError
from tooltax.connect.limits import DEFAULT_TIMEOUT
from tooltax.connect.process import head_start

# A server that has not listed by then is more likely waiting than computing.
_SECONDS_IN_A_SLOT = 3.0


async def list_servers(
    specs: Iterable[ServerSpec],
    timeout: float = DEFAULT_TIMEOUT,
    on_done: Callable[[Server], None] | None = None,
) -> list[Server]:
    """One `Server` for each spec, in order; one that cannot be listed has status "failed".

    Only a few processes start at once, and each has `timeout` seconds from its own start.
    `on_done` gets each result as it comes. No process is left when this returns, is cancelled,
    or (in the main thread) is ended by SIGTERM.
    """
    specs = list(specs)
    servers: dict[int, Server] = {}
    slots = anyio.Semaphore(2 * _cores())
    commands = [spec.launch for spec in specs if isinstance(spec.launch, Command)]

    async def list_one(position: int, listed: anyio.Event) -> None:
        def report(server: Server) -> None:
            servers[position] = server
            listed.set()
            if on_done:
                on_done(server)

        # A success is reported before the server's shutdown, which need not hold up the next.
        spec, deadline = specs[position], anyio.current_time() + timeout
        try:
            async with connect(spec, timeout=timeout) as connection:
                report(await connection.list_tools(deadline - anyio.current_time()))
        except ConnectError as error:
            report(Server(spec.name, status="failed", error=str(error)))

    async def admit(position: int) -> None:
        listed = anyio.Event()
        async with slots if isinstance(specs[position].launch, Command) else nullcontext():
            tasks.start_soon(list_one, position, listed)
            with anyio.move_on_after(_SECONDS_IN_A_SLOT):
                await listed.wait()

    async with head_start(commands[: slots.value]):
        from tooltax.connect.connection import connect  # The SDK loads while those servers do.

        async with anyio.create_task_group() as tasks:
            for position in range(len(specs)):
                tasks.start_soon(admit, position)
    return [servers[position] for position in range(len(specs))]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
