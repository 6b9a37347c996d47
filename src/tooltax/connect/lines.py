"""Messages as lines. On a server's standard output, not every line is one."""

import re

from mcp_types import (
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCResponse,
    jsonrpc_message_adapter,
)
from pydantic_core import from_json

from tooltax.errors import TooltaxError
from tooltax.files.reading import parse_json

_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|id|result|error)"\s*:')
_ID = re.compile(r'"id"\s*:\s*(\d{1,15})\b')
_OUTCOME = re.compile(r'"(?:result|error)"\s*:')
_EDGE = 80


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
    except (TooltaxError, ValueError):
        refusal = None if junk else _refusal_of_reply(rest)
        return refusal, "" if refusal else text
    if junk and not isinstance(message, JSONRPCResponse | JSONRPCError):
        return None, text  # A log line that quotes one of our own requests.
    return message, junk


def _refusal_of_reply(text: str) -> JSONRPCError | None:
    """An error in place of a reply that cannot be read, so that its request does not wait."""
    edges = text[:_EDGE] + text[-_EDGE:]
    number = _ID.search(text[:_EDGE].partition('"result"')[0] + text[-_EDGE // 2 :])
    if not (number and text.startswith("{") and '"jsonrpc"' in edges and _OUTCOME.search(edges)):
        return None
    error = ErrorData(code=PARSE_ERROR, message="The reply is malformed or nested too deeply")
    return JSONRPCError(jsonrpc="2.0", id=int(number[1]), error=error)
