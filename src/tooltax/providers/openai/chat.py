"""A conversation in Chat Completions, as OpenAI and the endpoints compatible with it speak it."""

import json
from typing import Any
from uuid import uuid4

from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.providers.api import Api, Provider
from tooltax.providers.dialect import PDF, Answer, ApiDialect, Media, ModelReply, without
from tooltax.schema import list_at


class ChatDialect(ApiDialect):
    api = Api.OPENAI_CHAT
    reply_field = "choices"

    def check_model(self) -> list[str]:
        if self.profile.chat_tools == "never":
            raise self._needs_responses("and it cannot stop reasoning")
        if self.profile.chat_tools == "without-reasoning":
            return [
                f"On Chat Completions, {self.profile.id} takes tools only with reasoning_effort "
                "'none'. To let it reason, use the API openai-responses."
            ]
        return []

    def finish(self, request: Json) -> Json:
        if self.profile.chat_tools == "without-reasoning" and request.get("tools"):
            effort = request["reasoning_effort"] = request.get("reasoning_effort") or "none"
            if effort != "none":
                raise self._needs_responses(f"and reasoning_effort is {effort!r}")
        if system := request.pop("system", None):
            request["messages"] = [{"role": "system", "content": system}, *request["messages"]]
        return request

    def allowed_tools(self, names: list[str]) -> Json | None:
        if self.profile.provider != Provider.OPENAI:
            return None
        allowed = [{"type": "function", "function": {"name": name}} for name in names]
        return {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": allowed}}

    def read(self, response: Json) -> ModelReply:
        choice: Json = next(iter(response["choices"]), {})
        written = choice.get("message") or {}
        # Fields that are not known here are kept: some endpoints want their reasoning back.
        message = without(written, "parsed", "annotations", "tool_calls") | {"role": "assistant"}
        if calls := list(map(_completed, list_at(written, "tool_calls"))):
            message["tool_calls"] = calls
        else:
            message.setdefault("content", "")
        reply = self._reply([message])
        reply.cut_off = choice.get("finish_reason") in ("length", "content_filter")
        for call in calls:
            call["function"]["arguments"] = _object_text(call["function"]["arguments"])
        return reply

    def answer(self, answers: list[Answer], reply: ModelReply) -> list[Json]:
        messages: list[Json] = []
        files: list[Json] = []
        for answer in answers:
            text = f"Error: {answer.text}" if answer.is_error else answer.text
            # A tool's message holds only text, so files follow in one of the user's.
            if own := [_file(part) for part in answer.parts if isinstance(part, Media)]:
                text = f"{text}\n\n(Its files follow in the next message.)".lstrip()
                files += [{"type": "text", "text": f"From the call {answer.call.id}:"}, *own]
            messages.append({"role": "tool", "tool_call_id": answer.call.id, "content": text})
        return [*messages, self.user(files)] if files else messages

    def _needs_responses(self, why: str) -> TooltaxError:
        return TooltaxError(
            f"On Chat Completions, {self.profile.id} takes no tools while it reasons, {why}. "
            "Use the API openai-responses."
        )


def _completed(call: Json) -> Json:
    """Fill in the id and the name, which local servers leave out at times."""
    function = call.get("function") or {}
    return without(call, "index") | {
        "id": call.get("id") or f"call_{uuid4().hex[:24]}",
        "type": "function",
        "function": {
            "name": function.get("name") or "unnamed",
            "arguments": function.get("arguments"),
        },
    }


def _object_text(arguments: Any) -> str:
    """Write arguments as an object's JSON, as Ollama and others refuse a history with any other."""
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
