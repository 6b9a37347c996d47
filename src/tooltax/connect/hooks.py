"""How a caller hears from a server."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tooltax.catalog import Json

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


@dataclass(frozen=True)
class Hooks:
    """Each callback takes a method and its raw params, and runs in a task of its own."""

    capabilities: Json = field(default_factory=dict)
    """What to declare as the client's, such as `{"elicitation": {}, "roots": {}}`."""
    on_request: Callable[[str, Json], Awaitable[Json]] | None = None
    """Answers a legacy server's elicitation, sampling and roots requests, or raises `RpcError`.

    A modern server asks through an `input_required` result, which `request` returns as it is.
    """
    on_notification: Callable[[str, Json], Awaitable[None]] | None = None
    """Gets list changes in both eras, and all else but progress and cancellation."""
