"""Translating between protocol versions.

A *legacy* version (up to 2025-11-25) opens with `initialize`; a *modern* one has no handshake.
"""

import json
import secrets
from contextlib import suppress
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, SERVER_INFO_META_KEY, URL_ELICITATION_REQUIRED
from mcp_types.methods import CACHEABLE_METHODS
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.connect import Context, RpcError
from tooltax.schema import dict_at, list_at

RESOURCE_NOT_FOUND = -32002
"""The legacy code. Modern versions use INVALID_PARAMS instead."""

_RETIRED_CODES = {RESOURCE_NOT_FOUND: INVALID_PARAMS, URL_ELICITATION_REQUIRED: INTERNAL_ERROR}
# A client refuses a whole result for one part of a type that its version lacks.
_FIRST_VERSION_WITH = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_MODERN_FIELDS = ("resultType", "ttlMs", "cacheScope")
_NOT_CACHEABLE = {"ttlMs": 0, "cacheScope": "private"}


def is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


def params_of(context: Context) -> Json:
    return dict(context.params or {})


def meta_of(context: Context) -> Json:
    return dict_at(params_of(context), "_meta")


def for_client(result: Json, context: Context, server_info: Json) -> Json:
    """Put a server's result in the client's protocol version. Its content stays as it is."""
    meta = dict_at(result, "_meta")
    if is_modern(context):
        result = {"resultType": "complete", **result}
        if context.method in CACHEABLE_METHODS and result["resultType"] == "complete":
            result = _NOT_CACHEABLE | result
        return result | {"_meta": meta | {SERVER_INFO_META_KEY: server_info}}
    if "resultType" in result:
        result = _from_modern(result, meta)
    if context.protocol_version < max(_FIRST_VERSION_WITH.values()):
        result = _with_known_parts(result, context.protocol_version)
    return result


def error_for_client(error: RpcError, context: Context) -> MCPError:
    code = _RETIRED_CODES.get(error.code, error.code) if is_modern(context) else error.code
    return MCPError(code, error.message, error.data)


def question_for_legacy(params: Json) -> Json:
    """Give a request to visit a URL the id that only legacy versions require."""
    if params.get("mode") != "url":
        return params
    return {"elicitationId": secrets.token_urlsafe(12)} | params


def _from_modern(result: Json, meta: Json) -> Json:
    result = {field: result[field] for field in result if field not in (*_MODERN_FIELDS, "_meta")}
    if meta := {key: meta[key] for key in meta if key != SERVER_INFO_META_KEY}:
        result["_meta"] = meta
    if not isinstance(result.get("structuredContent", {}), dict):  # Legacy allows only an object.
        value, parts = result.pop("structuredContent"), list_at(result, "content")
        if not any(_repeats(part, value) for part in parts):
            result["content"] = [*parts, _text_part(compact_json(value))]
    return result


def _repeats(part: Any, value: Any) -> bool:
    with suppress(LookupError, TypeError, ValueError, RecursionError):
        return bool(part["text"] == value or json.loads(part["text"]) == value)
    return value is None


def _with_known_parts(result: Json, version: str) -> Json:
    def known(part: Any) -> Any:
        match part:
            case {"type": str(kind)} if version < _FIRST_VERSION_WITH.get(kind, ""):
                return _text_part(compact_json({key: part[key] for key in part if key != "data"}))
            case {"role": _, "content": content}:  # A prompt's message.
                return part | {"content": known(content)}
        return part

    fields = (field for field in ("content", "messages") if list_at(result, field))
    return result | {field: list(map(known, result[field])) for field in fields}


def _text_part(text: str) -> Json:
    return {"type": "text", "text": text}
