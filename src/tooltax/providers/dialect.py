"""What an API has to translate so that the host library can hold a conversation in it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from tooltax._util.text import compact_json
from tooltax.catalog import Json, ToolCall
from tooltax.providers.api import Api
from tooltax.providers.profile import ModelProfile
from tooltax.providers.prompt import FOR_CLIENT, Prompt, as_json, read_prompt
from tooltax.providers.wire import wire_tools

PDF = "application/pdf"
THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


class Media(NamedTuple):
    """An image or a PDF, in base64."""

    mime_type: str
    data: str

    @property
    def url(self) -> str:
        return f"data:{self.mime_type};base64,{self.data}"


Part = str | Media


class ProviderSearch(NamedTuple):
    query: str
    names: list[str]


@dataclass
class ModelReply:
    """One turn of the model."""

    messages: list[Json] = field(default_factory=list)
    """The turn in the form in which it is sent back."""
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    """The calls that the client has to answer."""
    native_searches: Collection[str] = ()
    """The ids of the calls that are the API's own form of a tool search."""
    hosted_searches: Sequence[ProviderSearch] = ()
    cut_off: bool = False
    """Whether the output was stopped short, which may have left the last call unfinished."""
    paused: bool = False
    """Whether the provider wants the conversation sent again, to go on."""
    results_only: bool = False
    """Whether the provider refuses any text beside the results."""


class Answer(NamedTuple):
    """A call's result. Beside `loads`, `parts` holds only remarks, and may be empty."""

    call: ToolCall
    parts: list[Part]
    is_error: bool = False
    loads: Sequence[Json] = ()
    """The definitions that a search brings into the conversation."""

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def remark(self) -> str:
        """The text of a search whose result has no room for text."""
        return f"From the tool search: {self.text}"


