"""Every use of a part of the MCP SDK that is marked provisional or is not documented.

tests/connect/test_sdk.py states what is assumed of each. After an upgrade of the SDK, this is the
module to check.
"""

import subprocess
import sys
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from anyio.abc import Process
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.shared._error_metadata import ErrorMetadata
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.message import SessionMessage
from mcp_types import CONNECTION_CLOSED, PARSE_ERROR, ErrorData, JSONRPCError, RequestId

from tooltax.catalog import Json
from tooltax.connect.limits import TOO_LARGE

__all__ = ["CallNext", "CallOptions", "HandlerResult"]

Context = ServerRequestContext[Any, Any]
Middleware = Callable[[Context, CallNext], Awaitable[HandlerResult]]

_UNPARSED = "Failed to parse"


class Dispatcher(JSONRPCDispatcher[Any]):
    """Matches raw JSON-RPC requests with their replies. The SDK's client would validate both."""

    async def serve(
        self,
        on_request: Callable[[str, Json], Awaitable[Json]],
        on_notification: Callable[[str, Json], Awaitable[None]],
        on_started: Callable[[], None],
    ) -> None:
        """Read until the streams end. Each callback runs in a task of its own."""
        status: Any = SimpleNamespace(started=lambda value=None: on_started())
        await self.run(
            lambda _, method, params: on_request(method, dict(params or {})),
            lambda _, method, params: on_notification(method, dict(params or {})),
            task_status=status,
        )


def unreadable_reply(request_id: RequestId) -> JSONRPCError:
    """Make the error that the SDK's HTTP transport puts in place of a reply it cannot parse."""
    error = ErrorData(code=PARSE_ERROR, message=f"{_UNPARSED} the reply")
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=error)


def failure_behind(item: SessionMessage) -> Exception | None:
    """Return why a transport has put an error in place of a reply; None for a server's own."""
    if not (isinstance(item.metadata, ErrorMetadata) and isinstance(item.message, JSONRPCError)):
        return None
    return item.metadata.cause or item.metadata.error_type.from_error_data(item.message.error)


def why_unreadable(error: MCPError | ErrorData) -> str | None:
    """Explain an error that a transport has put in place of a reply; None for a server's own."""
    if error.code == PARSE_ERROR and error.message.startswith(_UNPARSED):
        # The SDK's own text quotes pieces of the reply that are too short to be redacted.
        return "the reply is not a valid MCP message, or is nested too deeply."
    if error.code == CONNECTION_CLOSED and error.message.endswith(" byte limit."):
        return f"the reply is {TOO_LARGE}."
    return None


def set_middleware(
    server: Server[Any], outer: Middleware, inner: Middleware, *, tracing: bool
) -> None:
    """Have these two see every message as raw JSON, with the SDK's tracing between them."""
    layers: list[Any] = [outer, *(server.middleware if tracing else ()), inner]
    server.middleware = layers


async def serve_streams(server: Server[Any], streams: Any, *, legacy: bool) -> None:
    """Serve one client on an object that is both streams, until its input ends."""
    options = server.create_initialization_options()
    if legacy:  # The loop for all protocol versions costs each message one more task and queue.
        await serve_loop(server, streams, streams, lifespan_state=None, init_options=options)
    else:
        await server.run(streams, streams, options)


if sys.platform == "win32":
    from mcp.os.win32 import utilities as windows

    rebind_std_handle = windows.rebind_std_handle_to_fd

    async def start_windows_process(start: tuple[Any, ...], cwd: str | None) -> Process:
        """Start a process in a job object, which ends its descendants with it."""
        # On a ProactorEventLoop, this hands `errlog` to anyio and returns anyio's process.
        create: Any = windows.create_windows_process
        process: Process = await create(*start, subprocess.PIPE, cwd)
        return process

    async def end_windows_process(process: Process) -> None:
        await windows.terminate_windows_process_tree(process)
        windows.close_process_job(process)
