"""Serving one client on standard input and output."""

import asyncio
import codecs
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Self

from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST, PARSE_ERROR, ErrorData, JSONRPCError, RequestId

from tooltax.connect import (
    TOO_LARGE,
    Line,
    LineFramer,
    StandardStreams,
    claim_standard_streams,
    edges,
    from_line,
    message_id,
    serve_streams,
    to_line,
)
from tooltax.gateway.server import Gateway


async def serve_stdio(gateway: Gateway) -> None:
    """Serve until the input ends."""
    messages = _Messages(await claim_standard_streams(), gateway.pool.client_reading)
    await serve_streams(gateway, messages, legacy=await messages.peek_method() == "initialize")


class _Messages:
    """Acts as both of the SDK's streams, whose own set no limit on a line.

    `client_reading` is cleared for as long as a write has to wait, which holds the servers back.
    """

    def __init__(self, streams: StandardStreams, client_reading: asyncio.Event) -> None:
        self._streams = streams
        self._client_reading = client_reading
        self._writes = 0
        self._lines = self._read_lines()
        self._peeked: SessionMessage | None = None

    async def peek_method(self) -> str | None:
        """Return the method of the next message, and leave the message to be read."""
        self._peeked = await anext(self, None)
        return getattr(self._peeked.message, "method", None) if self._peeked else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Do nothing, since the streams are closed with the process."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        if message := self._peeked:
            self._peeked = None
            return message
        while True:
            line, too_large = await anext(self._lines)
            if too_large:
                await self._refuse(_ids(line), INVALID_REQUEST, f"The message is {TOO_LARGE}.")
            elif (line := line.removeprefix(codecs.BOM_UTF8)) and not line.isspace():
                try:
                    return SessionMessage(from_line(line))
                except ValueError:
                    await self._refuse(*_explain(line))

    async def send(self, item: SessionMessage) -> None:
        self._writes += 1
        self._client_reading.clear()
        try:
            with suppress(OSError):  # The client has left, so the input ends too.
                await self._streams.write(to_line(item.message))
        finally:
            self._writes -= 1
            if not self._writes:
                self._client_reading.set()

    async def _read_lines(self) -> AsyncIterator[Line]:
        framer = LineFramer()
        with suppress(OSError):
            while chunk := await self._streams.read():
                for line in framer.feed(chunk):
                    yield line
        yield framer.flush()

    async def _refuse(self, ids: list[RequestId | None], code: int, message: str) -> None:
        for request_id in ids:
            error = ErrorData(code=code, message=message)
            await self.send(SessionMessage(JSONRPCError(jsonrpc="2.0", id=request_id, error=error)))


def _explain(line: bytes) -> tuple[list[RequestId | None], int, str]:
    """Return the ids that await an answer to a malformed line, and the error to send them."""
    try:
        value = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return _ids(line), PARSE_ERROR, "The message is not JSON, or is nested too deeply."
    ids: list[RequestId | None] = []
    for message in value if isinstance(value, list) else [value]:
        match message:
            case {"id": int() | str() as request_id, "method": _}:
                ids.append(request_id)
    if isinstance(value, list):
        return ids, INVALID_REQUEST, "Batches are not supported. Send one message on a line."
    causes = "malformed, nested too deeply, or holds half a surrogate pair"
    return ids, INVALID_REQUEST, f"The request is {causes}."


def _ids(line: bytes) -> list[RequestId | None]:
    """Find the id to answer to. A reply's id is one of our own, so it counts as none."""
    return [message_id(line) if '"method"' in edges(line) else None]
