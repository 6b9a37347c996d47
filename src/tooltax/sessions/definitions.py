"""Counts the definitions that a log shows, whole and as brief mode would list them."""

from collections.abc import Iterable
from functools import lru_cache

from tooltax.catalog import Json, Tool, definition_error
from tooltax.cost import TokenCounter
from tooltax.sessions.model import Definition, server_in
from tooltax.surface import brief_definitions

_counter = lru_cache(maxsize=16)(TokenCounter)


def measure(tools: Iterable[Json], model: str) -> list[Definition]:
    """Count definitions in MCP's form, in order. One that cannot be read is left out."""
    readable = [
        tool for tool in tools if isinstance(tool, dict) and not definition_error(Tool("", tool))
    ]
    by_server: dict[str | None, list[Json]] = {}
    for tool in readable:
        if isinstance(tool.get("inputSchema"), dict):
            by_server.setdefault(server_in(tool["name"]), []).append(tool)
    brief: dict[str, Json] = {}
    for own in by_server.values():
        brief |= brief_definitions(own)
    counter = _counter(model)
    whole = counter.tools(readable)
    short = dict(zip(brief, counter.tools(brief.values()), strict=True))
    return [
        Definition(
            tool["name"], count.total, min(short.get(tool["name"], count).total, count.total)
        )
        for tool, count in zip(readable, whole, strict=True)
    ]
