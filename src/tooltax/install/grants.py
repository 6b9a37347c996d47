"""How each client is told to run certain tools unasked: in an entry, or in its settings."""

from collections.abc import Callable, Sequence

from tooltax.catalog import Json
from tooltax.clients import CLIENTS, Settings


def codex(entry: Json, tools: Sequence[str]) -> Json:
    given = Settings((entry,))
    approved = {name: {"approval_mode": "approve"} | given.merged("tools", name) for name in tools}
    return {"tools": given.merged("tools") | approved}


def listing(key: str) -> Callable[[Json, Sequence[str]], Json]:
    return lambda entry, tools: {key: [*Settings((entry,)).strings(key), *tools]}


def claude_code(server: str, tools: Sequence[str]) -> Json:
    return {"permissions": {"allow": _shown("claude-code", server, tools)}}


def gemini(server: str, tools: Sequence[str]) -> Json:
    return {"tools": {"allowed": _shown("gemini", server, tools)}}


def opencode(server: str, tools: Sequence[str]) -> Json:
    return {"permission": dict.fromkeys(_shown("opencode", server, tools), "allow")}


def zed(server: str, tools: Sequence[str]) -> Json:
    rules = {f"mcp:{server}:{name}": {"default": "allow"} for name in tools}
    return {"agent": {"tool_permissions": {"tools": rules}}}


def _shown(client: str, server: str, tools: Sequence[str]) -> list[str]:
    return [CLIENTS[client].naming.shown(server, name) for name in tools]