@dataclass
class ApiDialect(ABC):
    """Writes and reads one conversation. Definitions come in MCP's form, by shown name."""

    api: ClassVar[Api]
    reply_field: ClassVar[str]
    text_type: ClassVar[str] = "text"
    max_image_pixels: ClassVar[int | None] = None
    """The longest side of an image that no later request of the conversation is refused for."""
    max_deferred: ClassVar[int | None] = None

    profile: ModelProfile
    cache_ttl: str = "5m"
    defers: bool = False
    """Whether a search loads the tools that it finds as deferred tools."""
    adds_tools: bool = False
    """Whether the conversation may hold messages from `tool_addition`."""
    _parsed: tuple[list[Json], Prompt] = field(default_factory=lambda: ([], Prompt()))

    def tools(self, shown: list[Json]) -> list[Json]:
        return wire_tools(shown, self.api)

    def check_model(self) -> list[str]:
        """Return notices about this model on this API, or raise if it takes no tools there."""
        return []

    @abstractmethod
    def finish(self, request: Json) -> Json:
        """Put `system` in its place, and add or leave out what else the API demands."""

    def allowed_tools(self, names: list[str]) -> Json | None:
        """Return the `tool_choice` that allows only these entries of `tools`, if there is one."""
        return None

    def declare(self, request: Json, definition: Json) -> Json:
        """Return the request with a hidden tool declared, so that `tool_choice` may name it."""
        return request | {"tools": [*request.get("tools", ()), *wire_tools([definition], self.api)]}

    def user(self, content: str | list[Json], note: str = "") -> Json:
        if isinstance(content, str):
            content = f"{content}\n\n{note}" if note else content
        elif note:
            content = [*content, {"type": self.text_type, "text": note}]
        return {"role": "user", "content": content}

    def add_turn(self, history: list[Json], messages: list[Json]) -> None:
        """Append the user's turn to the history."""
        history += messages

    @abstractmethod
    def read(self, response: Json) -> ModelReply:
        """Read the JSON of a response."""

    def add_reply(self, history: list[Json], response: Json, reply: ModelReply) -> None:
        """Append the model's turn to the history."""
        history += reply.messages

    def within_limits(self, answers: list[Answer], history: list[Json]) -> list[Answer]:
        """Replace with a note each file for which later requests would have no room."""
        return answers

    @abstractmethod
    def answer(self, answers: list[Answer], reply: ModelReply) -> list[Json]:
        """Write the messages that answer the calls of a reply."""

    def parse(self, history: list[Json]) -> Prompt:
        """Parse the history, or only its new entries if the user has not changed the others."""
        entries, prompt = self._parsed
        if history[: len(entries)] != entries:
            entries, prompt = [], Prompt()
        new = as_json(history[len(entries) :])
        self._parsed = [], Prompt()  # An error would leave `prompt` half extended.
        read_prompt({self.api.spec.history_field: new}, self.api, prompt)
        self._parsed = entries + new, prompt
        return prompt

    def answer_open_calls(self, history: list[Json], error: str) -> None:
        """Give each call that has no result an error result, as the providers demand one."""
        prompt = self.parse(history)
        for message in reversed(prompt.messages) if prompt.unanswered else ():
            if calls := [call for call in message.calls if prompt.unanswered.get(call.id) is call]:
                answers = [Answer(call, [error], is_error=True) for call in calls]
                results = self.answer(answers, _with_calls(prompt, calls))
                self._insert(history, (message.position or 0) + 1, results)

    def _insert(self, history: list[Json], position: int, results: list[Json]) -> None:
        history[position:position] = results

    def _reply(self, messages: list[Json]) -> ModelReply:
        """Read the text, the calls and the hosted searches of the model's messages."""
        prompt = read_prompt({self.api.spec.history_field: messages}, self.api)
        reply = _with_calls(prompt, [call for message in prompt.messages for call in message.calls])
        reply.messages = messages
        reply.text = "".join(text for message in prompt.messages for text in message.texts)
        reply.hosted_searches = list(_hosted_searches(prompt))
        return reply

    # The rest is for APIs that have deferred tools.

    can_defer: ClassVar[bool] = False
    declares_deferred: ClassVar[bool] = False
    """Whether a tool can be loaded only if `tools` declares it."""

    @property
    def can_add_tools(self) -> bool:
        """Whether the model takes `tool_addition`'s message."""
        return False

    def deferred_tools(
        self, search: Json | None, shown: list[Json], hidden: Mapping[str, list[Json]]
    ) -> list[Json]:
        """Write `tools`, with `hidden` (by server) deferred. With no `search`, use the API's."""
        raise NotImplementedError

    def tool_addition(self, definitions: list[Json]) -> Json:
        """Write the message that loads deferred tools with no search."""
        raise NotImplementedError

    def shows_loaded(self, search: ToolCall, reply: ModelReply) -> bool:
        """Tell whether this search's result holds the definitions, and so need not name them."""
        return search.id in reply.native_searches


def text_of(parts: list[Part]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str))


def without_last_thoughts(items: list[Json]) -> list[Json]:
    """Drop thinking that nothing follows, which the providers refuse."""
    while items and items[-1]["type"] in THOUGHTS:
        items = items[:-1]
    return items


def without(item: Json, *fields: str) -> Json:
    """Drop these fields, and the null ones that the SDKs add and some endpoints refuse."""
    return {key: value for key, value in item.items() if value is not None and key not in fields}


def _with_calls(prompt: Prompt, calls: list[ToolCall]) -> ModelReply:
    return ModelReply(
        calls=[call for call in calls if prompt.kind_of(call) in FOR_CLIENT],
        native_searches={call.id for call in calls if prompt.kind_of(call) == "search"},
    )


def _hosted_searches(prompt: Prompt) -> Iterator[ProviderSearch]:
    arguments: Json = {}
    for message in prompt.messages:
        arguments |= {call.id: call.arguments for call in message.calls}
        for result in message.results:
            match arguments.get(result.call_id):
                case {"query": str(query)}:
                    yield ProviderSearch(query, message.loaded_names)
                case asked:
                    yield ProviderSearch(compact_json(asked), message.loaded_names)
