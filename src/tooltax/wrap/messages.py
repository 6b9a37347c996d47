"""JSON-RPC lines, read and written so that a change to one part leaves the rest as it was."""

import json
import re
from typing import Any

Json = dict[str, Any]

CALL = "tools/call"
LIST = "tools/list"
PARSE_ERROR = -32700
INVALID_PARAMS = -32602

_META = "io.modelcontextprotocol/"
_VERSION = f"{_META}protocolVersion"
# Any of its letters may be written as an escape.
_CALL_SPELLED = re.compile(rb"tools\\?/call|\\u00[267]")
_MEMBERS = {"method", "params", "name", "arguments"}
_encode = json.JSONEncoder(ensure_ascii=False).encode


class _Number(float):
    """A number that remembers its digits, such as `1.10` or `1e400`."""

    text: str

    def __new__(cls, text: str) -> "_Number":
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __getnewargs__(self) -> tuple[Any]:
        return (self.text,)


def _parse_float(text: str) -> float:
    return number if repr(number := float(text)) == text else _Number(text)


_decode = json.JSONDecoder(parse_float=_parse_float, strict=False).decode


def parse(line: bytes) -> Json | list[Any] | None:
    """Return the message or the batch on a line, or None if it holds something else."""
    try:
        value = _decode(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, (dict, list)) else None


def to_line(value: Any) -> bytes:
    # Half a surrogate pair becomes the escape that it came as.
    return f"{_write(value)}\n".encode(errors="backslashreplace")


def _write(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join([f"{_encode(key)}:{_write(value[key])}" for key in value]) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_write, value)) + "]"
    return value.text if isinstance(value, _Number) else _encode(value)


def may_hold_call(line: bytes) -> bool:
    """Return whether any parser could find a tool call on the line."""
    return bool(_CALL_SPELLED.search(line))


def is_ambiguous(message: Any) -> bool:
    """Return whether a server could read another call in it. Go's parser ignores a key's case."""
    if not isinstance(message, dict):
        return isinstance(message, list)
    keys = [*message, *(params_of(message) if message.get("method") == CALL else ())]
    odd_method = not isinstance(message.get("method", ""), str)
    return odd_method or any(key not in _MEMBERS and key.casefold() in _MEMBERS for key in keys)


def id_of(message: Json, member: str = "id") -> str | float | None:
    """Return an id that a reply can be matched by, or None."""
    found = message.get(member)
    return found if isinstance(found, (str, int, float)) else None


def params_of(message: Json) -> Json:
    return object_at(message, "params")


def object_at(parent: Json, member: str) -> Json:
    value = parent.get(member)
    return value if isinstance(value, dict) else {}


def is_modern(request: Json) -> bool:
    """Return whether the request is of a protocol version that has no handshake."""
    return _VERSION in object_at(params_of(request), "_meta")


def envelope(request: Json) -> Json:
    """Return the parameters that another request of the same client must have."""
    meta = object_at(params_of(request), "_meta")
    keys = (_VERSION, f"{_META}clientInfo", f"{_META}clientCapabilities")
    return {"_meta": {key: meta[key] for key in keys if key in meta}} if _VERSION in meta else {}


def introduction(request: Json) -> Json | None:
    """Return the `clientInfo` and `capabilities` that a request declares, if it declares any."""
    if request.get("method") == "initialize":
        return params_of(request)
    meta = object_at(params_of(request), "_meta")
    if _VERSION not in meta:
        return None
    capabilities = meta.get(f"{_META}clientCapabilities")
    return {"clientInfo": meta.get(f"{_META}clientInfo"), "capabilities": capabilities}


def request(request_id: str, method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def error_reply(request_id: Any, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def reply_to(call: Json, result: Json) -> Json:
    """Return the reply to a call that the relay answers itself."""
    if is_modern(call):
        result = {"resultType": "complete"} | result
    elif "task" in params_of(call):  # Its client would take nothing but a task for a result.
        text = "\n".join(block["text"] for block in result["content"])
        return error_reply(call.get("id"), INVALID_PARAMS, text)
    return {"jsonrpc": "2.0", "id": call.get("id"), "result": result}
