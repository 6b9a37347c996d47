"""The record of one tool call, whoever made it or logged it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from tooltax.schema import Json

Outcome = Literal[
    "ok",  # The tool ran.
    "error",  # The tool ran, and reported an error.
    "unknown",  # No tool has that name.
    "invalid",  # The arguments do not fit.
    "unchecked",  # It may write, and the model had seen only part of the definition.
    "refused",  # The policy does not allow it.
    "unconfirmed",  # The user said no, or could not be asked.
    "withheld",  # It would have written, and got a canned result.
    "unavailable",  # It was not sent, since its server is down.
    "lost",  # It was sent, and no answer came.
    "cancelled",
]


@dataclass(slots=True)  # A frozen one takes several times as long to make.
class ToolCall:
    """A call as the model wrote it, and as much as is known of what became of it."""

    name: str
    """The name that the model used, which need not be a tool's."""
    arguments: Any = None
    """The native tool's arguments once the call is authorized; before that, the model's."""
    id: str = ""
    """The id that the provider or the client gave the call."""
    key: str | None = None
    """The key of the native tool; None if the call did not lead to one."""
    offered_as: str | None = None
    """The key under which a search finds the tool. A transform makes it differ from `key`."""
    outcome: Outcome | None = None
    """None if the call has not been made, or its log does not say."""
    result: Json | None = None
    """The result, in MCP's form."""
    time: float = 0.0
    """When the call was made, in seconds since the epoch."""
    seconds: float = 0.0
    query: str | None = None
    """The search that had just returned this tool. It is empty if its text was not kept."""
    conversation: Hashable = None
    result_tokens: int = 0
    """An estimate of the tokens in the result's text, as the model got it."""
    raw_tokens: int = 0
    """The same for the result as its server sent it."""

    @property
    def searched(self) -> bool:
        return self.query is not None


def text_result(text: str, *, is_error: bool = False) -> Json:
    """Return an MCP result that holds one block of text."""
    result: Json = {"content": [{"type": "text", "text": text}]}
    return result | {"isError": True} if is_error else result
