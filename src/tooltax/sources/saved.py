"""Saved lists: tools in MCP's or a provider's form, and snapshots."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any

from tooltax._util.documents import parse_document
from tooltax._util.reading import stored_format
from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, Json, Server
from tooltax.errors import TooltaxError
from tooltax.providers import FUNCTION_GROUPS, SCHEMA_FIELDS, from_wire

SNAPSHOT_FORMAT = 1
SAVED_FORMS = 'Expected {"tools": [...]}, a tools/list reply, an array of tools or a snapshot.'

_TOOL_MARKS = {"inputSchema", "function", *SCHEMA_FIELDS, *FUNCTION_GROUPS} - {"functions"}
_MORE_PAGES = "the reply has a nextCursor, so it is only one page of the server's tools"


def parse_saved(text: str, origin: str, *, path: str | None = None) -> Catalog:
    """A saved list, from text. Never launches anything: a client's config is an error.

    `origin` is for messages. The stem of `path`, else of `origin`, names a nameless server.
    """
    servers = saved_servers(parse_document(text, origin), origin, path)
    if servers is None:
        raise TooltaxError(
            f"{origin}: is not a saved list. {SAVED_FORMS} "
            "A client's config is read only when it is named as a file."
        )
    return Catalog(tuple(servers))


def saved_servers(document: Any, origin: str, path: str | None) -> list[Server] | None:
    """None if the document is not a saved list at all."""
    name = PurePath(path or origin).stem
    if isinstance(document, list):
        if document and not any(map(_looks_like_tool, document)):
            return None
        return _servers_of({"tools": document}, name, path)
    if not isinstance(document, dict) or "mcpServers" in document:
        return None
    if "servers" in document and "format" in document:
        stored_format(document, SNAPSHOT_FORMAT, origin)
    if isinstance(document.get("servers"), list):
        return _snapshot_servers(document, origin, path)
    if "jsonrpc" in document and isinstance(error := document.get("error"), dict):
        said = one_line(str(error.get("message")), 200)
        raise TooltaxError(f"{origin}: is an error reply ({said}). Save the list again.")
    listing = document["result"] if isinstance(document.get("result"), dict) else document
    for key in ("tools", *FUNCTION_GROUPS):
        tools = listing.get(key)
        # Other files also have `tools`, as a list of names.
        if isinstance(tools, list) and (not tools or any(isinstance(t, dict) for t in tools)):
            return _servers_of({**listing, "tools": tools}, name, path)
    return None


def _snapshot_servers(snapshot: Json, origin: str, path: str | None) -> list[Server] | None:
    records = snapshot["servers"]
    well_formed = [
        isinstance(record, dict)
        and isinstance(record.get("name"), str)
        and isinstance(record.get("tools"), list)
        for record in records
    ]
    if "format" not in snapshot and not any(well_formed):
        return None
    if not all(well_formed):
        raise TooltaxError(
            f"{origin}: server {well_formed.index(False) + 1} of the snapshot lacks its `name` or "
            "`tools`. Write it again with `tooltax snapshot`."
        )
    return [_server(record["name"], record["tools"], record, path) for record in records]


def _servers_of(listing: Json, default_name: str, path: str | None) -> list[Server]:
    by_server: dict[str, list[Any]] = {}
    for tool in listing["tools"]:
        owner = tool.get("server") if isinstance(tool, dict) else None
        if isinstance(owner, str) and owner:
            tool = {field: value for field, value in tool.items() if field != "server"}
        else:
            owner = default_name
        by_server.setdefault(owner, []).append(tool)
    # In a request body, `instructions` is the system prompt. With several servers it has no owner.
    if len(by_server) > 1 or "model" in listing or "input" in listing:
        listing = {**listing, "instructions": None}
    groups = by_server or {default_name: []}
    return [_server(name, tools, listing, path) for name, tools in groups.items()]


def _looks_like_tool(item: Any) -> bool:
    return isinstance(item, dict) and (
        not _TOOL_MARKS.isdisjoint(item) or item.get("type") == "function"
    )


def _in_mcp_form(tools: list[Any]) -> tuple[list[Any], list[str]]:
    """The definitions, and a notice if some were left out."""
    # Providers allow a function with no schema. Among MCP's tools, that one is malformed.
    is_mcp = any(isinstance(tool, dict) and "inputSchema" in tool for tool in tools)
    converted = [
        [tool] if is_mcp and not _looks_like_tool(tool) else from_wire([tool]) for tool in tools
    ]
    hosted = converted.count([])
    notices = [f"left out {plural(hosted, 'tool')} that the provider hosts"] if hosted else []
    return [definition for group in converted for definition in group], notices


def _server(name: str, tools: list[Any], listing: Json, path: str | None) -> Server:
    definitions, notices = _in_mcp_form(tools)
    instructions = listing.get("instructions")
    server = Server.from_definitions(
        name,
        definitions,
        instructions=instructions if isinstance(instructions, str) else "",
        notices=notices,
        path=path,
    )
    if server.dropped and not server.tools:
        error = f"no tool in {path or 'the list'} is well formed: {server.notices[-1]}"
        return replace(server, status="failed", error=error, notices=())
    if server.dropped:
        *earlier, last = server.notices
        server = replace(server, notices=(*earlier, f"{last}. Mend it, or save the list again"))
    if listing.get("nextCursor"):
        # How many are missing is unknown, but the catalog must count as partial.
        return replace(server, notices=(*server.notices, _MORE_PAGES), dropped=server.dropped + 1)
    return server
