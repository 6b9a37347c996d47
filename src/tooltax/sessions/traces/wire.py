"""What an HTTP exchange with a model shows: its API, its client, and what the response billed."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from tooltax._util.reading import dig
from tooltax._util.text import compact_json, unix_newlines
from tooltax.providers import Api, Usage, read_usage
from tooltax.schema import Json, list_at
from tooltax.sessions.model import FAST, FAST_TIERS
from tooltax.sessions.traces.documents import parse_or_none

_PATHS = {
    Api.OPENAI_CHAT: re.compile(r"/chat/completions/?$"),
    Api.OPENAI_RESPONSES: re.compile(r"/responses/?$"),
    # OpenAI's threads have messages too.
    Api.ANTHROPIC: re.compile(r"^(?!.*/threads/).*/messages/?$"),
    Api.GEMINI: re.compile(r"(?:/(?P<model>[^/:]+)|v1internal):(?:streamG|g)enerateContent$"),
}
_USER_AGENTS = {
    "claude-cli": "claude-code",
    "codex": "codex",
    "geminicli": "gemini",
    "opencode": "opencode",
}
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call", "tool_search_call")


class Response(Struct, omit_defaults=True):
    """What a response says of itself. It holds none of the response's text."""

    id: str = ""
    model: str = ""
    usage: Usage | None = None
    calls: list[tuple[str, str]] = []
    """The id and the tool's name of each call."""


def route_of(url: str) -> tuple[Api, str] | None:
    """Return the API at a URL and the model that the URL names, or None if it asks no model."""
    path = unquote(urlsplit(url).path)
    for api, pattern in _PATHS.items():
        if match := pattern.search(path):
            return api, match.groupdict().get("model") or ""
    return None


def client_of(user_agent: str) -> str:
    """Return the id of the known client that sends this User-Agent, or an empty string."""
    name = user_agent.lower()
    return next((client for start, client in _USER_AGENTS.items() if name.startswith(start)), "")


def read_response(body: str, api: Api) -> Response:
    """Read a response's body, which is JSON or a stream of events, and may be cut off."""
    response = Response()
    reported: Json = {}
    tier = ""
    calls: dict[tuple[str, str], None] = {}
    for event in _events(body):
        # A stream of the Messages or the Responses API wraps the response in an event.
        whole = next(_objects([event.get("message"), event.get("response"), event]))
        response.id = response.id or _text(whole, "id") or _text(whole, "responseId")
        response.model = response.model or _text(whole, "model") or _text(whole, "modelVersion")
        tier = _text(whole, "service_tier") or tier
        # Figures in a stream are running totals, and a later event may leave some out.
        for usage in _objects([whole.get(api.spec.usage_field)]):
            reported |= {key: value for key, value in usage.items() if value is not None}
        for call in _calls(event, whole):
            name = _text(call, "name") or _text(call.get("function") or call.get("custom"), "name")
            if name:
                call_id = _text(call, "call_id") or _text(call, "id") or str(len(calls))
                calls[call_id, name] = None
    response.usage = read_usage({api.spec.usage_field: reported}, api)
    if reported.get("speed") == "fast" or tier in FAST_TIERS:
        response.model += FAST
    response.calls = list(calls)
    return response


def as_text(body: Any) -> str:
    """Return a body that a log holds as text or as JSON, as text."""
    return body if isinstance(body, str) else compact_json(body)


def _events(body: str) -> Iterator[Json]:
    if body.lstrip().startswith(("{", "[")):
        # Without `alt=sse`, Gemini streams one array.
        events = parse_or_none(body)
        return _objects(events if isinstance(events, list) else [events])
    lines = unix_newlines(body).split("\n")
    return _objects([parse_or_none(line[5:]) for line in lines if line.startswith("data:")])


def _calls(event: Json, whole: Json) -> Iterator[Json]:
    streamed = [event.get("content_block"), event.get("item")]
    for block in _objects([*streamed, *list_at(whole, "content"), *list_at(whole, "output")]):
        if block.get("type") in _CALL_TYPES:
            yield block
    for choice in _objects(list_at(whole, "choices")):
        for message in _objects([choice.get("message"), choice.get("delta")]):
            yield from _objects(list_at(message, "tool_calls"))
    for candidate in _objects(list_at(whole, "candidates")):
        for content in _objects([candidate.get("content")]):
            yield from _objects([dig(part, ["functionCall"]) for part in list_at(content, "parts")])


def _objects(values: list[Any]) -> Iterator[Json]:
    return (value for value in values if isinstance(value, dict))


def _text(holder: Any, key: str) -> str:
    return value if isinstance(value := dig(holder, [key]), str) else ""
