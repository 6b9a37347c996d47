"""Whoever makes a call: what they can be asked, and where its events go."""

from collections.abc import Hashable
from typing import Any

from tooltax.catalog import Json, Tool, text_result
from tooltax.connect import OnProgress, RpcError
from tooltax.results import Display
from tooltax.runtime.events import Event
from tooltax.surface import NativeCall, Search, Surface

METHOD_NOT_FOUND = -32601


class Caller:
    """A caller who cannot be asked anything. A subclass takes part in the steps of its calls.

    `conversation` tells callers apart, so that one's search does not count for another's call.
    """

    relays_errors = False
    """Whether a server's JSON-RPC error is raised as `RpcError`, and not turned into a result."""
    relays_rounds = False
    """Whether a server's `input_required` result is returned, and not answered through `ask`."""
    anonymous = False
    """Whether `conversation` stands for many clients, which cannot be told apart."""
    display: Display | None = None
    """What this caller shows of a result. Without it, that of the surface's target counts."""
    on_progress: OnProgress | None = None

    def __init__(self, conversation: Hashable = None, capabilities: Json | None = None) -> None:
        self.conversation = conversation
        self.capabilities: Json = capabilities or {}
        """What `ask` can answer, as an MCP client declares it."""
        self.params: Json = {}
        """More parameters for the server's request, such as `_meta`."""

    @property
    def identity(self) -> str:
        """Whose clipped results this caller can read."""
        return "" if self.conversation is None else str(self.conversation)

    def translate(self, name: str, arguments: Any) -> tuple[str, Any]:
        """Return the call as the surface knows it, or raise `Refusal`."""
        return name, arguments

    def has_whole(self, tool: Tool) -> bool | None:
        """Return whether the model has the tool's whole definition, if this caller knows better."""
        return None

    def authorize(self, call: NativeCall) -> None:
        """Raise `Refusal` for a call that the policy allows and this caller does not."""

    def search_result(self, surface: Surface, search: Search, ranked: list[Tool]) -> Json:
        """Return the MCP result of a search."""
        return text_result(surface.replies.text(search, ranked))

    def record(self, event: Event) -> None:
        """Take the event of one of this caller's calls or searches."""

    async def confirm(self, tool: Tool, arguments: Json) -> bool | None:
        """Return whether the user agrees to this call, or None if the user cannot be asked."""
        return None

    async def ask(self, method: str, params: Json) -> Json:
        """Answer a server's elicitation, sampling or roots request, or raise `RpcError`."""
        raise RpcError(METHOD_NOT_FOUND, f"The client cannot answer {method}.")

    async def notify(self, method: str, params: Json) -> None:
        """Take a server's notification, such as a log message."""
