"""Answers Claude Code's PostToolUse hook with the compact form of an MCP tool's result."""

import json
from typing import Any

from tooltax.results import shape_result


def answer_hook(event: dict[str, Any]) -> str:
    """Return the hook's output, which is empty if the result stays as it is."""
    _, server, tool = event["tool_name"].split("__", 2)
    if tool in ("read_result", "describe_tool"):  # A project may wrap a server of the same name.
        return ""
    # It is the text that the model would see, or else the result's blocks.
    response = event["tool_response"]
    blocks = [{"type": "text", "text": response}] if isinstance(response, str) else response
    result = {"content": blocks}
    shaped = shape_result(result, "compact", tool={"name": tool}, arguments=event["tool_input"])
    _log(server, tool, event["session_id"], shaped.tokens_after, shaped.tokens_before)
    if shaped.result is result:
        return ""
    content = shaped.result["content"]
    updated = content[0]["text"] if isinstance(response, str) else content
    output = {"hookEventName": "PostToolUse", "updatedMCPToolOutput": updated}
    return json.dumps({"hookSpecificOutput": output})


def _log(server: str, tool: str, session: str, tokens: int, raw_tokens: int) -> None:
    from tooltax.sessions import UsageLog

    log = UsageLog(client="claude-code", server=server, session=session)
    log.write(f"{server}__{tool}", "ok", False, tokens, raw_tokens)
    log.close()
