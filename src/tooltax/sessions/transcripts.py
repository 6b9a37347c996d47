"""Where each client keeps its history, and which of its records are calls of MCP tools."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tooltax.catalog import Json

_PREFIX = "mcp__"


class Call(NamedTuple):
    id: str
    """The same in each record of one call: resumed and forked sessions repeat records."""
    name: str
    """As the client names the tool: `mcp__SERVER__TOOL`."""
    arguments: Any
    """An object, or its JSON text. Only the tool named to a gateway is ever taken from it."""


@dataclass(frozen=True)
class Transcript:
    """One client's files of JSON lines."""

    client: str
    source: str
    folders: tuple[str, ...]
    """Templates for `Machine.locate`."""
    recognises: Callable[[Json], bool]
    marks: tuple[bytes, ...]
    """A line without any of these holds no call, and is never parsed."""
    calls: Callable[[Json], Iterator[Call]]
    """Raises `LookupError`, `TypeError` or `AttributeError` on a record of an unknown shape."""


def _is_claude_code(record: Json) -> bool:
    return "type" in record and ("sessionId" in record or isinstance(record.get("message"), dict))


def _claude_code_calls(record: Json) -> Iterator[Call]:
    if record["type"] == "assistant":
        for block in record["message"]["content"]:
            if block["type"] == "tool_use" and block["name"].startswith(_PREFIX):
                yield Call(block.get("id"), block["name"], block.get("input"))


def _is_codex(record: Json) -> bool:
    return "type" in record and isinstance(record.get("payload"), dict)


def _codex_calls(record: Json) -> Iterator[Call]:
    """Which of the three records a call leaves depends on the version, and on code mode."""
    payload = record["payload"]
    match payload:
        case {"type": "function_call", "name": name}:
            if namespace := payload.get("namespace"):
                name = f"{namespace.removesuffix('__')}__{name}"
            elif "__" in name:  # Early versions had no prefix.
                name = _PREFIX + name.removeprefix(_PREFIX)
            if name.startswith(_PREFIX):
                yield Call(payload.get("call_id"), name, payload.get("arguments"))
        case {"type": "mcp_tool_call_end", "invocation": invocation}:
            yield _invoked(payload.get("call_id"), invocation)
        case {"type": "item_completed", "item": {"type": "McpToolCall"} as item}:
            yield _invoked(item.get("id"), item)


def _invoked(call_id: str, call: Json) -> Call:
    return Call(call_id, f"{_PREFIX}{call['server']}__{call['tool']}", call.get("arguments"))


TRANSCRIPTS = (
    Transcript(
        "claude-code",
        "https://code.claude.com/docs/en/claude-directory",
        ("{CLAUDE_CONFIG_DIR|~/.claude}/projects",),
        _is_claude_code,
        (b'"mcp__',),
        _claude_code_calls,
    ),
    Transcript(
        "codex",
        "https://github.com/openai/codex/tree/main/codex-rs/rollout",
        ("{CODEX_HOME|~/.codex}/sessions", "{CODEX_HOME|~/.codex}/archived_sessions"),
        _is_codex,
        (b'"function_call"', b'"mcp_tool_call_end"', b'"McpToolCall"'),
        _codex_calls,
    ),
)
