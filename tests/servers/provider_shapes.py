"""A model's turn in each API's own form, whole or as a stream of events."""

import json
from dataclasses import dataclass

from tests.servers.provider_rules import thinks

OUTPUT_TOKENS = 10
_ANTHROPIC_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Move:
    kind: str
    """text, call, search (the client's to answer) or hosted."""
    number: int
    name: str = ""
    arguments: object = None
    text: str = ""
    found: tuple = ()

    @property
    def written(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


def error(api, status, message, code):
    if api == "anthropic":
        kind = _ANTHROPIC_ERRORS.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def _message(request, moves, cut_off):
    content = [block for move in moves for block in _blocks(move)]
    if thinks(request):
        signature = request.binding(len(request.history))
        content.insert(0, {"type": "thinking", "thinking": "Hm.", "signature": signature})
    calls = any(move.kind == "call" for move in moves)
    fresh = request.billed - request.cached
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "max_tokens" if cut_off else "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": 0 if request.caches else fresh,
            "cache_creation_input_tokens": fresh if request.caches else 0,
            "cache_read_input_tokens": request.cached,
            "output_tokens": OUTPUT_TOKENS,
        },
    }


def _blocks(move):
    if move.kind == "text":
        yield {"type": "text", "text": move.text}
    elif move.kind == "call":
        use = {"id": f"toolu_{move.number}", "name": move.name, "input": move.arguments}
        yield {"type": "tool_use", **use}
    else:
        use_id, name = f"srvtoolu_{move.number}", "tool_search_tool_bm25"
        yield {"type": "server_tool_use", "id": use_id, "name": name, "input": {"query": move.text}}
        found = [{"type": "tool_reference", "tool_name": hit} for hit in move.found]
        content = {"type": "tool_search_tool_search_result", "tool_references": found}
        yield {"type": "tool_search_tool_result", "tool_use_id": use_id, "content": content}


def _response(request, moves, cut_off):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": request.model,
        "status": "incomplete" if cut_off else "completed",
        "output": [item for move in moves for item in _items(move, request)],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": request.billed,
            "input_tokens_details": {"cached_tokens": request.cached, "cache_write_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": request.billed + OUTPUT_TOKENS,
        },
    }


def _items(move, request):
    base, call_id = {"id": f"item_{move.number}", "status": "completed"}, f"call_{move.number}"
    if move.kind == "text":
        part = {"type": "output_text", "text": move.text, "annotations": []}
        yield base | {"type": "message", "role": "assistant", "content": [part]}
    elif move.kind == "call":
        call = {"call_id": call_id, "name": move.name, "arguments": move.written}
        space = request.callable.get(move.name, {}).get("namespace")
        yield base | {"type": "function_call", **call} | ({"namespace": space} if space else {})
    elif move.kind == "search":
        call = {"execution": "client", "call_id": call_id, "arguments": move.arguments}
        yield base | {"type": "tool_search_call", **call}
    else:
        base |= {"execution": "server", "call_id": None}
        asked = {"query": move.text, "paths": move.found}
        yield base | {"type": "tool_search_call", "arguments": asked}
        spaces = {request.hidden[name].get("namespace") for name in move.found}
        tools = [tool for tool in request.tools if tool.get("name", "") in {*spaces, *move.found}]
        yield base | {"id": f"found_{move.number}", "type": "tool_search_output", "tools": tools}


def _completion(request, moves, cut_off):
    message = {"role": "assistant", "content": "".join(move.text for move in moves) or None}
    calls = [
        {
            "id": f"call_{move.number}",
            "type": "function",
            "function": {"name": move.name, "arguments": move.written},
        }
        for move in moves
        if move.kind == "call"
    ]
    message |= {"tool_calls": calls} if calls else {}
    reason = "length" if cut_off else "tool_calls" if calls else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": request.billed,
            "prompt_tokens_details": {"cached_tokens": request.cached},
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": request.billed + OUTPUT_TOKENS,
        },
    }


BODIES = {"anthropic": _message, "openai-responses": _response, "openai-chat": _completion}


def stream(api, answer, body):
    if api == "openai-chat":
        chunks = [*map(json.dumps, _chunks(answer, body)), "[DONE]"]
        return "".join(f"data: {chunk}\n\n" for chunk in chunks)
    events = _message_events(answer) if api == "anthropic" else _response_events(answer)
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _message_events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        deltas = []
        if "input" in block:
            parts = _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
            block = block | {"input": {}}
        elif "text" in block:
            deltas = [{"type": "text_delta", "text": part} for part in _halves(block["text"])]
            block = block | {"text": ""}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _response_events(response):
    events = [{"type": "response.created", "response": response | {"output": [], "usage": None}}]
    for index, item in enumerate(response["output"]):
        for stage in ("added", "done"):
            kind = f"response.output_item.{stage}"
            events.append({"type": kind, "output_index": index, "item": item})
    events.append({"type": f"response.{response['status']}", "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _chunks(completion, body):
    (choice,) = completion["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}]
    deltas += [{"content": part} for part in _halves(message["content"] or "") if part]
    for index, call in enumerate(message.get("tool_calls", [])):
        first, rest = _halves(call["function"]["arguments"])
        start = call | {"index": index, "function": call["function"] | {"arguments": first}}
        more = {"index": index, "function": {"arguments": rest}}
        deltas += [{"tool_calls": [start]}, {"tool_calls": [more]}]
    frame = completion | {"object": "chat.completion.chunk", "usage": None}
    for delta in (*deltas, {}):
        reason = None if delta else choice["finish_reason"]
        yield frame | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    if body.get("stream_options", {}).get("include_usage"):
        yield frame | {"choices": [], "usage": completion["usage"]}
