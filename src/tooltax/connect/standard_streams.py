"""This process's own standard input and output, as the byte streams of an MCP server."""

import asyncio
import os
import stat
import sys
from io import BufferedWriter, FileIO
from typing import Protocol, Self

import anyio.to_thread

_CHUNK = 2**16


class StandardStreams(Protocol):
    async def read(self) -> bytes:
        """Return the next chunk of input; nothing at its end."""

    async def write(self, data: bytes) -> None:
        """Write in order, and wait while the other side is not reading."""


async def claim_standard_streams() -> StandardStreams:
    """Move the protocol off descriptors 0 and 1, so that a stray print goes to stderr."""
    ends = os.fstat(0), os.fstat(1)
    piped = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in ends)
    incoming, outgoing = FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w")
    with FileIO(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform == "win32":
        from tooltax.connect.sdk.provisional import rebind_std_handle

        rebind_std_handle(0)
        rebind_std_handle(1)
    elif piped and not os.path.samestat(*ends):
        return await _Pipes.open(incoming, outgoing)
    return _Files(incoming, outgoing)


class _Pipes:
    """Pipes are read and written in the event loop, which spares each call a thread."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def open(cls, incoming: FileIO, outgoing: FileIO) -> Self:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), incoming)
        transport, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), outgoing
        )
        return cls(reader, asyncio.StreamWriter(transport, protocol, None, loop))

    async def read(self) -> bytes:
        return await self._reader.read(_CHUNK)

    async def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)
        if self._writer.transport.get_write_buffer_size():
            await self._writer.drain()


class _Files:
    """Threads serve what an event loop cannot watch: files, terminals, and pipes on Windows."""

    def __init__(self, incoming: FileIO, outgoing: FileIO) -> None:
        self._incoming = incoming
        self._outgoing = BufferedWriter(outgoing)
        self._in_order = anyio.CapacityLimiter(1)

    async def read(self) -> bytes:
        return await anyio.to_thread.run_sync(self._incoming.read, _CHUNK, abandon_on_cancel=True)

    async def write(self, data: bytes) -> None:
        await anyio.to_thread.run_sync(self._write, data, limiter=self._in_order)

    def _write(self, data: bytes) -> None:
        self._outgoing.write(data)
        self._outgoing.flush()
