"""Wrapping a URL: the bridge to the remote server stands where a process would."""

import os
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NoReturn

import anyio
from anyio.abc import SocketStream

from tooltax import connect
from tooltax.catalog import ServerSpec
from tooltax.wrap.settings import WrapSettings
from tooltax.wrap.steps import warn
from tooltax.wrap.streams import Streams


def wrap_remote(spec: ServerSpec, settings: WrapSettings) -> NoReturn:
    """Relay between standard input and output and a remote server, until the input ends."""
    connect.require_sdk()
    near, far = socket.socketpair()
    to_server, from_server = near.makefile("wb", 0), near.makefile("rb")
    streams = Streams(settings, to_server, from_server, lambda: near.shutdown(socket.SHUT_WR))
    caught = anyio.run(_serve, spec, far)
    streams.drain()
    if caught:
        signal.signal(caught, signal.SIG_DFL)
        signal.raise_signal(caught)
    os._exit(0)  # A thread may still wait for the client's input.


async def _serve(spec: ServerSpec, end: socket.socket) -> int | None:
    """Run the bridge, and return the signal that ended it. The server is told of the end."""
    caught = None

    async def stop_on_signal() -> None:
        nonlocal caught
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            caught = await anext(signals)
        tasks.cancel_scope.cancel()

    async with await SocketStream.from_socket(end) as stream, anyio.create_task_group() as tasks:
        writing = anyio.Lock()

        async def emit(line: bytes) -> None:
            async with writing:
                with suppress(anyio.BrokenResourceError):  # The client has stopped reading.
                    await stream.send(line)

        if sys.platform != "win32":
            tasks.start_soon(stop_on_signal)
        await connect.bridge_to(spec, _lines(stream), emit, warn)
        tasks.cancel_scope.cancel()
    return caught


async def _lines(stream: SocketStream) -> AsyncIterator[bytes]:
    framer = connect.LineFramer()
    async for chunk in stream:
        for line in framer.feed(chunk):
            yield line.data
    yield framer.flush().data
