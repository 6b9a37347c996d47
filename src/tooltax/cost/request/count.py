"""Counting a request: each API's reader says what is in it, the model's style what that costs."""

from dataclasses import dataclass
from typing import Any

from tooltax._util.text import compact_json
from tooltax.cost.counter import TokenCounter
from tooltax.cost.request import anthropic, gemini, openai
from tooltax.cost.request.prompt import Call, Message, Prompt, bad_body, plain_data, text
from tooltax.providers import DEFAULT_MODEL, Api
from tooltax.schema import Json

_READERS = {
    Api.ANTHROPIC: anthropic.read,
    Api.OPENAI_CHAT: openai.read_chat,
    Api.OPENAI_RESPONSES: openai.read_responses,
    Api.GEMINI: gemini.read,
}
_CONVERSATION_FIELDS = {
    Api.ANTHROPIC: "messages",
    Api.OPENAI_CHAT: "messages",
    Api.OPENAI_RESPONSES: "input",
    Api.GEMINI: "contents",
}
_ASSUMED_MODELS = {
    Api.ANTHROPIC: DEFAULT_MODEL,
    Api.OPENAI_CHAT: "gpt-5.6",
    Api.OPENAI_RESPONSES: "gpt-5.6",
    Api.GEMINI: "gemini-3.8-flash",
}


@dataclass(frozen=True)
class RequestCount:
    tokens: int
    """The input that will be billed, cached or not, apart from what is `uncounted`."""
    method: str
    is_estimate: bool
    uncounted: tuple[str, ...]
    """What the request also holds, and only the provider can count: images, hosted tools..."""


def count_request(body: Any, api: Api | str, model: str | None = None) -> RequestCount:
    """Predict, offline, the input tokens that a request body is billed.

    `api` is `anthropic`, `openai-chat`, `openai-responses` or `gemini`. `model` replaces the
    body's own; Gemini's bodies have none, and a current model is assumed.
    """
    api = Api.named(api)
    data = plain_data(body)
    _check_form(data, api)
    named = text(model or data.get("model") or "", "model")
    counter = TokenCounter(named or _ASSUMED_MODELS[api], api)
    try:
        prompt = _READERS[api](data)
        tokens = _Bill(counter).total(prompt)
    except RecursionError:
        raise bad_body("it is nested too deeply") from None
    method = counter.method if named else f"{counter.method}, assuming {counter.profile.id}"
    if prompt.hosted_search:
        prompt.skip("what a hosted tool search adds within this request")
    uncounted = tuple(dict.fromkeys(prompt.uncounted))
    return RequestCount(tokens, method, counter.is_estimate or not named, uncounted)


def _check_form(body: Json, api: Api) -> None:
    """Another API's body would otherwise count as an empty conversation."""
    own = _CONVERSATION_FIELDS[api]
    if own not in body:
        if other := next((key for key in _CONVERSATION_FIELDS.values() if key in body), None):
            raise bad_body(f"it has {other!r}, where {api.label} takes {own!r}")
        if not body.keys() & {"tools", "system", "instructions", "prompt", "previous_response_id"}:
            raise bad_body(f"it has no {own!r}")
    elif api == Api.OPENAI_CHAT and body.get("system"):
        raise bad_body(f"it has 'system', which {api.label} does not take")


class _Bill:
    """Only the definitions' counts are cached: a conversation has no place on disk."""

    def __init__(self, counter: TokenCounter) -> None:
        self._profile = counter.profile
        self._style = counter.style
        self._counter = counter

    def _count(self, text: str) -> int:
        return self._counter.tokenizer.count(text)

    def total(self, prompt: Prompt) -> int:
        style = self._style
        tokens = style.request + sum(map(self._message, prompt.messages))
        tokens += style.thinking * prompt.thinking
        if prompt.formats:
            tokens += style.response_format + sum(map(self._count, prompt.formats))
        if prompt.tools or prompt.deferred or prompt.hosted_search:
            tokens += self._around_tools(prompt)
        shown = [*prompt.tools, *(tool for message in prompt.messages for tool in message.loads)]
        return tokens + sum(count.total for count in self._counter.tools(shown))

    def _around_tools(self, prompt: Prompt) -> int:
        style, profile = self._style, self._profile
        tokens = style.tools + self._hidden_prompt(prompt) + style.single_call * prompt.single_call
        if not any(message.role == "system" for message in prompt.messages):
            tokens += style.tools_without_system
        if prompt.chosen_tool and style.named_choice is not None:
            tokens += style.named_choice + self._count(prompt.chosen_tool)
        if prompt.client_search and len(prompt.tools) > 1:
            tokens += style.tools
        if prompt.hosted_search:
            return tokens + profile.search_tool
        return tokens + (style.deferring if prompt.deferred else 0)

    def _hidden_prompt(self, prompt: Prompt) -> int:
        if not prompt.forced:
            return self._profile.hidden_prompt
        single = self._profile.hidden_prompt_single if prompt.single_call else 0
        return single or self._profile.hidden_prompt_forced

    def _message(self, message: Message) -> int:
        style = self._style
        tokens = style.system if message.role == "system" else style.message
        tokens += sum(map(self._count, message.texts)) + sum(map(self._call, message.calls))
        tokens += sum(style.result + self._count(name) for name in message.answers)
        if message.role == "assistant" and any(message.texts):
            tokens += style.reply
        if message.loads:
            tokens += style.found if message.answers else style.added
        if len(message.calls) > 1:
            tokens += style.parallel + style.parallel_each * len(message.calls)
        return tokens

    def _call(self, call: Call) -> int:
        tokens = self._style.call + self._count(call.name)
        if self._style.argument is None or not isinstance(call.arguments, dict):
            return tokens + self._value(call.arguments)
        return tokens + sum(
            self._style.argument + self._count(key) + self._value(value)
            for key, value in call.arguments.items()
        )

    def _value(self, value: Any) -> int:
        return (
            0
            if value is None
            else self._count(value if isinstance(value, str) else compact_json(value))
        )
