"""The recorder's own answers, in the form of each API. They call no tool and bill nothing."""

import time
import uuid
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from tooltax._util.reading import dig
from tooltax._util.text import compact_json
from tooltax.providers import Api
from tooltax.record.connection import HttpRequest
from tooltax.record.recording import request_body
from tooltax.schema import Json
from tooltax.sessions import route_of

TEXT = "tooltax recorded this request, and sent it to no model."

# Clients ask these on the side. Each is the end of a path.
_SIDE_ANSWERS: dict[str, Json] = {
    "/count_tokens": {"input_tokens": 0},
    "/input_tokens": {"object": "response.input_tokens", "input_tokens": 0},
    ":countTokens": {"totalTokens": 0},
    "/models": {"object": "list", "data": [], "models": [], "has_more": False},
}


class OfflineResponse(NamedTuple):
    status: int
    content_type: str
    body: bytes


def answer(request: HttpRequest) -> OfflineResponse:
    if request.header(b"upgrade").lower() == "websocket":
        return NO_WEBSOCKET
    url = urlsplit(request.url)
    if request.method != "POST" or not (route := route_of(request.url)):
        found = next((body for end, body in _SIDE_ANSWERS.items() if url.path.endswith(end)), None)
        return _json(found) if found else failure(404, "tooltax record --offline forwards nothing.")
    if (body := request_body(request)) is None:
        return failure(400, "The request's body is not a JSON object.")
    api, model = route
    if api is Api.GEMINI:
        content = _gemini(model)
        if ":stream" not in url.path:
            return _json(content)
        return _events([content]) if "alt=sse" in url.query else _json([content])
    write = {Api.ANTHROPIC: _messages, Api.OPENAI_CHAT: _chat, Api.OPENAI_RESPONSES: _responses}
    return write[api](body)


def failure(status: int, message: str) -> OfflineResponse:
    """Return an error in a form that every provider's SDK shows."""
    error = {"type": "api_error", "code": status, "message": message}
    return _json({"type": "error", "error": error}, status)


def _messages(body: Json) -> OfflineResponse:
    usage = {"input_tokens": 0, "output_tokens": 0}
    stop = {"stop_reason": "end_turn", "stop_sequence": None}
    head = {"id": _new_id("msg_"), "type": "message", "role": "assistant", "usage": usage}
    head["model"] = body.get("model", "")
    if not body.get("stream"):
        return _json({**head, **stop, "content": [{"type": "text", "text": TEXT}]})
    events: list[Json] = [
        {"type": "message_start", "message": {**head, **dict.fromkeys(stop), "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": TEXT}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return _events(events)


def _chat(body: Json) -> OfflineResponse:
    head = {"id": _new_id("chatcmpl-"), "created": int(time.time()), "model": body.get("model")}
    message = {"role": "assistant", "content": TEXT}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return _json({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    ]
    if dig(body, ["stream_options", "include_usage"]):
        chunks.append({"choices": [], "usage": usage})
    stream = _events({**head, "object": "chat.completion.chunk", **chunk} for chunk in chunks)
    return stream._replace(body=stream.body + b"data: [DONE]\n\n")


def _responses(body: Json) -> OfflineResponse:
    part: Json = {"type": "output_text", "text": TEXT, "annotations": []}
    item: Json = {"id": _new_id("msg_"), "type": "message", "role": "assistant"}
    item |= {"status": "completed", "content": [part]}
    usage: Json = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    response: Json = {"id": _new_id("resp_"), "object": "response", "created_at": int(time.time())}
    response |= {"model": body.get("model"), "status": "completed", "output": [item]}
    response |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "usage": usage}
    if not body.get("stream"):
        return _json(response)
    begun = {"status": "in_progress"}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    events: dict[str, Json] = {
        "created": {"response": response | begun | {"output": [], "usage": None}},
        "output_item.added": {"output_index": 0, "item": item | begun | {"content": []}},
        "content_part.added": place | {"part": part | {"text": ""}},
        "output_text.delta": place | {"delta": TEXT, "logprobs": []},
        "output_text.done": place | {"text": TEXT, "logprobs": []},
        "content_part.done": place | {"part": part},
        "output_item.done": {"output_index": 0, "item": item},
        "completed": {"response": response},
    }
    return _events(
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(events.items())
    )


def _gemini(model: str) -> Json:
    content = {"role": "model", "parts": [{"text": TEXT}]}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
        "modelVersion": model,
    }


def _new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex


def _json(value: object, status: int = 200) -> OfflineResponse:
    return OfflineResponse(status, "application/json", compact_json(value).encode(errors="replace"))


def _events(events: Iterable[Json]) -> OfflineResponse:
    lines = []
    for event in events:
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {compact_json(event)}\n\n")
    return OfflineResponse(200, "text/event-stream", "".join(lines).encode(errors="replace"))


NO_WEBSOCKET = failure(426, "tooltax record takes requests over HTTP, not over a WebSocket.")
