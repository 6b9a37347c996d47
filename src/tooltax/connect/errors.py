"""The errors of a connection. Each message is one line without secrets: cause, then remedy."""

from typing import Any

from tooltax.errors import TooltaxError

SERVER_BUG = "That is a bug in the server: update it, or tell its authors."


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
    """A reply was malformed or too large. The server did not send this error."""


class ConnectionLost(ConnectError):
    """No answer will come. Unless `sent` is false, the server may have acted on the request."""

    def __init__(self, line: str, *, sent: bool = True) -> None:
        super().__init__(line)
        self.sent = sent


class LoginRequired(ConnectError):
    """The server wants credentials, or refuses those that it got."""


class BadList(ConnectError):
    """A server's list never ends, or is not a list."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. {SERVER_BUG}")


class HttpRefusal(ConnectError):
    """An HTTP answer that is no MCP message."""

    def __init__(self, line: str, status: int) -> None:
        super().__init__(line)
        self.status = status
