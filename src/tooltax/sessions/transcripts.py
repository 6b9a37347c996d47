"""Says which records of each client's history are calls of MCP tools."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tooltax.catalog import Json, ToolCall

_PREFIX = "mcp__"


@dataclass(frozen=True)
class Transcript:
    """One client's files of JSON lines."""

    client: str
    source: str
    recognises: Callable[[Json], bool]
    marks: tuple[bytes, ...]
    """A line without any of these holds no call, and is never parsed."""
    calls: Callable[[Json], Iterator[ToolCall]]
    """Raises `LookupError`, `TypeError` or `AttributeError` on a record of an unknown shape."""


def _is_claude_code(record: Json) -> bool:
    return "type" in record and ("sessionId" in record or isinstance(record.get("message"), dict))


def _claude_code_calls(record: Json) -> Iterator[ToolCall]:
    if record["type"] == "assistant":
        for block in record["message"]["content"]:
            if block["type"] == "tool_use" and block["name"].startswith(_PREFIX):
                yield ToolCall(block["name"], block.get("input"), block.get("id"))


def _is_codex(record: Json) -> bool:
    return "type" in record and isinstance(record.get("payload"), dict)


def _codex_calls(record: Json) -> Iterator[ToolCall]:
    """Which of the three records a call leaves depends on the version, and on code mode."""
    payload = record["payload"]
    match payload:
        case {"type": "function_call", "name": name}:
            if namespace := payload.get("namespace"):
                name = f"{namespace.removesuffix('__')}__{name}"
            elif "__" in name:  # Early versions had no prefix.
                name = _PREFIX + name.removeprefix(_PREFIX)
            if name.startswith(_PREFIX):
                yield ToolCall(name, payload.get("arguments"), payload.get("call_id"))
        case {"type": "mcp_tool_call_end", "invocation": invocation}:
            yield _invoked(payload.get("call_id"), invocation)
        case {"type": "item_completed", "item": {"type": "McpToolCall"} as item}:
            yield _invoked(item.get("id"), item)


def _invoked(call_id: str, call: Json) -> ToolCall:
    return ToolCall(f"{_PREFIX}{call['server']}__{call['tool']}", call.get("arguments"), call_id)


TRANSCRIPTS = (
    Transcript(
        "claude-code",
        "https://code.claude.com/docs/en/claude-directory",
        _is_claude_code,
        (b'"mcp__',),
        _claude_code_calls,
    ),
    Transcript(
        "codex",
        "https://github.com/openai/codex/tree/main/codex-rs/rollout",
        _is_codex,
        (b'"function_call"', b'"mcp_tool_call_end"', b'"McpToolCall"'),
        _codex_calls,
    ),
)
