"""The program's side of one HTTP connection."""

import asyncio
from dataclasses import dataclass, field

import h11

Headers = list[tuple[bytes, bytes]]

_READ_SIZE = 2**18


@dataclass(frozen=True)
class HttpRequest:
    method: str
    target: bytes = field(repr=False)
    headers: Headers = field(repr=False)
    """As the program spelled and ordered them."""
    body: bytes = field(repr=False)

    @property
    def url(self) -> str:
        return "http://recorder" + self.target.decode("latin-1")

    def header(self, name: bytes) -> str:
        return header(self.headers, name)


def header(headers: Headers, name: bytes) -> str:
    """Return the value of a header, given its name in lower case, or an empty string."""
    return ", ".join(value.decode("latin-1") for key, value in headers if key.lower() == name)


class HttpConnection:
    """Raises `OSError` or `h11.ProtocolError` when the connection is of no more use."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=2**20)

    async def next_request(self) -> HttpRequest | None:
        """Wait for a whole request. Returns None if there will be no more."""
        if self._http.our_state is not h11.IDLE:
            if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                return None
            self._http.start_next_cycle()
        if not isinstance(head := await self._next_event(), h11.Request):
            return None
        if self._http.they_are_waiting_for_100_continue:
            await self.start(100, [])
        pieces = []
        while isinstance(event := await self._next_event(), h11.Data):
            pieces.append(event.data)
        headers = head.headers.raw_items()
        return HttpRequest(head.method.decode(), head.target, headers, b"".join(pieces))

    async def wait_for_hangup(self) -> None:
        while data := await self.reader.read(_READ_SIZE):
            self._http.receive_data(data)

    async def start(self, status: int, headers: Headers, reason: bytes = b"") -> None:
        kind = h11.InformationalResponse if status < 200 else h11.Response
        await self._send(kind(status_code=status, headers=headers, reason=reason))

    async def write(self, data: bytes) -> None:
        if data:
            await self._send(h11.Data(data=data))

    async def end(self) -> None:
        await self._send(h11.EndOfMessage())

    async def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self.reader.read(_READ_SIZE))
        return event

    async def _send(self, event: h11.Event) -> None:
        self.writer.write(self._http.send(event) or b"")
        await self.writer.drain()
