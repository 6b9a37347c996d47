"""The HTTP headers that repeat parts of a request."""

from collections.abc import Mapping

from mcp.shared import inbound

from tooltax.catalog import Json

Mirrored = Mapping[str, Mapping[tuple[str, ...], str]]
"""For each tool, the arguments that its schema marks with `x-mcp-header`."""


def modern_headers(version: str, method: str, params: Json, mirrored: Mirrored) -> dict[str, str]:
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
    name = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
    if isinstance(name, str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if method == "tools/call" and (marks := mirrored.get(name)):
            headers |= inbound.mcp_param_headers(marks, params.get("arguments") or {})
    return headers
