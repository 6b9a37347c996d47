"""Builds an example server from plain functions and their hints."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

HintedTool = tuple[Callable[..., Any], ToolAnnotations]

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def writes(*, destructive: bool = False, idempotent: bool = True) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=False,
        destructive_hint=destructive,
        idempotent_hint=idempotent,
        open_world_hint=False,
    )


def server_of(name: str, tools: Iterable[HintedTool]) -> MCPServer:
    """Serve coroutines that never wait, so that no two calls interleave on shared state."""
    server = MCPServer(name, log_level="WARNING")
    for function, hints in tools:
        # A docstring's indentation would be billed with every request.
        description = " ".join((inspect.getdoc(function) or "").split())
        server.add_tool(function, description=description, annotations=hints)
    return server
