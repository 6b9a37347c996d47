"""What differs on the wire between the protocol's two eras, and between legacy revisions."""

import json
import secrets
from contextlib import suppress
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, SERVER_INFO_META_KEY, URL_ELICITATION_REQUIRED
from mcp_types.methods import CACHEABLE_METHODS
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.connect import RpcError
from tooltax.schema import listed

Context = ServerRequestContext[Any, Any]

RESOURCE_NOT_FOUND = -32002
"""The legacy era's code. The modern one has INVALID_PARAMS for it."""

_RETIRED_CODES = {RESOURCE_NOT_FOUND: INVALID_PARAMS, URL_ELICITATION_REQUIRED: INTERNAL_ERROR}
# A client refuses a whole result for one part of a type that its revision lacks.
_FIRST_REVISION_WITH = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_MODERN_FIELDS = ("resultType", "ttlMs", "cacheScope")
_NOT_CACHEABLE = {"ttlMs": 0, "cacheScope": "private"}


def is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


def for_client(result: Json, context: Context, server_info: Json) -> Json:
    """A result from either era in the client's own. All but the envelope stays as it was."""
    meta = result.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    if is_modern(context):
        result = {"resultType": "complete", **result}
        if context.method in CACHEABLE_METHODS and result["resultType"] == "complete":
            result = _NOT_CACHEABLE | result
        return result | {"_meta": meta | {SERVER_INFO_META_KEY: server_info}}
    if "resultType" in result:
        result = _from_modern(result, meta)
    if context.protocol_version < max(_FIRST_REVISION_WITH.values()):
        result = _with_known_parts(result, context.protocol_version)
    return result


def error_for_client(error: RpcError, context: Context) -> MCPError:
    code = _RETIRED_CODES.get(error.code, error.code) if is_modern(context) else error.code
    return MCPError(code, error.message, error.data)


def question_for_legacy(params: Json) -> Json:
    """The legacy era requires an id on a URL to visit, and the modern era has none."""
    if params.get("mode") != "url":
        return params
    return {"elicitationId": secrets.token_urlsafe(12)} | params


def _from_modern(result: Json, meta: Json) -> Json:
    result = {field: result[field] for field in result if field not in (*_MODERN_FIELDS, "_meta")}
    if meta := {key: meta[key] for key in meta if key != SERVER_INFO_META_KEY}:
        result["_meta"] = meta
    if not isinstance(result.get("structuredContent", {}), dict):  # Legacy allows only an object.
        value, parts = result.pop("structuredContent"), listed(result, "content")
        if not any(_repeats(part, value) for part in parts):
            result["content"] = [*parts, _text_part(compact_json(value))]
    return result


def _repeats(part: Any, value: Any) -> bool:
    with suppress(LookupError, TypeError, ValueError, RecursionError):
        return bool(part["text"] == value or json.loads(part["text"]) == value)
    return value is None


def _with_known_parts(result: Json, revision: str) -> Json:
    def known(part: Any) -> Any:
        match part:
            case {"type": str(kind)} if revision < _FIRST_REVISION_WITH.get(kind, ""):
                return _text_part(compact_json({key: part[key] for key in part if key != "data"}))
            case {"role": _, "content": content}:  # A prompt's message.
                return part | {"content": known(content)}
        return part

    fields = (field for field in ("content", "messages") if listed(result, field))
    return result | {field: list(map(known, result[field])) for field in fields}


def _text_part(text: str) -> Json:
    return {"type": "text", "text": text}
