"""`find_tools`, which searches the tools that are not in the list."""

from typing import TYPE_CHECKING

from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.errors import nearest
from tooltax.surface.calls import DEFAULT_LIMIT, MAX_LIMIT, Refusal, Search
from tooltax.surface.meta.base import FIND_TOOLS, MetaTool, server_list

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy

_MAX_SERVER_LIST = 800


class FindTools(MetaTool):
    name = FIND_TOOLS

    def definition(self, mode: "ModeStrategy") -> Json | None:
        return search_definition(mode) if mode.searches else None

    def resolve(self, arguments: Json, mode: "ModeStrategy") -> Search:
        query, server, limit = map(arguments.get, ("query", "server", "limit"))
        if not isinstance(query, str | None) or not isinstance(server, str | None):
            raise Refusal("invalid", "`query` and `server` must be text.")
        if not (query or "").strip() and not server:
            raise Refusal("invalid", f"{FIND_TOOLS} needs `query`: the task, in a few words.")
        servers = mode.lookup.servers
        if server and not servers.like(server):
            known = nearest(server, servers.all) or servers.all
            message = f"No server is named {server[:80]!r}. Use one of: {', '.join(known)}."
            raise Refusal("unknown", one_line(message, 1000))
        try:
            count = min(max(int(limit or DEFAULT_LIMIT), 1), MAX_LIMIT)
        except (TypeError, ValueError, OverflowError):
            raise Refusal("invalid", "`limit` must be a whole number.") from None
        return Search(query or "", servers.like(server)[0] if server else None, count)


def search_definition(mode: "ModeStrategy", *, loads: bool = False) -> Json:
    """Return the definition of `find_tools`. With `loads`, a host makes its hits callable."""
    servers = server_list(mode.lookup.open_servers(), _MAX_SERVER_LIST)
    effect = "The tools that it finds become callable" if loads else "Returns call-ready signatures"
    return {
        "name": FIND_TOOLS,
        "description": (
            f"Search the tools of {servers}. Use it only when you need a tool that you cannot see. "
            f"{effect}."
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
