"""What a connection raises. Each message is one line without secrets: the cause, then the cure."""

from typing import Any

from tooltax.errors import TooltaxError

SERVERS_FAULT = "That is a fault of the server: update it, or tell its authors."


class ConnectError(TooltaxError):
    """A server could not be used. The message leaves out the server's name."""


class RpcError(ConnectError):
    """A JSON-RPC error, with its fields as they were sent. A hook raises it to answer with one."""

    def __init__(self, code: int, message: str, data: Any = None, *, line: str = "") -> None:
        super().__init__(line or message)
        self.code = code
        self.message = message
        self.data = data


class UnreadableReply(RpcError):
    """Not the server's error: it stands for a reply that is malformed or too large."""


class ConnectionLost(ConnectError):
    """No answer will come. Unless `sent` is false, the server may have acted on the request."""

    def __init__(self, line: str, *, sent: bool = True) -> None:
        super().__init__(line)
        self.sent = sent


class LoginRequired(ConnectError):
    """The server wants credentials, or refuses those that it got."""


class BadList(ConnectError):
    """A list that never ends, or is none."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. {SERVERS_FAULT}")


class HttpRefusal(ConnectError):
    """An HTTP answer that is no MCP message."""

    def __init__(self, line: str, status: int) -> None:
        super().__init__(line)
        self.status = status
