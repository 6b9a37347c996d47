"""Serving one client on standard input and output."""

import asyncio
import codecs
import json
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from io import BufferedWriter, BytesIO, FileIO
from typing import Any, Self

import anyio.to_thread
from mcp.os.win32.utilities import rebind_std_handle_to_fd
from mcp.server.runner import serve_loop
from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST, PARSE_ERROR, ErrorData, JSONRPCError, RequestId

from tooltax.connect import EDGE, TOO_LARGE, Tally, from_line, id_at_an_edge, to_line
from tooltax.gateway.server import Gateway

_CHUNK = 2**16


async def serve_stdio(gateway: Gateway) -> None:
    """Until the input ends."""
    options = gateway.create_initialization_options()
    streams: Any = _Messages(await _claim())
    if await streams.first_method() == "initialize":
        # The SDK's loop for both eras passes each message through one more task and queue.
        await serve_loop(gateway, streams, streams, lifespan_state=None, init_options=options)
    else:
        await gateway.run(streams, streams, options)


async def _claim() -> "_Pipes | _Files":
    """As the SDK does, move the protocol off 0 and 1, so that a stray print goes to stderr."""
    ends = os.fstat(0), os.fstat(1)
    piped = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in ends)
    incoming, outgoing = FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w")
    with FileIO(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    for number in (0, 1):
        rebind_std_handle_to_fd(number)
    if sys.platform != "win32" and piped and not os.path.samestat(*ends):
        return await _Pipes.open(incoming, outgoing)
    return _Files(incoming, outgoing)


class _Pipes:
    """Read and written in the event loop, which spares each call its trips to a thread."""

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
    """What an event loop cannot watch: files, terminals, and pipes on Windows."""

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


class _Messages:
    """Both of the dispatcher's streams. The SDK's set no limit on a line."""

    def __init__(self, ends: _Pipes | _Files) -> None:
        self._ends = ends
        self._lines = self._read_lines()
        self._unread: SessionMessage | None = None

    async def first_method(self) -> str | None:
        """That of the first message, which is left to be read."""
        self._unread = await anext(self, None)
        return getattr(self._unread.message, "method", None) if self._unread else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """The ends are closed with the process."""

    async def aclose(self) -> None:
        """As `__aexit__`."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        if message := self._unread:
            self._unread = None
            return message
        while True:
            line = (await anext(self._lines)).removeprefix(codecs.BOM_UTF8)
            try:
                return SessionMessage(from_line(line))
            except ValueError:
                if line.strip():
                    await self._refuse(*_fault(line))

    async def send(self, item: SessionMessage) -> None:
        with suppress(OSError):  # The client has left, so the input ends too.
            await self._ends.write(to_line(item.message))

    async def _read_lines(self) -> AsyncIterator[bytes]:
        """One that is past the limit is refused."""
        line, tally = bytearray(), Tally(by_line=True)
        with suppress(OSError):
            while chunk := await self._ends.read():
                for piece in BytesIO(chunk):
                    line += piece
                    if not (within := tally.admits(piece)):
                        del line[EDGE:-EDGE]  # Its id is at one of the ends.
                    if not piece.endswith(b"\n"):
                        continue
                    whole, line = bytes(line), bytearray()
                    if within:
                        yield whole
                    else:
                        await self._refuse(
                            _ids(whole), INVALID_REQUEST, f"The message is {TOO_LARGE}."
                        )
        yield bytes(line)

    async def _refuse(self, ids: list[RequestId | None], code: int, message: str) -> None:
        for number in ids:
            error = ErrorData(code=code, message=message)
            await self.send(SessionMessage(JSONRPCError(jsonrpc="2.0", id=number, error=error)))


def _fault(line: bytes) -> tuple[list[RequestId | None], int, str]:
    """Who waits for an answer to a line that is no message, and what to tell them."""
    try:
        value = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return _ids(line), PARSE_ERROR, "The message is not JSON, or is nested too deeply."
    ids: list[RequestId | None] = []
    for one in value if isinstance(value, list) else [value]:
        match one:
            case {"id": int() | str() as number, "method": _}:
                ids.append(number)
    if isinstance(value, list):
        return ids, INVALID_REQUEST, "Batches are not supported. Send one message on a line."
    causes = "malformed, nested too deeply, or holds half a surrogate pair"
    return ids, INVALID_REQUEST, f"The request is {causes}."


def _ids(line: bytes) -> list[RequestId | None]:
    """None if it cannot be told. A reply's id is one of our own, and is not answered."""
    edges = (line if len(line) < 2 * EDGE else line[:EDGE] + line[-EDGE:]).decode(errors="replace")
    return [id_at_an_edge(edges) if '"method"' in edges else None]
