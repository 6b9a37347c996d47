"""Serving many clients over Streamable HTTP."""

import asyncio
import errno
import hmac
import logging
import socket
import sys
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tooltax._util.address import mcp_url
from tooltax.errors import TooltaxError
from tooltax.gateway.server import Gateway

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_MAX_REQUEST_BYTES = 32 * 2**20
_MAX_CONNECTIONS = 20_000
_MAX_UNREAD_BYTES = 64 * 2**20
_SECONDS_TO_READ_ON = 10
_SECONDS_TO_FINISH = 5
# Longer than nginx and most load balancers keep an idle connection, so that they close it first.
_SECONDS_KEPT_ALIVE = 75

_logger = logging.getLogger(__name__)
TOKEN_VARIABLE = "TOOLTAX_HTTP_TOKEN"

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class HttpSettings:
    host: str
    port: int
    token: str | None = field(repr=False)
    """The bearer token that callers must send; None lets anyone in."""
    hosts: tuple[str, ...] = ()
    """Names in the Host header to accept, beyond loopback and `host`."""
    origins: tuple[str, ...] = ()
    stateless: bool = False
    """Whether legacy clients go without sessions, so that any replica can answer them."""

    def __post_init__(self) -> None:
        if self.token is not None and len(self.token) < _SHORTEST_TOKEN:
            raise TooltaxError(
                f"--http needs a bearer token of at least {_SHORTEST_TOKEN} characters. Put one in "
                f"{TOKEN_VARIABLE} (`openssl rand -hex 32` makes one), or let every caller use "
                "the servers' credentials with --no-auth."
            )


async def serve_http(
    gateway: Gateway, settings: HttpSettings, listener: socket.socket, stop: asyncio.Event
) -> None:
    """Serve until `stop` is set. Calls that are running then get a few seconds more."""
    app = gateway.streamable_http_app(
        stateless_http=settings.stateless,
        transport_security=_security(settings),
        max_request_body_size=_MAX_REQUEST_BYTES,
    )
    guarded = _AuthMiddleware(app, settings.token)
    config = uvicorn.Config(
        guarded,
        log_config=None,
        access_log=False,
        ws="none",
        server_header=False,
        limit_concurrency=_room_for_connections(),
        timeout_keep_alive=_SECONDS_KEPT_ALIVE,
        timeout_graceful_shutdown=2 * _SECONDS_TO_FINISH,
    )
    server = _Uvicorn(config, gateway.pool.client_reading)
    _log_file_shortage_once()

    async def shut_down() -> None:
        await stop.wait()
        gateway.notifier.listen.close()
        guarded.end_streams()
        server.should_exit = True
        await asyncio.sleep(_SECONDS_TO_FINISH)
        await gateway.pool.close()  # Each call that is left is answered that it may have run.

    _logger.info("Serving at %s%s", mcp_url(listener), "" if settings.token else ", with no token")
    gateway.background.start_after(0)
    async with asyncio.TaskGroup() as tasks:
        shutting_down = tasks.create_task(shut_down())
        await server.serve([listener])
        shutting_down.cancel()


def _room_for_connections() -> int:
    """Raise the limit on open files, and return how many connections fit: each may take two."""
    if sys.platform == "win32":
        return _MAX_CONNECTIONS
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses more than a limit of its own, also where the hard one is infinite.
    for wanted in (2 * _MAX_CONNECTIONS, most, 10_240):
        if allowed < wanted <= 2 * _MAX_CONNECTIONS:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
                allowed = wanted
    return min(allowed // 2, _MAX_CONNECTIONS)


def _log_file_shortage_once() -> None:
    """Replace the megabytes that asyncio logs each second while it has run out of files."""
    told = False

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        nonlocal told
        if told and "_start_serving" in context["message"]:
            return  # asyncio tries to accept again a second later, also after a shutdown.
        if getattr(context.get("exception"), "errno", None) != errno.EMFILE:
            loop.default_exception_handler(context)
        elif not told:
            told = True
            _logger.warning("Too many open files, so new connections wait. Raise `ulimit -Hn`.")

    asyncio.get_running_loop().set_exception_handler(handle)


def _security(settings: HttpSettings) -> TransportSecuritySettings:
    """Set the Host and Origin checks, which the SDK makes by itself only on loopback."""
    own = f"[{settings.host}]" if ":" in settings.host else settings.host
    names = [*_LOOPBACK, *([] if own in ("0.0.0.0", "[::]") else [own]), *settings.hosts]
    local = [f"http://{name}{port}" for name in _LOOPBACK for port in ("", ":*")]
    return TransportSecuritySettings(
        allowed_hosts=[f"{name}{port}" for name in names for port in ("", ":*")],
        allowed_origins=[*local, *(origin.rstrip("/") for origin in settings.origins)],
    )


class _Uvicorn(uvicorn.Server):
    """Holds the servers back, by clearing `client_reading`, while too many replies lie unread."""

    def __init__(self, config: uvicorn.Config, client_reading: asyncio.Event) -> None:
        super().__init__(config)
        self._client_reading = client_reading
        self._unread: dict[asyncio.Transport, int] = {}
        self._measured_at = 0.0

    async def on_tick(self, counter: int) -> bool:
        transports = (connection.transport for connection in self.server_state.connections)
        unread = {transport: transport.get_write_buffer_size() for transport in transports}
        if sum(unread.values()) > _MAX_UNREAD_BYTES and not self.should_exit:
            self._client_reading.clear()
            self._drop_stalled(unread)
        else:
            self._client_reading.set()
            self._unread = {}
        return await super().on_tick(counter)

    def _drop_stalled(self, unread: dict[asyncio.Transport, int]) -> None:
        """Close the connections that have stopped reading, or all clients would wait for them."""
        if self._unread and time.monotonic() < self._measured_at + _SECONDS_TO_READ_ON:
            return
        for transport, size in unread.items():
            if 0 < self._unread.get(transport, 0) <= size:
                _logger.warning("Closed a connection whose client had stopped reading its reply.")
                transport.abort()
        self._unread, self._measured_at = unread, time.monotonic()

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Leave signals alone: uvicorn would raise them again before the servers have ended."""
        return nullcontext()


class _AuthMiddleware:
    """Answers the health check, and lets nothing else in without the token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token
        self._streams: set[anyio.CancelScope] = set()

    def end_streams(self) -> None:
        """End the legacy sessions' GET streams, which would hold up a shutdown for ever."""
        for stream in self._streams:
            stream.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] == "/health":
            app = JSONResponse({"status": "ok"})
        elif scope["type"] == "http" and not self._admits(Headers(scope=scope)):
            refusal = {"error": "Send the gateway's token as `Authorization: Bearer TOKEN`."}
            app = JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
        elif scope.get("method") == "GET":
            app = self._stream
        await app(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        with anyio.CancelScope() as stream:
            self._streams.add(stream)
            try:
                await self._app(scope, receive, send)
            finally:
                self._streams.remove(stream)
        if stream.cancelled_caught:
            await send({"type": "http.response.body"})

    def _admits(self, headers: Headers) -> bool:
        if self._token is None:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        return scheme.lower() == "bearer" and matches
