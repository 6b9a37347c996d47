"""An example server that keeps a separate state for each run of a trial.

A process for each run would cost nearly a second. Here a call names its state in `_meta`. The two
tools that open and close a state are not listed, so no model can reach them.
"""

import sys
from importlib import import_module
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import CallToolResult, InputRequiredResult, Tool

from tooltax.errors import TooltaxError
from tooltax.examples import CLOSE_STATE, OPEN_STATE, STATE_KEY


class IsolatedServer(MCPServer):
    def __init__(self, name: str) -> None:
        super().__init__(name, log_level="WARNING")
        self._build = import_module(f"tooltax.examples.{name}").build
        self._listed: MCPServer = self._build()
        self._reads: set[str] = set()
        self._states: dict[object, MCPServer] = {}
        self._changed: set[object] = set()
        self._spare: list[MCPServer] = []

    async def list_tools(self) -> list[Tool]:
        tools = await self._listed.list_tools()
        self._reads = {
            tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint
        }
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        meta = context.request_context.meta if context else None
        state = dict(meta or {}).get(STATE_KEY)
        if name == OPEN_STATE:
            self._states[state] = self._spare.pop() if self._spare else self._build()
        elif state not in self._states:
            raise ToolError("This run's state is gone: the server was restarted.")
        elif name == CLOSE_STATE:
            self._close(state)
        else:
            if name not in self._reads:
                self._changed.add(state)
            return await self._states[state].call_tool(name, arguments)
        return CallToolResult(content=[])

    def _close(self, state: object) -> None:
        """Drop a state, or keep it for reuse if it was only read: building one is slow."""
        server = self._states.pop(state)
        if state not in self._changed:
            self._spare.append(server)
        self._changed.discard(state)


if __name__ == "__main__":
    try:
        IsolatedServer(sys.argv[1]).run()
    except TooltaxError as error:
        sys.exit(f"error: {error}")
