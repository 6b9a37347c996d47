"""The three tools of progressive mode, and the text that introduces them."""

from collections.abc import Iterable, Sequence

from tooltax._util.text import one_line
from tooltax.catalog import Json

FIND_TOOLS = "find_tools"
CALL_READ_TOOL = "call_read_tool"
CALL_WRITE_TOOL = "call_write_tool"
META_TOOLS = (FIND_TOOLS, CALL_READ_TOOL, CALL_WRITE_TOOL)

MAX_DESCRIPTION = 2048

_MAX_SERVER_LIST = 800
_MAX_REPEATED_LIST = 80  # The instructions repeat it, for a client that defers the descriptions.
_LISTED_HEADING = "\nNo search needed for:"
_PURPOSE = {
    CALL_READ_TOOL: "Call a read-only tool by name.",
    CALL_WRITE_TOOL: "Call a tool that can change things, by name.",
}


def instructions(servers: Sequence[str]) -> str:
    return (
        f"Tools of {_server_list(servers, _MAX_REPEATED_LIST)} are available here. "
        f"Use {FIND_TOOLS} only when you need one that you cannot see."
    )


def find_definition(servers: Sequence[str]) -> Json:
    return {
        "name": FIND_TOOLS,
        "description": (
            f"Search the tools of {_server_list(servers)}. Use it only when you need a tool that "
            "you cannot see. Returns call-ready signatures."
        ),
        "inputSchema": {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "The task, or an exact tool name"},
                "server": {"type": "string"},
                "limit": {"type": "integer"},
            },
            "required": ["query"],
        },
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


def call_definition(name: str, lines: Iterable[str]) -> Json:
    listing = "".join(f"\n{line}" for line in lines)
    reads = name == CALL_READ_TOOL
    return {
        "name": name,
        "description": _PURPOSE[name] + (listing and _LISTED_HEADING + listing),
        "inputSchema": {
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                # Without this, some clients and strict modes read the object as always empty.
                "arguments": {"type": "object", "additionalProperties": True},
            },
            "required": ["name"],
        },
        "annotations": {"readOnlyHint": reads, "destructiveHint": not reads, "openWorldHint": True},
    }


def room_for_lines(name: str) -> int:
    return MAX_DESCRIPTION - len(_PURPOSE[name]) - len(_LISTED_HEADING)


def _server_list(servers: Sequence[str], limit: int = _MAX_SERVER_LIST) -> str:
    text = ", ".join(one_line(server, 64) for server in servers)
    if len(text) > limit:
        return text[:limit].rpartition(", ")[0] + " and more servers"
    return text or "no servers"
