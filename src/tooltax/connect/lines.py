"""Messages as lines. On a server's standard output, not every line is one."""

import re

from mcp_types import (
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCResponse,
    RequestId,
    jsonrpc_message_adapter,
)
from pydantic_core import from_json

from tooltax._util.reading import parse_json
from tooltax.errors import TooltaxError

EDGE = 120

_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|id|result|error)"\s*:')
_ID = r'"id"\s*:\s*(?:(\d{1,15})\b|"([^"\\]*)")'
_LEADING_ID = re.compile(r"\{[^{\[]*?" + _ID)
_TRAILING_ID = re.compile(_ID + r"[^{}\[\]]*\}\s*$")
_OUTCOME = re.compile(r'"(?:result|error)"\s*:')


def to_line(message: JSONRPCMessage) -> bytes:
    return (message.model_dump_json(by_alias=True, exclude_unset=True) + "\n").encode()


def from_line(line: bytes) -> JSONRPCMessage:
    """Raises `ValueError`. On a long list, `validate_json` takes 7 times the time and memory."""
    return jsonrpc_message_adapter.validate_python(from_json(line), by_name=False)


def read_line(line: bytes) -> tuple[JSONRPCMessage | None, str]:
    """The message on the line, if any, and the junk beside it."""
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
        refusal = None if junk else _refusal_of_reply(rest)
        return refusal, "" if refusal else text
    if junk and not isinstance(message, JSONRPCResponse | JSONRPCError):
        return None, text  # A log line that quotes one of our own requests.
    return message, junk


def id_at_an_edge(text: str) -> RequestId | None:
    """Of a message that cannot be parsed. The SDKs put it before the payload, or last of all."""
    found = _LEADING_ID.match(text[:EDGE]) or _TRAILING_ID.search(text[-EDGE:])
    if found is None:
        return None
    return int(found[1]) if found[1] else found[2]


def _refusal_of_reply(text: str) -> JSONRPCError | None:
    """An error in place of a reply that cannot be read, so that its request does not wait."""
    edges, number = text[:EDGE] + text[-EDGE:], id_at_an_edge(text)
    is_reply = text.startswith("{") and '"jsonrpc"' in edges and _OUTCOME.search(edges)
    if number is None or not is_reply:
        return None
    error = ErrorData(code=PARSE_ERROR, message="Failed to parse the reply")  # As the SDK words it.
    return JSONRPCError(jsonrpc="2.0", id=number, error=error)
