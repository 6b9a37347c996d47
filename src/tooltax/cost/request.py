"""Predicting the billed input of a whole request, from its parts and the model's layout."""

import json
from dataclasses import dataclass
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Json, ToolCall
from tooltax.cost.counter import TokenCounter
from tooltax.errors import TooltaxError
from tooltax.providers import Api, Message, Prompt, UnreadableRequest, as_json, read_prompt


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
    try:
        data = _as_sent(body)
        prompt = read_prompt(data, api)
        named = model or data.get("model") or ""
        if not isinstance(named, str):
            raise UnreadableRequest("model must be a string")
        counter = TokenCounter(named or api.spec.default_model, api)
        tokens = PromptCounter(counter).total(prompt)
    except (UnreadableRequest, RecursionError) as error:
        cause = error.cause if isinstance(error, UnreadableRequest) else "it is nested too deeply"
        raise TooltaxError(
            f"Cannot count this request: {cause}. Pass the body as it is sent, with its API's name."
        ) from None
    method = counter.method if named else f"{counter.method}, assuming {counter.profile.id}"
    if prompt.hosted_search:
        prompt.add_opaque("what a hosted tool search adds within this request")
    uncounted = tuple(dict.fromkeys(prompt.opaque))
    return RequestCount(tokens, method, counter.is_estimate or not named, uncounted)


def _as_sent(body: Any) -> Json:
    try:
        data = json.loads(body if isinstance(body, str | bytes) else json.dumps(as_json(body)))
    except (TypeError, ValueError) as error:
        raise UnreadableRequest(str(error)) from None
    if not isinstance(data, dict):
        raise UnreadableRequest("it is not an object")
    return data


class PromptCounter:
    """Counts a parsed request. Only the definitions' counts are cached on disk."""

    def __init__(self, counter: TokenCounter) -> None:
        self._profile = counter.profile
        self._style = counter.style
        self._counter = counter

    def total(self, prompt: Prompt) -> int:
        style = self._style
        tokens = style.request + sum(map(self.message, prompt.messages))
        if prompt.thinking:
            tokens += style.thinking
        if prompt.formats:
            tokens += style.response_format + sum(map(self._text, prompt.formats))
        if prompt.tools or prompt.deferred or prompt.hosted_search:
            tokens += self._around_tools(prompt)
        loaded = (tool for message in prompt.messages for tool in message.definitions)
        return tokens + sum(count.total for count in self._counter.tools([*prompt.tools, *loaded]))

    def message(self, message: Message) -> int:
        """Count one message, without the definitions that it loads."""
        style = self._style
        tokens = style.system if message.role == "system" else style.message
        tokens += sum(map(self._text, [message.author, *message.texts]))
        tokens += sum(map(self._call, message.calls))
        for result in message.results:
            tokens += style.result + sum(map(self._text, [result.name, *result.texts]))
        if message.role == "assistant" and any(message.texts):
            tokens += style.reply
        if message.definitions:
            tokens += self.frame(message)
        if len(message.calls) > 1:
            tokens += style.parallel + style.parallel_each * len(message.calls)
        return tokens

    def frame(self, message: Message) -> int:
        """Count the text that the provider puts around the definitions that a message loads."""
        return self._style.found if message.results else self._style.added

    def _around_tools(self, prompt: Prompt) -> int:
        style = self._style
        tokens = style.tools + self._hidden_prompt(prompt)
        if prompt.single_call:
            tokens += style.single_call
        if not any(message.role == "system" for message in prompt.messages):
            tokens += style.tools_without_system
        if prompt.chosen_tool and style.named_choice is not None:
            tokens += style.named_choice + self._text(prompt.chosen_tool)
        if prompt.client_search and len(prompt.tools) > 1:
            tokens += style.tools
        if prompt.hosted_search:
            return tokens + self._profile.search_tool
        return tokens + (style.deferring if prompt.deferred else 0)

    def _hidden_prompt(self, prompt: Prompt) -> int:
        if not prompt.forced:
            return self._profile.hidden_prompt
        single = self._profile.hidden_prompt_single if prompt.single_call else 0
        return single or self._profile.hidden_prompt_forced

    def _call(self, call: ToolCall) -> int:
        tokens = self._style.call + self._text(call.name)
        if self._style.argument is None or not isinstance(call.arguments, dict):
            return tokens + self._value(call.arguments)
        return tokens + sum(
            self._style.argument + self._text(key) + self._value(value)
            for key, value in call.arguments.items()
        )

    def _value(self, value: Any) -> int:
        if value is None:
            return 0
        return self._text(value if isinstance(value, str) else compact_json(value))

    def _text(self, text: str) -> int:
        return self._counter.tokenizer.count(text) if text else 0
