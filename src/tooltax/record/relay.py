"""Passes each request to its provider, and the response back as it arrives."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import aclosing, closing, suppress
from functools import cached_property, partial
from typing import Any

import h11
import httpx2

from tooltax.record import offline
from tooltax.record.connection import Headers, HttpConnection, HttpRequest, header
from tooltax.record.environment import ProviderRoute
from tooltax.record.recording import ExchangeWriter, Recording
from tooltax.sessions import client_of

_POLL_SECONDS = 0.02
_READ_SIZE = 2**16
# These are for the recorder. The provider gets its own host, and the body in one piece.
_NOT_FORWARDED = (b"host", b"transfer-encoding", b"expect")

_logger = logging.getLogger(__name__)


class HttpRelay:
    def __init__(self, recording: Recording, is_offline: bool) -> None:
        self._recording = recording
        self._is_offline = is_offline

    async def serve(self, routes: list[ProviderRoute], is_running: Callable[[], bool]) -> None:
        """Serve until the program has ended."""
        servers = [
            await asyncio.start_server(partial(self._converse, route), sock=route.listener)
            for route in routes
        ]
        if not self._is_offline:
            # Certificates are slow to load, so that is done while the program starts.
            with suppress(Exception):  # The first request meets the same error.
                _ = self._client
        while is_running():
            await asyncio.sleep(_POLL_SECONDS)
        for server in servers:
            server.close()

    @cached_property
    def _client(self) -> httpx2.AsyncClient:
        # How long to wait, and how much to ask at once, is for the program to decide.
        return httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=None))

    async def _converse(
        self, route: ProviderRoute, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        connection = HttpConnection(reader, writer)
        # When the provider breaks off a response, so does this, and the program sees the same.
        endings = (OSError, h11.ProtocolError, httpx2.TransportError, asyncio.CancelledError)
        with closing(writer), suppress(*endings):
            while request := await connection.next_request():
                with closing(self._recording.begin(request)) as entry:
                    if self._is_offline:
                        await _reply(connection, request, entry, offline.answer(request))
                    elif request.header(b"upgrade").lower() == "websocket":
                        await self._upgrade(route, connection, request, entry)
                    else:
                        # A program that hangs up stops the model, and with it the bill.
                        forwarding = self._forward(route, connection, request, entry)
                        await _first_of(forwarding, connection.wait_for_hangup())

    async def _upgrade(
        self,
        route: ProviderRoute,
        connection: HttpConnection,
        request: HttpRequest,
        entry: ExchangeWriter,
    ) -> None:
        if client_of(request.header(b"user-agent")) == "codex":
            # Codex answers this by sending the same requests over HTTP.
            await _reply(connection, request, entry, offline.NO_WEBSOCKET)
        else:
            _logger.warning("A WebSocket is passed on, but what it carries is not recorded.")
            await self._forward(route, connection, request, entry)

    async def _forward(
        self,
        route: ProviderRoute,
        connection: HttpConnection,
        request: HttpRequest,
        entry: ExchangeWriter,
    ) -> None:
        kept = [pair for pair in request.headers if pair[0].lower() not in _NOT_FORWARDED]
        has_login = bool(request.header(b"chatgpt-account-id"))
        origin, target = route.destination(request.target, has_chatgpt_login=has_login)
        try:
            url = httpx2.URL(origin).copy_with(raw_path=target)
            outgoing = httpx2.Request(request.method, url, headers=kept, content=request.body)
            response = await self._client.send(outgoing, stream=True)
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            cause = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
            message = f"tooltax record got no response from {origin}: {cause}"
            await _reply(connection, request, entry, offline.failure(502, message))
            return
        async with aclosing(response):
            entry.start(response.status_code, response.headers.raw)
            reason = response.extensions.get("reason_phrase", b"")
            await connection.start(response.status_code, response.headers.raw, reason)
            if response.status_code == 101:
                await _tunnel(connection, response.extensions["network_stream"])
            else:
                await _stream(connection, response, entry)


async def _stream(
    connection: HttpConnection, response: httpx2.Response, entry: ExchangeWriter
) -> None:
    """Pass the body on. Its line is in the file before the program has the end of it."""
    length = header(response.headers.raw, b"content-length")
    last_piece = b""
    async for piece in response.aiter_raw():
        entry.add(piece)
        if str(response.num_bytes_downloaded) == length:
            last_piece = piece
        else:
            await connection.write(piece)
    entry.close()
    await connection.write(last_piece)
    await connection.end()


async def _reply(
    connection: HttpConnection,
    request: HttpRequest,
    entry: ExchangeWriter,
    answer: offline.OfflineResponse,
) -> None:
    """Send an answer of the recorder's own. Nothing was billed, so only its status is recorded."""
    entry.start(answer.status, [])
    entry.close()
    headers: Headers = [
        (b"content-type", answer.content_type.encode()),
        (b"content-length", b"%d" % len(answer.body)),
    ]
    await connection.start(answer.status, headers)
    await connection.write(b"" if request.method == "HEAD" else answer.body)
    await connection.end()


async def _tunnel(connection: HttpConnection, upstream: Any) -> None:
    async def send() -> None:
        while data := await connection.reader.read(_READ_SIZE):
            await upstream.write(data)

    async def receive() -> None:
        while data := await upstream.read(_READ_SIZE):
            connection.writer.write(data)
            await connection.writer.drain()

    with suppress(Exception):  # The stream raises the errors of a library under httpx2.
        await _first_of(send(), receive())


async def _first_of(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run the jobs until one ends, and raise its error if it has one."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
