"""Example servers to audit, serve and measure. Importing this package loads no SDK."""

from importlib import import_module
from typing import TYPE_CHECKING

from tooltax.errors import TooltaxError, did_you_mean
from tooltax.examples.questions import shard_questions

if TYPE_CHECKING:
    from socket import socket

__all__ = [
    "CLOSE_STATE",
    "NAMES",
    "OPEN_STATE",
    "SETTINGS",
    "STATE_KEY",
    "require_example",
    "run",
    "shard_questions",
]

NAMES = ("orders", "shards", "home")
SETTINGS = ("ORDERS_ACCESS", "TOOL_COUNT")
"""The environment variables that the servers read, which whoever launches one must pass on."""
STATE_KEY = "tooltax/state"
"""The key in a call's `_meta` that tells `isolated_state` which run the call belongs to."""
OPEN_STATE, CLOSE_STATE = "tooltax.open_state", "tooltax.close_state"


def require_example(name: str) -> None:
    if name not in NAMES:
        raise TooltaxError(
            f"No example is named {name!r}.{did_you_mean(name, NAMES)} "
            f"The examples are {', '.join(NAMES)}."
        )


def run(name: str, listener: "socket | None" = None) -> None:
    """Serve an example with fresh state: on stdio, or over Streamable HTTP on a socket."""
    require_example(name)
    server = import_module(f"tooltax.examples.{name}").build()
    if listener is None:
        server.run()
    else:
        import uvicorn

        app = server.streamable_http_app(host=listener.getsockname()[0])
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
