"""What a request puts before the model, in the same terms for every API."""

import json
from dataclasses import dataclass, field
from typing import Any

from tooltax._util.text import one_line
from tooltax.catalog import Tool, tool_fault
from tooltax.errors import TooltaxError
from tooltax.providers import from_wire
from tooltax.schema import Json


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any
    """An object, or the text that the model wrote."""


@dataclass
class Message:
    role: str
    texts: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    """For each tool result, the name of its tool. The results themselves are among `texts`."""
    loads: list[Json] = field(default_factory=list)
    """The definitions that it brings into the conversation."""


@dataclass
class Prompt:
    messages: list[Message] = field(default_factory=list)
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
    uncounted: list[str] = field(default_factory=list)
    call_names: dict[str, str] = field(default_factory=dict)

    def add(self, role: Any) -> Message:
        self.messages.append(Message("system" if role == "developer" else str(role)))
        return self.messages[-1]

    def add_call(self, message: Message, call_id: Any, name: Any, arguments: Any) -> None:
        message.calls.append(Call(text(name, "a tool call's name"), arguments))
        self.call_names[str(call_id)] = name

    def add_answer(self, message: Message, call_id: Any) -> None:
        message.answers.append(self.call_names.get(str(call_id), ""))

    def skip(self, what: Any) -> None:
        self.uncounted.append(one_line(str(what), 80))


def definitions(tool: Json) -> list[Json]:
    found = from_wire(tool)
    for definition in found:
        if fault := tool_fault(Tool("", definition)):
            raise bad_body(f"a tool cannot be read: {fault}")
    return found


def objects(value: Any, what: str) -> list[Json]:
    """A field that holds a list of objects, if it is there at all."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise bad_body(f"{what} must be a list of objects")
    return value


def blocks(content: Any, what: str) -> list[Json]:
    """Content that is a string or a list of typed parts."""
    return (
        [{"type": "text", "text": content}] if isinstance(content, str) else objects(content, what)
    )


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise bad_body(f"{what} must be a string")
    return value


def section(holder: Json, key: str) -> Json:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def plain_data(body: Any) -> Json:
    """As it would go over the wire. SDKs also take their own response objects in a request."""

    def dumped(value: Any) -> Any:
        if not hasattr(value, "model_dump"):
            raise TypeError(f"it holds a {type(value).__name__}, which is not JSON")
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)

    try:
        data = json.loads(
            body if isinstance(body, str | bytes) else json.dumps(body, default=dumped)
        )
    except RecursionError:
        raise bad_body("it is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise bad_body(str(error)) from None
    if not isinstance(data, dict):
        raise bad_body("it is not an object")
    return data


def bad_body(cause: str) -> TooltaxError:
    return TooltaxError(
        f"Cannot count this request: {cause}. Pass the body as it is sent, with its API's name."
    )
