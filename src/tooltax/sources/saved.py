"""Saved lists: snapshots, `tools/list` replies, arrays of tools and request bodies."""

import logging
import re
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

from tooltax._util.jsonl import parse_lines, parse_record
from tooltax._util.reading import blank_comments, dig, parse_document, parse_json, stored_format
from tooltax._util.text import one_line, plural, unix_newlines
from tooltax.catalog import Catalog, Json, Server
from tooltax.errors import TooltaxError
from tooltax.providers import FUNCTION_GROUPS
from tooltax.sources.bodies import Body, as_request, combined, find_body
from tooltax.sources.definitions import Definitions, is_definition, read_definitions

SNAPSHOT_FORMAT = 1
SAVED_FORMS = (
    'Expected {"tools": [...]}, a tools/list reply, an array of tools, a request body with tools '
    "or a snapshot."
)
_HTTP_HEADS = re.compile(r"(?:HTTP/[\d.]+ \d{3}.*\n(?:.+\n)*+\n)+")
_EVENT_STREAM = re.compile(r"\s*+(?:event|data|id|retry|):")
_OBJECT_ON_A_LINE = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*[\r\n]\s*+\{")

_logger = logging.getLogger(__name__)


def parse_saved(text: str, origin: str, *, path: str | None = None) -> Catalog:
    """Read a saved list from text. It launches nothing, so a client's config is an error.

    `origin` is for messages. The stem of `path`, else of `origin`, names a nameless server.
    """
    servers = saved_servers(parse_source(text, origin), origin, path)
    if servers is None:
        raise TooltaxError(
            f"{origin}: is not a saved list. {SAVED_FORMS} "
            "A client's config is read only when it is named as a file."
        )
    return Catalog(tuple(servers))


def saved_servers(document: Any, origin: str, path: str | None) -> list[Server] | None:
    """Return the servers in a document, or None if it is not a saved list at all."""
    name = PurePath(path or origin).stem
    if isinstance(document, dict):
        if "mcpServers" in document:
            return None
        if "servers" in document and "format" in document:
            stored_format(document, SNAPSHOT_FORMAT, origin)
        if isinstance(document.get("servers"), list):
            return _snapshot_servers(document, origin, path)
        document = [document]
    if not isinstance(document, list):
        return None
    messages = [item for item in document if isinstance(item, dict)]
    if bodies := [body for message in messages if (body := find_body(message))]:
        return [_requests_server(bodies, name, path)]
    if not document or any(map(is_definition, messages)):
        return _listed_servers({"tools": document}, name, path)
    if len(document) > 1 and any(map(_is_server_record, messages)):
        return _snapshot_servers({"servers": document}, origin, path)
    listing = _joined_replies(messages, origin)
    return None if listing is None else _listed_servers(listing, name, path)


def _snapshot_servers(snapshot: Json, origin: str, path: str | None) -> list[Server] | None:
    records = snapshot["servers"]
    well_formed = [_is_server_record(record) for record in records]
    if "format" not in snapshot and not any(well_formed):
        return None
    if not all(well_formed):
        raise TooltaxError(
            f"{origin}: server {well_formed.index(False) + 1} of the snapshot lacks its `name` or "
            "`tools`. Write it again with `tooltax snapshot`."
        )
    # What tooltax wrote is in MCP's form already, and is taken exactly as it is.
    convert = Definitions if "format" in snapshot else read_definitions
    return [_server(record["name"], convert(record["tools"]), record, path) for record in records]


def _is_server_record(record: Any) -> bool:
    return isinstance(dig(record, ["name"]), str) and isinstance(record.get("tools"), list)


def _requests_server(bodies: list[Body], name: str, path: str | None) -> Server:
    # Most requests of a log repeat the tools of the one before, and need no second reading.
    requests = [
        as_request(_server(name, read_definitions(body.entries), {}, path), body.model)
        for body, _ in groupby(bodies)
    ]
    return replace(combined(requests), requests=len(bodies))


def _joined_replies(messages: list[Json], origin: str) -> Json | None:
    """Join the pages of a list, and take the server's instructions from any reply."""
    results = [m["result"] if isinstance(m.get("result"), dict) else m for m in messages]
    pages = [(result, tools) for result in results if (tools := _tools_of(result)) is not None]
    if not pages:
        for message in messages:
            if "jsonrpc" in message and isinstance(error := message.get("error"), dict):
                said = one_line(str(error.get("message")), 200)
                raise TooltaxError(f"{origin}: is an error reply ({said}). Save the list again.")
        return None
    # A list may have been asked for twice. A tool's latest definition then stands.
    last_page = {_name_of(tool): tools for _, tools in pages for tool in tools}
    joined = [
        tool
        for _, tools in pages
        for tool in tools
        if _name_of(tool) is None or last_page[_name_of(tool)] is tools
    ]
    instructions = next(filter(None, (result.get("instructions") for result in results)), None)
    return {**pages[-1][0], "tools": joined, "instructions": instructions}


def _name_of(tool: Any) -> str | None:
    return name if isinstance(name := dig(tool, ["name"]), str) else None


def _tools_of(listing: Json) -> list[Any] | None:
    tools = listing.get("tools")
    if isinstance(tools, dict) and tools:
        # Frameworks keep tools in a map by name. Clients' settings have other maps called `tools`.
        named = [{"name": name} | tool for name, tool in tools.items() if isinstance(tool, dict)]
        return named if len(named) == len(tools) and any(map(is_definition, named)) else None
    for key in ("tools", *FUNCTION_GROUPS):
        tools = listing.get(key)
        # Other files also have `tools`, as a list of names.
        if isinstance(tools, list) and (not tools or any(isinstance(t, dict) for t in tools)):
            return tools if key == "tools" else [{key: tools}]
    return None


def _has_more_pages(listing: Json) -> bool:
    return bool(listing.get("nextCursor") or listing.get("next_cursor"))


def _listed_servers(listing: Json, default_name: str, path: str | None) -> list[Server]:
    by_server: dict[str, list[Any]] = {}
    for tool in listing["tools"]:
        owner = dig(tool, ["server"])
        if isinstance(owner, str) and owner:
            tool = {field: value for field, value in tool.items() if field != "server"}
        else:
            owner = default_name
        by_server.setdefault(owner, []).append(tool)
    # With several servers the instructions have no owner, and beside a model they are its prompt.
    if len(by_server) > 1 or "model" in listing:
        listing = {**listing, "instructions": None}
    groups = by_server or {default_name: []}
    return [_server(name, read_definitions(tools), listing, path) for name, tools in groups.items()]


def _server(name: str, found: Definitions, listing: Json, path: str | None) -> Server:
    instructions = listing.get("instructions")
    server = Server.from_definitions(
        name,
        found.tools,
        instructions=instructions if isinstance(instructions, str) else "",
        deferred=frozenset(found.deferred),
        path=path,
    )
    if server.dropped and not server.tools:
        error = f"no tool in {path or 'the list'} is well formed: {server.notices[-1]}"
        return replace(server, status="failed", error=error, notices=())
    notices = list(server.notices)
    if server.dropped:
        notices[-1] += ". Fix it, or save the list again"
    if found.uncounted:
        notices.append(f"not counted: the tools' {' and '.join(sorted(found.uncounted))}")
    if found.hosted:
        notices.append(f"left out {plural(found.hosted, 'tool')} that the provider hosts")
    # How many tools the rest hold is unknown, but the catalog must count as partial.
    unread = found.remote_servers + (0 if server.tools else found.hosted)
    if found.remote_servers:
        servers = plural(found.remote_servers, "remote MCP server")
        notices.append(f"the tools of {servers} are not in the request; audit each by its URL")
    if _has_more_pages(listing):
        notices.append("the reply has a nextCursor, so it is only one page of the server's tools")
        unread += 1
    return replace(server, notices=tuple(notices), dropped=server.dropped + unread)


def parse_source(text: str, origin: str) -> Any:
    """Parse a source's text. The messages of a stream or a log become the items of a list."""
    if origin.lower().endswith((".toml", ".yaml", ".yml")):
        return parse_document(text, origin)
    if text.startswith("HTTP/"):
        # `curl -i` saves the headers too. Blank lines in their place keep the line numbers.
        text = _HTTP_HEADS.sub(lambda heads: "\n" * heads[0].count("\n"), unix_newlines(text), 1)
    if _EVENT_STREAM.match(text):
        return _events(text, origin)
    try:
        return parse_document(text, origin)
    except TooltaxError:
        if not _OBJECT_ON_A_LINE.match(text := blank_comments(text)):
            raise
    lines = unix_newlines(text).rstrip().split("\n")
    # The writer of a log of requests may have been stopped. A list of tools has to be whole.
    if parse_record(lines[-1]) is None and find_body(parse_record(lines[-2]) or {}):
        _logger.warning("%s: its last line is cut off, and was skipped.", origin)
        lines.pop()
    return [value for _, value in parse_lines(lines, origin)]


def is_saved_reply(text: str) -> bool:
    """Tell whether the text starts as an HTTP reply or a stream of server-sent events does."""
    return text.startswith("HTTP/") or bool(_EVENT_STREAM.match(text))


def _events(text: str, origin: str) -> list[Any]:
    """Return the JSON messages in a stream of server-sent events."""
    messages = []
    data: list[str] = []
    first_line = 1
    for number, line in enumerate([*unix_newlines(text).split("\n"), ""], start=1):
        if line.startswith("data:"):
            first_line = first_line if data else number
            data.append(line.removeprefix("data:"))
        # The blank line between two events is easily lost in a copy.
        elif not line.strip() or (line.startswith("event:") and data):
            # Other events hold no JSON: an endpoint's path, a ping, or nothing.
            if (payload := "\n".join(data)).lstrip().startswith(("{", "[{")):
                messages.append(parse_json(payload, origin, first_line=first_line))
            data = []
    if not messages:
        raise TooltaxError(f"{origin}: is an event stream that holds no message. Save it again.")
    return messages
