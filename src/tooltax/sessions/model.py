"""Sessions, whoever logged them, as requests and what came into their context.

The model holds names, sizes and times, and never a prompt or a result's text, so it may be cached.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from tooltax.providers import Usage

Cause = Literal["idle", "tools", "system", "model", "history", "compaction", "unknown"]
FAST = "-fast"
"""Ends the name of a model in fast mode, which has its own prices."""
FAST_TIERS = ("priority", "fast")
"""The values of OpenAI's `service_tier` that mean fast mode."""

_LONGEST_SAMPLE = 2**17


class ContextItem(Struct, array_like=True, gc=False):
    """Something that came into the context: a tool's result, or text of the user or the client."""

    tool: str = ""
    """The tool that returned it, as the client logged it. Empty for anything but a result."""
    size: int = 0
    """The bytes of its text."""
    tokens: int = 0
    """A reader sets this if it has counted the text. Otherwise `attribute` does."""
    opaque: int = 0
    """How many parts it has whose size only the provider knows, such as images."""
    kept: bool = False
    """It came in earlier, and is listed again only because the context has restarted."""
    held: int = 0
    """For a result, the number of requests in a row that hold it. `attribute` sets this."""


class Definition(Struct, array_like=True, gc=False):
    """A tool's definition in the prefix."""

    name: str
    tokens: int
    brief_tokens: int
    """What it would take in brief mode."""


class Request(Struct, array_like=True, gc=False):
    """One request to a model, with the calls in its response."""

    id: str = ""
    """The same in every copy of the request, in any file. If empty, it is never a copy."""
    time: float | None = None
    model: str = ""
    usage: Usage | None = None
    """What was billed. None if the log does not say."""
    items: list[ContextItem] = []
    """What came in since the previous request, other than that one's response."""
    calls: list[str] = []
    """The names of the tools that its response called."""
    output_size: int = 0
    """The bytes of its response's text and calls."""
    output_final: bool = True
    """False if the log has the output's tokens from before the response had ended."""
    restart: bool = False
    """The earlier context is gone or was rewritten, and `items` lists all that it now holds."""
    change: Cause | None = None
    """The first way in which it does not extend the previous request, if the log shows one."""
    tool_list: int | None = None
    """The index of its definitions in `Session.tool_lists`, if the log has them."""
    tokens: int = 0
    """All of its input. A reader counts this where there is no `usage`."""
    prefix: int = 0
    """The system prompt and the definitions. A reader sets this if it has counted them."""
    results: int = 0
    """The tokens of the results that it holds. `attribute` sets this."""
    number: int = 0
    """Its place in the session, from 1. It is 0 for a copy, and for one that is too old."""
    relayed: list[str] = []
    """The tools that its calls named to a call tool of tooltax's gateway."""

    @property
    def conversation(self) -> int:
        return self.tokens - self.prefix - self.results


class Session(Struct, array_like=True, gc=False):
    """One context, from its first request to its last. A subagent has its own."""

    id: str
    client: str = ""
    """The id of a known client, or empty."""
    requests: list[Request] = []
    parent: str = ""
    """For a subagent, the id of the session that it worked for."""
    unsent: list[ContextItem] = []
    """Results that came after the last request."""
    tool_lists: list[list[Definition]] = []
    servers: dict[str, str] = {}
    """The server of each tool whose name is not of the form `mcp__SERVER__TOOL`, if known."""
    subscription: bool = False
    """The log shows that a plan paid for it, and not a price per token."""
    start: float | None = None
    """The time of its first record."""
    origin: str = ""
    """The id of the session that it was forked from, if the log says."""
    ids_from_content: bool = False
    """Its log has no ids, so another run that starts alike has some of the same ones."""

    def server_of(self, tool: str) -> str | None:
        """Return the server of a tool, or None for one that is built in."""
        return server_in(tool) or self.servers.get(tool)


def server_in(tool: str) -> str | None:
    """Return the server in a name of the form `mcp__SERVER__TOOL`."""
    server, mark, _ = tool[5:].partition("__")
    return server if mark and tool.startswith("mcp__") else None


class Reading(Struct, array_like=True, gc=False):
    """What one file holds."""

    sessions: list[Session] = []
    skipped: int = 0
    """The number of records that are cut off or of an unknown kind."""
    samples: dict[str, str] = {}
    """A long result of each tool that tooltax could shape. It is dropped once it is measured."""
    compacted: dict[str, tuple[int, int]] = {}
    """The tokens of a tool's sample, before and after it is compacted."""
    is_source: bool = False
    """Other commands can take their tools from the file."""

    def sample(self, tool: str, text: str) -> None:
        if len(self.samples.get(tool, "")) < len(text) <= _LONGEST_SAMPLE:
            self.samples[tool] = text


@dataclass(frozen=True)
class Reader:
    """Reads one format of history or trace."""

    recognizes: Callable[[bytes], bool]
    """Says whether a file is of this format, given its first 256 KB in UTF-8."""
    read: Callable[[Path], Reading]
    """May raise `OSError`, or `TooltaxError` if nothing can be made of the file."""
