"""Serving many clients over Streamable HTTP."""

import asyncio
import errno
import hmac
import logging
import socket
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tooltax._util.address import mcp_url
from tooltax.gateway.server import Gateway
from tooltax.gateway.settings import Http

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_MAX_REQUEST_BYTES = 32 * 2**20
_MOST_CONNECTIONS = 20_000
_SECONDS_TO_FINISH = 5
# Longer than nginx and most load balancers keep an idle connection, so that they close it first.
_SECONDS_KEPT_ALIVE = 75

_logger = logging.getLogger(__name__)


async def serve_http(
    gateway: Gateway, settings: Http, listener: socket.socket, stop: asyncio.Event
) -> None:
    """Until `stop` is set; calls that are running then get a few seconds more."""
    app = gateway.streamable_http_app(
        stateless_http=settings.stateless,
        transport_security=_security(settings),
        max_request_body_size=_MAX_REQUEST_BYTES,
    )
    door = _Door(app, settings.token)
    config = uvicorn.Config(
        door,
        log_config=None,
        access_log=False,
        ws="none",
        server_header=False,
        limit_concurrency=_room_for_connections(),
        timeout_keep_alive=_SECONDS_KEPT_ALIVE,
        timeout_graceful_shutdown=2 * _SECONDS_TO_FINISH,
    )
    server = _Uvicorn(config)
    _tell_once_of_no_files()

    async def shut_down() -> None:
        await stop.wait()
        gateway.news.listen.close()
        door.end_streams()
        server.should_exit = True
        await asyncio.sleep(_SECONDS_TO_FINISH)
        await gateway.pool.close()  # Each call that is left is answered that it may have run.

    _logger.info("Serving at %s%s", mcp_url(listener), "" if settings.token else ", with no token")
    gateway.upkeep.begin(0)
    async with asyncio.TaskGroup() as tasks:
        shutting_down = tasks.create_task(shut_down())
        await server.serve([listener])
        shutting_down.cancel()


def _room_for_connections() -> int:
    """Each takes a file, and its call may take another. Shells allow 256 or 1,024 at first."""
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses more than a limit of its own, also where the hard one is infinite.
    for wanted in (2 * _MOST_CONNECTIONS, most, 10_240):
        if allowed < wanted <= 2 * _MOST_CONNECTIONS:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
                allowed = wanted
    return min(allowed // 2, _MOST_CONNECTIONS)


def _tell_once_of_no_files() -> None:
    """Connections that send nothing escape the limit. asyncio then logs megabytes a second."""
    told = False

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        nonlocal told
        if getattr(context.get("exception"), "errno", None) != errno.EMFILE:
            loop.default_exception_handler(context)
        elif not told:
            told = True
            _logger.warning("Too many open files, so new connections wait. Raise `ulimit -Hn`.")

    asyncio.get_running_loop().set_exception_handler(handle)


def _security(settings: Http) -> TransportSecuritySettings:
    """The SDK checks Host and Origin by itself only when it is told that it is on loopback."""
    own = f"[{settings.host}]" if ":" in settings.host else settings.host
    names = [*_LOOPBACK, *([] if own in ("0.0.0.0", "[::]") else [own]), *settings.hosts]
    local = [f"http://{name}{port}" for name in _LOOPBACK for port in ("", ":*")]
    return TransportSecuritySettings(
        allowed_hosts=[f"{name}{port}" for name in names for port in ("", ":*")],
        allowed_origins=[*local, *(origin.rstrip("/") for origin in settings.origins)],
    )


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """It would raise the signal again, before the servers have been ended."""
        return nullcontext()


class _Door:
    """Answers the health check, and lets nothing else in without the token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token
        self._streams: set[anyio.CancelScope] = set()

    def end_streams(self) -> None:
        """A legacy session's GET stream never ends by itself, and would hold up a shutdown."""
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
