"""Serving one client on standard input and output."""

import asyncio
import codecs
import json
import os
import stat
import sys
from contextlib import suppress
from typing import Any, Self

from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST, PARSE_ERROR, ErrorData, JSONRPCError, RequestId

from tooltax.connect.limits import MAX_MESSAGE_BYTES
from tooltax.connect.lines import EDGE, from_line, id_at_an_edge, to_line
from tooltax.gateway.server import Gateway


async def serve_stdio(gateway: Gateway) -> None:
    """Until the input ends."""
    options = gateway.create_initialization_options()
    if not _are_pipes():
        async with stdio_server() as (incoming, outgoing):
            await gateway.run(incoming, outgoing, options)
        return
    pipes: Any = await _Pipes.claim()
    if await pipes.first_method() == "initialize":
        # The SDK's loop for both eras passes each message through one more task and queue.
        await serve_loop(gateway, pipes, pipes, lifespan_state=None, init_options=options)
    else:
        await gateway.run(pipes, pipes, options)


def _are_pipes() -> bool:
    """Files, terminals and Windows are left to the SDK."""
    ends = os.fstat(0), os.fstat(1)
    piped = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in ends)
    return sys.platform != "win32" and piped and not os.path.samestat(*ends)


class _Pipes:
    """Both of the dispatcher's streams. The SDK's cost three trips to a thread for each call."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._unread: SessionMessage | None = None

    @classmethod
    async def claim(cls) -> Self:
        """As the SDK does, move the protocol off 0 and 1, so that a stray print goes to stderr."""
        incoming, outgoing = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(MAX_MESSAGE_BYTES)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), incoming)
        transport, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), outgoing
        )
        return cls(reader, asyncio.StreamWriter(transport, protocol, None, loop))

    async def first_method(self) -> str | None:
        """That of the first message, which is left to be read."""
        self._unread = await anext(self, None)
        return getattr(self._unread.message, "method", None) if self._unread else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """The pipes are closed with the process."""

    async def aclose(self) -> None:
        """As `__aexit__`."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        if message := self._unread:
            self._unread = None
            return message
        while True:
            try:
                line = await self._read_line()
            except ConnectionError:
                line = b""
            if not line:
                raise StopAsyncIteration
            line = line.removeprefix(codecs.BOM_UTF8)
            try:
                return SessionMessage(from_line(line))
            except ValueError:
                if line.strip():
                    await self._refuse(*_fault(line))

    async def send(self, item: SessionMessage) -> None:
        if not self._writer.is_closing():
            self._writer.write(to_line(item.message))
        if self._writer.transport.get_write_buffer_size():
            with suppress(ConnectionError):
                await self._writer.drain()

    async def _read_line(self) -> bytes:
        """One that is past the limit is refused, and comes back blank."""
        head = b""
        while True:
            try:
                line = await self._reader.readuntil()
            except asyncio.IncompleteReadError as end:
                return b"" if head else end.partial
            except asyncio.LimitOverrunError as overrun:
                # Its end stays to be read, since the id may be there.
                part = await self._reader.readexactly(overrun.consumed - EDGE)
                head = head or part[:EDGE]
                continue
            if not head:
                return line
            limit = f"The message is longer than the limit of {MAX_MESSAGE_BYTES >> 20} MiB."
            await self._refuse(_ids(head + line[-EDGE:]), INVALID_REQUEST, limit)
            return b"\n"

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
