"""What the ways of reaching a server have in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from tooltax._util.redaction import Redactor
from tooltax.connect.failures import ConnectError, ConnectionLost

# Without a handler, logging prints the SDK's tracebacks, unredacted, on the terminal.
for _name in ("mcp.client", "mcp.shared", "mcp.os"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Transport(ABC):
    """Opens the SDK's pair of message streams, and puts its failures into words."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor

    @abstractmethod
    def open(
        self, on_broken: Callable[[Exception], None]
    ) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """`on_broken` hears of a failure after which no request can succeed."""

    @abstractmethod
    def explain(self, error: Exception | None) -> ConnectError:
        """Why opening or a request failed; for None, why the streams ended."""

    def is_final(self, failure: ConnectError) -> bool:
        """Whether only a new connection can help after a request has failed in this way."""
        return isinstance(failure, ConnectionLost)

    def notices(self) -> list[str]:
        return []

    def evidence(self) -> str:
        """What to append to a failure's line, with its leading space."""
        return ""
