"""What a request puts before the model, in the same terms for every API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool, ToolCall, definition_error
from tooltax.errors import TooltaxError
from tooltax.providers.api import Api
from tooltax.providers.wire import from_wire

CallKind = Literal[
    "function",
    "search",  # The API's own form of a tool search, which the client answers.
    "hosted",  # The provider runs it.
    "custom",  # Its input is free text.
]
FOR_CLIENT = ("function", "search")


class UnreadableRequest(TooltaxError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Cannot read this request: {cause}.")
        self.cause = cause


@dataclass(slots=True)
class ToolResult:
    call_id: str
    name: str
    """The name in the call that it answers; empty if the request does not hold that call."""
    texts: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Message:
    role: str
    position: int | None
    """The index in the request's history of its last entry; None for a top-level system prompt."""
    author: str = ""
    texts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    loaded_names: list[str] = field(default_factory=list)
    """The tools that it makes callable."""
    definitions: list[Json] = field(default_factory=list)
    """The definitions that the provider shows in it, in MCP's form."""


@dataclass
class Prompt:
    """Holds a parsed request. Each API's reader fills it through the `add_` methods."""

    messages: list[Message] = field(default_factory=list)
    length: int = 0
    """The number of entries in the request's history."""
    calls: dict[str, tuple[ToolCall, CallKind]] = field(default_factory=dict)
    """The latest call with each id."""
    unanswered: dict[str, ToolCall] = field(default_factory=dict)
    """The calls that the client has yet to answer, by id."""
    loading: list[Message] = field(default_factory=list)
    """The messages that make tools callable."""
    tools: list[Json] = field(default_factory=list)
    """The definitions that the model sees from the start, in MCP's form."""
    deferred: dict[str, Json] = field(default_factory=dict)
    hosted_search: bool = False
    client_search: bool = False
    """Whether `tools` has OpenAI's `tool_search`, which stands apart from the functions."""
    forced: bool = False
    chosen_tool: str = ""
    single_call: bool = False
    thinking: bool = False
    formats: list[str] = field(default_factory=list)
    """The texts of a response format."""
    opaque: list[str] = field(default_factory=list)
    """The names of the parts whose size only the provider knows, such as images."""

    def add_message(self, role: Any, position: int | None = None) -> Message:
        self.messages.append(Message("system" if role == "developer" else str(role), position))
        return self.messages[-1]

    def add_call(
        self, call_id: Any, name: Any, arguments: Any, kind: CallKind = "function"
    ) -> None:
        """Add a call to the latest message."""
        call = ToolCall(text(name, "a tool call's name"), arguments, str(call_id or ""))
        self.messages[-1].calls.append(call)
        self.calls[call.id] = call, kind
        if kind in FOR_CLIENT:
            self.unanswered[call.id] = call

    def add_result(self, call_id: Any) -> ToolResult:
        """Add an empty result to the latest message."""
        call_id = str(call_id or "")
        result = ToolResult(call_id, self.calls[call_id][0].name if call_id in self.calls else "")
        self.messages[-1].results.append(result)
        self.unanswered.pop(call_id, None)
        return result

    def add_opaque(self, what: str) -> None:
        self.opaque.append(one_line(what, 80))

    def kind_of(self, call: ToolCall) -> CallKind:
        return self.calls[call.id][1]

    def add_loaded(self, name: str) -> None:
        """Note that the latest message makes a tool callable."""
        if not self.messages[-1].loaded_names:
            self.loading.append(self.messages[-1])
        self.messages[-1].loaded_names.append(name)

    @property
    def loaded_names(self) -> list[str]:
        return [name for message in self.loading for name in message.loaded_names]


def read_prompt(body: Json, api: Api, earlier: Prompt | None = None) -> Prompt:
    """Parse the JSON of a request body, or raise `UnreadableRequest`.

    With `earlier`, the body holds only later entries of that history, which are added to it.
    """
    own = api.spec.history_field
    if own not in body:
        # Another API's body would otherwise pass for an empty conversation.
        for other in (other_api.spec.history_field for other_api in Api):
            if other in body:
                raise UnreadableRequest(f"it has {other!r}, where {api.label} takes {own!r}")
        if not body.keys() & {"tools", "system", "instructions", "prompt", "previous_response_id"}:
            raise UnreadableRequest(f"it has no {own!r}")
    prompt = earlier or Prompt()
    try:
        api.spec.reader(body, prompt)
    except RecursionError:
        raise UnreadableRequest("it is nested too deeply") from None
    prompt.length += len(body[own]) if isinstance(body.get(own), list) else 1
    return prompt


def as_json(value: Any) -> Any:
    """Return a copy in which the SDKs' objects are JSON, as the SDKs would send them."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(value, Mapping):
        return {key: as_json(inner) for key, inner in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value


def definitions(tool: Json) -> list[Json]:
    """Read the functions in one entry of `tools`."""
    found = from_wire(tool)
    for definition in found:
        if error := definition_error(Tool("", definition)):
            raise UnreadableRequest(f"a tool cannot be read: {error}")
    return found


def objects(value: Any, what: str) -> list[Json]:
    """Read a field that holds a list of objects, if it is there at all."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise UnreadableRequest(f"{what} must be a list of objects")
    return value


def blocks(content: Any) -> list[Json]:
    """Read content that is a string or a list of typed parts."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return objects(content, "content")


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise UnreadableRequest(f"{what} must be a string")
    return value
