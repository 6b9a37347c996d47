"""One logged request, whatever the log's format."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import msgspec

from tooltax._util.reading import dig
from tooltax.providers import Api, Prompt, UnreadableRequest, read_prompt
from tooltax.schema import Json, list_at
from tooltax.sessions.traces.wire import Response

# Logs, proxies and batch files keep a body under one of these keys.
_ENVELOPES = ("request", "body", "params", "kwargs")
_HISTORY_FIELDS = ("messages", "contents", "input")
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "image")


@dataclass
class Exchange:
    prompt: Prompt
    model: str
    api: Api | None = None
    """None if the log has the request in a form of its own."""
    id: str = ""
    time: float | None = None
    client: str = ""
    response: Response = field(default_factory=Response)
    thread: str = ""
    """Set if the provider keeps the history, so that `prompt` has only what is new. It is the id
    of the previous response, or of a conversation."""
    content: Any = None
    """What the log holds of it."""

    def digest(self) -> str:
        """Identify a request that has no id, the same in every copy of its log."""
        return hashlib.sha256(msgspec.json.encode([self.time, self.content])).hexdigest()[:24]


def find_body(record: Any) -> Json | None:
    """Return the request body that a record is or wraps."""
    if not isinstance(record, dict):
        return None
    if any(isinstance(record.get(key), list | str) for key in _HISTORY_FIELDS):
        return record
    for key in _ENVELOPES:
        if body := find_body(record.get(key)):
            return body | {"model": body.get("model") or record.get("model")}
    return None


def read_exchange(record: Any, api: Api | None = None, model: str = "") -> Exchange | None:
    """Read a request body, or return None. `model` stands in if the body names none."""
    try:
        if (body := find_body(record)) is None:
            return None
        api = api or api_of(body)
        prompt = read_prompt(body, api)
    except (UnreadableRequest, RecursionError):
        return None
    named = body.get("model")
    conversation = dig(body, ["conversation", "id"]) or body.get("conversation")
    thread = body.get("previous_response_id") or conversation
    return Exchange(
        prompt,
        (named if isinstance(named, str) and named else model).removeprefix("models/"),
        api,
        thread=thread if isinstance(thread, str) and api is Api.OPENAI_RESPONSES else "",
        content=record,
    )


def api_of(body: Json) -> Api:
    """Tell a body's API from its form."""
    if "contents" in body:
        return Api.GEMINI
    if "messages" not in body:
        return Api.OPENAI_RESPONSES
    tools, messages = list_at(body, "tools"), list_at(body, "messages")
    if "system" in body or any(dig(tool, ["input_schema"]) for tool in tools):
        return Api.ANTHROPIC
    if "functions" in body or any(dig(tool, ["function"]) for tool in tools):
        return Api.OPENAI_CHAT
    for message in messages:
        if dig(message, ["tool_calls"]) or dig(message, ["role"]) in ("tool", "function"):
            return Api.OPENAI_CHAT
        blocks = list_at(message, "content") if isinstance(message, dict) else []
        if any(dig(block, ["type"]) in _ANTHROPIC_BLOCKS for block in blocks):
            return Api.ANTHROPIC
    return Api.ANTHROPIC if str(body.get("model")).startswith("claude") else Api.OPENAI_CHAT
