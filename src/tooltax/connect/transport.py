"""What the transports have in common, and the hooks through which a caller answers a server."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any

from tooltax._util.redaction import Redactor
from tooltax.catalog import Json
from tooltax.connect.errors import ConnectError, ConnectionLost

LOG_LEVELS: tuple[str, ...] = (
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
)

OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]
"""Takes the progress, the total and a message."""


async def _at_once() -> None:
    """Hold no server back."""


@dataclass(frozen=True)
class Hooks:
    """A client's side of a connection. The `on_` callbacks take a method and its raw params."""

    capabilities: Json = field(default_factory=dict)
    """What to declare as the client's, such as `{"elicitation": {}, "roots": {}}`."""
    on_request: Callable[[str, Json], Awaitable[Json]] | None = None
    """Answers a legacy server's elicitation, sampling and roots requests, or raises `RpcError`.

    A modern server asks through an `input_required` result, which `request` returns as it is.
    """
    on_notification: Callable[[str, Json], Awaitable[None]] | None = None
    """Gets every notification but progress and cancellation, under any protocol version."""
    may_read: Callable[[], Awaitable[None]] = _at_once
    """Is awaited before each read from the server, and so can hold the server back."""


class Transport(ABC):
    """Opens the SDK's pair of message streams, and puts its failures into words."""

    def __init__(self, redactor: Redactor, hooks: Hooks) -> None:
        self.redactor = redactor
        self.hooks = hooks

    @abstractmethod
    def open(
        self, on_broken: Callable[[Exception], None]
    ) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """Open the streams. `on_broken` gets an error after which no request can succeed."""

    @abstractmethod
    def explain(self, error: Exception | None) -> ConnectError:
        """Say why opening or a request failed; for None, why the streams ended."""

    def is_final(self, failure: ConnectError) -> bool:
        """Tell whether only a new connection can help after a request has failed in this way."""
        return isinstance(failure, ConnectionLost)

    def notices(self) -> list[str]:
        return []

    def evidence(self) -> str:
        """Return the server's output to append to an error's message, with a leading space."""
        return ""
