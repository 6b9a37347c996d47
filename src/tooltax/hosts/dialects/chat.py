"""Chat Completions, as OpenAI and the endpoints compatible with it speak it."""

import json
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from tooltax.catalog import Json
from tooltax.hosts.content import PDF, Media, text_of
from tooltax.hosts.dialects.base import Answer, Call, Dialect, Reply, without
from tooltax.providers import Provider
from tooltax.schema import listed


class Chat(Dialect):
    reply_field = "choices"

    def finish(self, request: Json) -> Json:
        system = request.pop("system", None)
        lead = [{"role": "system", "content": system}] if system else []
        return request | {"messages": [*lead, *request["messages"]]}

    def narrowing(self, names: list[str]) -> Json | None:
        if self.settings.profile.provider != Provider.OPENAI:
            return None
        allowed = [{"type": "function", "function": {"name": name}} for name in names]
        return {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": allowed}}

    def read(self, response: Json) -> Reply:
        choice: Json = next(iter(response["choices"]), {})
        # Fields that are not known here are kept: some endpoints want their reasoning back.
        message = without(choice.get("message") or {}, "parsed", "annotations", "tool_calls")
        written = listed(choice.get("message") or {}, "tool_calls")
        calls = list(map(_call, written))
        if calls:
            message["tool_calls"] = list(map(_replayed, written, calls))
        else:
            message.setdefault("content", "")
        text = message.get("content") or message.get("refusal", "")
        return Reply(
            [message | {"role": "assistant"}],
            text if isinstance(text, str) else "".join(part.get("text", "") for part in text),
            calls,
            cut_off=choice.get("finish_reason") in ("length", "content_filter"),
        )

    def answer(self, answers: list[Answer]) -> list[Json]:
        messages: list[Json] = []
        files: list[Json] = []
        for answer in answers:
            parts = self.parts(answer.result)
            text = ("Error: " if answer.result.get("isError") else "") + text_of(parts)
            # A tool's message holds only text, so files follow in one of the user's.
            if own := [_file(part) for part in parts if isinstance(part, Media)]:
                text = f"{text}\n\n(Its files follow in the next message.)".lstrip()
                files += [{"type": "text", "text": f"From the call {answer.call.id}:"}, *own]
            messages.append({"role": "tool", "tool_call_id": answer.call.id, "content": text})
        return [*messages, self.user(files)] if files else messages

    def loaded(self, history: list[Json]) -> Iterator[str]:
        if self.settings.way == "growing":
            calls = (call for message in history for call in listed(message, "tool_calls"))
            yield from (_call(call).name for call in calls)


def _call(written: Json) -> Call:
    """Local servers leave out the id at times."""
    function = written.get("function") or {}
    call_id = written.get("id") or f"call_{uuid4().hex[:24]}"
    return Call(call_id, function.get("name") or "unnamed", function.get("arguments"))


def _replayed(written: Json, call: Call) -> Json:
    function = {"name": call.name, "arguments": _object_text(call.arguments)}
    return without(written, "index") | {"id": call.id, "type": "function", "function": function}


def _object_text(arguments: Any) -> str:
    """Ollama and others parse the history's arguments, and refuse what is not an object."""
    if isinstance(arguments, dict):
        return json.dumps(arguments)
    try:
        return str(arguments) if isinstance(json.loads(arguments), dict) else "{}"
    except (TypeError, ValueError, RecursionError):
        return "{}"


def _file(media: Media) -> Json:
    if media.mime_type == PDF:
        return {"type": "file", "file": {"filename": "result.pdf", "file_data": media.url}}
    return {"type": "image_url", "image_url": {"url": media.url}}
