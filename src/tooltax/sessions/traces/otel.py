"""Reads spans that follow OpenTelemetry's conventions for generative AI.

Spans that hold their messages are read like request bodies. Instrumentations leave messages out by
default, and then the spans of tools show what came in between two requests.
"""

from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Tool, definition_error
from tooltax.providers import Prompt, Usage, from_wire
from tooltax.schema import Json, list_at
from tooltax.sessions.definitions import measure
from tooltax.sessions.model import ContextItem, Reading, Request, Session
from tooltax.sessions.traces.conversations import read_sessions
from tooltax.sessions.traces.documents import parse_or_none, read_objects
from tooltax.sessions.traces.exchange import Exchange
from tooltax.sessions.traces.spans import TraceSpan, read_spans, whole_number
from tooltax.sessions.traces.wire import Response, as_text

# An agent's span also has usage, which is the sum of these.
_INFERENCE = ("chat", "generate_content", "text_completion")
# The names under `gen_ai.usage.`, today's first.
_USAGE = {
    "input": ("input_tokens", "prompt_tokens"),
    "output": ("output_tokens", "completion_tokens"),
    "cache_read": ("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
    "cache_write": (
        *("cache_write.input_tokens", "cache_creation.input_tokens"),
        "cache_creation_input_tokens",
    ),
}
_DEEPEST_TRACE = 100


def read(path: Path) -> Reading:
    spans: dict[tuple[str, str], TraceSpan] = {}
    skipped = 0
    for record in read_objects(path):
        found = read_spans(record) if record else None
        skipped += found is None
        for span in found or ():
            spans[span.trace, span.id or str(len(spans))] = span
    # A span is exported when it ends.
    ordered = sorted(spans.values(), key=lambda span: span.time or 0)
    requests = _distinct([span for span in ordered if _is_request(span)], spans)
    bare = {id(span) for span in requests if not _has_messages(span)}
    reading = read_sessions(path, (_exchange(span) for span in requests if id(span) not in bare))
    steps = [span for span in ordered if id(span) in bare or _operation(span) == "execute_tool"]
    reading.sessions += _without_messages(steps, spans)
    reading.skipped += skipped
    return reading


def _operation(span: TraceSpan) -> Any:
    return span.attributes.get("gen_ai.operation.name")


def _is_request(span: TraceSpan) -> bool:
    if operation := _operation(span):
        return operation in _INFERENCE and (not span.has_failed or bool(_usage(span)))
    return bool((usage := _usage(span)) and usage.output and _model(span))


def _has_messages(span: TraceSpan) -> bool:
    """Tell whether a span has the messages' text. Pydantic AI may give just their outline."""
    messages = _entries(span, "gen_ai.input.messages")
    return any(dig(part, ["content"]) for message in messages for part in list_at(message, "parts"))


def _distinct(
    requests: list[TraceSpan], spans: dict[tuple[str, str], TraceSpan]
) -> list[TraceSpan]:
    """Keep one span of a request that both a framework and its SDK have reported."""
    own, copies = set(map(id, requests)), set()
    for span in requests:
        parent = spans.get((span.trace, span.parent))
        if parent and parent is not span and id(parent) in own:
            is_fuller = _has_messages(parent) and _usage(parent) and not _has_messages(span)
            copies.add(id(span if is_fuller else parent))
    return [span for span in requests if id(span) not in copies]


def _model(span: TraceSpan) -> str:
    names = (span.attributes.get(f"gen_ai.{side}.model") for side in ("response", "request"))
    return next((name for name in names if name and isinstance(name, str)), "")


def _usage(span: TraceSpan) -> Usage | None:
    tokens = {}
    for field, names in _USAGE.items():
        counts = (whole_number(span.attributes.get(f"gen_ai.usage.{name}")) for name in names)
        tokens[field] = next(filter(None, counts), 0)
    # The input should include the cache's share, but some pass on Anthropic's figure as it is.
    if (cached := tokens["cache_read"] + tokens["cache_write"]) > tokens["input"]:
        tokens["input"] += cached
    return Usage(**tokens) if tokens["input"] else None


def _request_id(span: TraceSpan) -> str:
    return f"{span.trace}:{span.id}" if span.id else ""


def _entries(span: TraceSpan, name: str) -> list[Json]:
    """Read an attribute that holds a list of objects, as such or as JSON text."""
    value = span.attributes.get(name)
    if isinstance(value, str):
        value = parse_or_none(value)
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _tools(span: TraceSpan) -> list[Json]:
    tools = from_wire(_entries(span, "gen_ai.tool.definitions"))
    return [tool for tool in tools if not definition_error(Tool("", tool))]


def _exchange(span: TraceSpan) -> Exchange:
    prompt = Prompt(tools=_tools(span))
    if instructions := _entries(span, "gen_ai.system_instructions"):
        _add_message({"role": "system", "parts": instructions}, prompt)
    for message in _entries(span, "gen_ai.input.messages"):
        _add_message(message, prompt)
    output = Prompt()
    for message in _entries(span, "gen_ai.output.messages"):
        _add_message(message, output)
    calls = [(call.id, call.name) for message in output.messages for call in message.calls]
    exchange = Exchange(prompt, _model(span), None, _request_id(span), span.time)
    exchange.response, exchange.content = Response(usage=_usage(span), calls=calls), span.attributes
    return exchange


def _add_message(message: Json, prompt: Prompt) -> None:
    texts = prompt.add_message(message.get("role")).texts
    for part in list_at(message, "parts"):
        match dig(part, ["type"]):
            case "text":
                texts.append(as_text(part.get("content", "")))
            case "tool_call":
                prompt.add_call(part.get("id"), str(part.get("name")), part.get("arguments"))
            case "tool_call_response":
                result = prompt.add_result(part.get("id"))
                # Pydantic AI calls it `result`, and names the tool.
                result.name = result.name or str(part.get("name") or "")
                result.texts.append(as_text(part.get("response", part.get("result", ""))))


def _without_messages(
    steps: list[TraceSpan], spans: dict[tuple[str, str], TraceSpan]
) -> list[Session]:
    sessions: dict[str, Session] = {}
    measured: dict[tuple[str, str], int] = {}
    for span in steps:
        name = _conversation(span, spans)
        session = sessions.setdefault(name, Session(name))
        if _operation(span) != "execute_tool":
            request = Request(_request_id(span), span.time, _model(span), _usage(span))
            request.items, session.unsent = session.unsent, []
            if tools := span.attributes.get("gen_ai.tool.definitions"):
                key = name, as_text(tools)
                if key not in measured:
                    measured[key] = len(session.tool_lists)
                    session.tool_lists.append(measure(_tools(span), request.model))
                request.tool_list = measured[key]
            session.requests.append(request)
        elif session.requests:
            tool = str(span.attributes.get("gen_ai.tool.name") or "unknown tool")
            result = span.attributes.get("gen_ai.tool.call.result")
            size = 0 if result is None else len(as_text(result).encode(errors="replace"))
            session.requests[-1].calls.append(tool)
            session.unsent.append(ContextItem(tool, size, opaque=int(result is None)))
    return [session for session in sessions.values() if session.requests]


def _conversation(span: TraceSpan, spans: dict[tuple[str, str], TraceSpan]) -> str:
    """Name a span's context: its conversation or else its trace, and its agent."""
    conversation = agent = None
    holder: TraceSpan | None = span
    for _ in range(_DEEPEST_TRACE):
        if holder is None:
            break
        conversation = conversation or holder.attributes.get("gen_ai.conversation.id")
        agent = agent or holder.attributes.get("gen_ai.agent.name")
        holder = spans.get((holder.trace, holder.parent))
    return " ".join(str(word) for word in (conversation or span.trace or "trace", agent) if word)
