"""The address that a server is told to listen on."""

import re
import socket

from tooltax.errors import TooltaxError

_ADDRESS = re.compile(r"(?:(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/\s]*)):)?(?P<port>[0-9]{1,5})")


def parse_address(text: str) -> tuple[str, int]:
    """Split HOST:PORT. Without a host, it is the loopback address."""
    match = _ADDRESS.fullmatch(text.strip())
    if not match or int(match["port"]) > 65535:
        raise TooltaxError(f"{text!r} is not HOST:PORT. Write it as in 127.0.0.1:8000.")
    return match["ipv6"] or match["host"] or "127.0.0.1", int(match["port"])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise TooltaxError(
            f"Cannot listen on {host}:{port}: {cause}. Check the host, or choose another port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its head's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def mcp_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/mcp" if ":" in host else f"http://{host}:{port}/mcp"
