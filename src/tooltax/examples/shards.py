"""`TOOL_COUNT` near-identical tools, to see how many a model can tell apart."""

import os
from collections.abc import Awaitable, Callable
from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from tooltax.errors import TooltaxError
from tooltax.examples.questions import shard_name
from tooltax.examples.serving import READS, server_of

DEFAULT_COUNT = 25
MAX_COUNT = 10_000


def build() -> MCPServer:
    return server_of("shards", ((_search_of(number), READS) for number in range(_tool_count())))


def _tool_count() -> int:
    text = os.environ.get("TOOL_COUNT", "").strip() or str(DEFAULT_COUNT)
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_COUNT):
        raise TooltaxError(
            f"TOOL_COUNT must be a whole number from 1 to {MAX_COUNT}, not {text[:40]!r}."
        )
    return int(text)


def _search_of(number: int) -> Callable[[str], Awaitable[str]]:
    async def search(query: Annotated[str, Field(description="Search words")]) -> str:
        return f"Shard {number} holds 1 record about {query}: record {number}-1."

    search.__name__ = shard_name(number)
    search.__doc__ = f"Use when asked to search shard {number}."
    return search
