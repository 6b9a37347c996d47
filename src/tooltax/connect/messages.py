"""Parsing and writing the lines of the stdio transport, which may also hold other text."""

import re

from mcp_types import (
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCResponse,
    jsonrpc_message_adapter,
)
from pydantic_core import from_json

from tooltax._util.reading import parse_json
from tooltax.connect.framing import edges, message_id
from tooltax.connect.sdk.provisional import unreadable_reply
from tooltax.errors import TooltaxError

_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|id|result|error)"\s*:')
_OUTCOME = re.compile(r'"(?:result|error)"\s*:')


def to_line(message: JSONRPCMessage) -> bytes:
    return (message.model_dump_json(by_alias=True, exclude_unset=True) + "\n").encode()


def from_line(line: bytes) -> JSONRPCMessage:
    """Parse a message, or raise `ValueError`."""
    # On a long list, `validate_json` takes 7 times the time and memory.
    return jsonrpc_message_adapter.validate_python(from_json(line), by_name=False)


def read_line(line: bytes) -> tuple[JSONRPCMessage | None, str]:
    """Return the message on a server's line, if any, and the other text beside it."""
    try:
        return from_line(line), ""
    except ValueError:
        text = line.decode("utf-8-sig", errors="replace").strip()
    # Output that lacks a newline ends up in front of the next message.
    match = _MESSAGE_START.search(text)
    junk, rest = (text[: match.start()], text[match.start() :]) if match else ("", text)
    try:
        message = jsonrpc_message_adapter.validate_python(parse_json(rest, ""), by_name=False)
        if not (isinstance(message, JSONRPCResponse) and "tools" in message.result):
            to_line(message)  # Fails on what is too deep to pass on. A tool costs only itself.
    except (TooltaxError, ValueError):
        error = None if junk else _error_in_place_of(line)
        return error, "" if error else text
    if junk and not isinstance(message, JSONRPCResponse | JSONRPCError):
        return None, text  # A log line that quotes one of our own requests.
    return message, junk


def _error_in_place_of(line: bytes) -> JSONRPCError | None:
    """Make an error for a reply that cannot be read, so that its request does not wait."""
    ends, request_id = edges(line), message_id(line)
    is_reply = ends.startswith("{") and '"jsonrpc"' in ends and _OUTCOME.search(ends)
    return unreadable_reply(request_id) if is_reply and request_id is not None else None
