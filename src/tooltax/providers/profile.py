"""What tooltax knows of one model. Each provider's `models.py` has the figures."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tooltax.providers.api import Api, Provider

Layout = Literal[
    "claude-3",
    "claude-4.7",
    "claude-4.8",
    "gpt-4",
    "o-series",
    "gpt-5",
    "gpt-5.4",
    "gpt-6.2",
    "gemini-2.0",
    "gemini-2.5",
    "gemini-3",
    "chat-template",
]

_PARAMETER_COUNT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)([bm])\b", re.IGNORECASE)
_SMALL_BILLIONS = 8


@dataclass(frozen=True)
class ModelProfile:
    """Holds how one model counts a prompt, and what its API takes."""

    provider: Provider
    api: Api
    """The API to use unless told otherwise."""
    tokenizer: Literal["claude-3.0", "claude-4.7", "claude-4.8", "o200k", "cl100k", "gemini", ""]
    layout: Layout
    """How tools and messages are laid out in its prompt."""
    source: str
    hidden_prompt: int = 0
    """Tokens that Claude adds once to a request with tools."""
    hidden_prompt_forced: int = 0
    """The same, when `tool_choice` is `any` or names a tool."""
    hidden_prompt_single: int = 0
    """The same with parallel calls switched off as well; 0 where that is not known to differ."""
    search_tool: int = 360
    """Tokens of a tool that searches deferred ones: the provider's own, where it has one."""
    cache_minimum: int = 1024
    """A shorter prefix is not cached."""
    context_window: int | None = None
    """The window to assume where genai-prices states none."""
    defers: bool = False
    """Whether `api` takes `defer_loading` for this model."""
    takes_temperature: bool = True
    takes_tool_addition: bool = False
    """Whether Claude takes a `tool_addition` block."""
    chooses_added_tools: bool = False
    """Whether `tool_choice` may name a tool that only an `additional_tools` item declares."""
    caches_instructions: bool = True
    """Whether the `instructions` of a Responses request are part of the cached prefix."""
    chat_tools: Literal["yes", "without-reasoning", "never"] = "yes"
    """Whether the model, which may reason unasked, takes tools on Chat Completions."""
    id: str = ""
    """As the user wrote it, and as it goes into a request."""
    name: str = ""
    """Without a platform's prefix, a date or a version suffix."""
    known: bool = False
    """False when the figures are borrowed from the nearest family."""

    def input_limit(self, window: int) -> int:
        """Return how many tokens of a context window a request may fill.

        From GPT-5 on, OpenAI keeps part of the window for the output.
        """
        reserves = self.provider is Provider.OPENAI and re.match(r"gpt-?([5-9]|\d\d)", self.name)
        if not reserves or window < 400_000:
            return window
        return 272_000 if window < 1_000_000 else 922_000

    @property
    def is_small(self) -> bool:
        """Whether it is a small open model. Those carry their size in their name: qwen3:4b."""
        size = _PARAMETER_COUNT.search(self.id) if self.provider == Provider.OTHER else None
        return size is not None and (size[2] in "mM" or float(size[1]) <= _SMALL_BILLIONS)

    @property
    def binds_thinking(self) -> bool:
        """Whether Claude refuses its earlier thinking once `tools` has changed.

        This began with Fable 5.1, by the list in pydantic-ai's profiles/anthropic.py.
        """
        return re.search(r"claude-[a-z]+-(5-[1-9]|[6-9])\b", self.id.replace(".", "-")) is not None

    @property
    def near_miss(self) -> str | None:
        """The known model that an unknown id may be a typo of."""
        from tooltax.providers.models import nearest_model

        return None if self.known else nearest_model(self.name)


class Family(NamedTuple):
    """Models that share a profile."""

    names: str
    profile: ModelProfile
    relatives: str = ""
    """A pattern for unknown ids that borrow this profile. The first family that matches wins."""
