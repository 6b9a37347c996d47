"""What is known of each model, with its source. To add a model, add it to a row of `_ROWS`."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from tooltax.providers.api import Api, Provider

DEFAULT_MODEL = "claude-sonnet-5-5"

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


@dataclass(frozen=True)
class ModelProfile:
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
    defers: bool = False
    """Whether `api` takes `defer_loading` for this model."""
    takes_temperature: bool = True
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
    def near_miss(self) -> str | None:
        """The known model that an unknown id may be a slip for."""
        if self.known:
            return None
        from rapidfuzz import fuzz, process

        newest_first = list(_KNOWN)[::-1]
        match = process.extractOne(self.name, newest_first, scorer=fuzz.ratio, score_cutoff=78)
        return match[0] if match else None


class _Row(NamedTuple):
    names: str
    profile: ModelProfile
    relatives: str = ""
    """A pattern for unknown ids that borrow this row. The first row that matches wins."""


# Claude's cache minimums: https://platform.claude.com/docs/en/build-with-claude/prompt-caching
_CLAUDE_DOCS = "https://platform.claude.com/docs/en/about-claude/pricing"
_OPENAI_DOCS = "https://developers.openai.com/api/docs/models"
_GEMINI_DOCS = "https://ai.google.dev/gemini-api/docs/caching"


_CLAUDE_4_5 = ModelProfile(
    Provider.ANTHROPIC,
    Api.ANTHROPIC,
    "claude-3.0",
    "claude-3",
    _CLAUDE_DOCS,
    search_tool=190,
    defers=True,
)
_CLAUDE_3 = replace(_CLAUDE_4_5, defers=False)
_CLAUDE_4_7 = replace(
    _CLAUDE_4_5,
    tokenizer="claude-4.7",
    layout="claude-4.7",
    search_tool=360,
    takes_temperature=False,
)
_CLAUDE_4_8 = replace(_CLAUDE_4_7, tokenizer="claude-4.8", layout="claude-4.8")
_GPT_4 = ModelProfile(Provider.OPENAI, Api.OPENAI_RESPONSES, "o200k", "gpt-4", _OPENAI_DOCS)
_GPT_5 = replace(_GPT_4, layout="gpt-5", takes_temperature=False)
_GEMINI = ModelProfile(
    Provider.GOOGLE, Api.GEMINI, "gemini", "gemini-3", _GEMINI_DOCS, cache_minimum=4096
)
_OTHER = ModelProfile(Provider.OTHER, Api.OPENAI_CHAT, "", "chat-template", "")


def _claude(family: ModelProfile, hidden: int, forced: int, cache: int) -> ModelProfile:
    return replace(family, hidden_prompt=hidden, hidden_prompt_forced=forced, cache_minimum=cache)


_ROWS = (
    _Row(
        "claude-3-haiku claude-3-5-haiku",
        _claude(_CLAUDE_3, 264, 355, 2048),
        r"claude-3.*haiku",
    ),
    _Row("claude-3-opus", _claude(_CLAUDE_3, 530, 281, 1024)),
    _Row("claude-3-5-sonnet", _claude(_CLAUDE_3, 294, 261, 1024), r"claude-([123]|instant)\b"),
    _Row(
        "claude-sonnet-4 claude-opus-4 claude-opus-4-1 claude-3-7-sonnet",
        replace(_claude(_CLAUDE_3, 313, 315, 1024), hidden_prompt_single=272),
    ),
    _Row("claude-sonnet-4-5", _claude(_CLAUDE_4_5, 496, 588, 1024)),
    _Row(
        "claude-opus-4-5 claude-haiku-4-5", _claude(_CLAUDE_4_5, 496, 588, 4096), r"claude-haiku-4"
    ),
    _Row("claude-sonnet-4-6", _claude(_CLAUDE_4_5, 497, 589, 1024), r"claude-sonnet-4"),
    _Row("claude-opus-4-6", _claude(_CLAUDE_4_5, 497, 589, 4096)),
    _Row("claude-opus-4-7", _claude(_CLAUDE_4_7, 675, 804, 2048)),
    _Row("claude-opus-4-8", _claude(_CLAUDE_4_8, 290, 410, 1024), r"claude-opus-4"),
    _Row("claude-sonnet-5", _claude(_CLAUDE_4_8, 354, 474, 1024)),
    _Row("claude-opus-5", _claude(_CLAUDE_4_8, 286, 406, 512)),
    _Row("claude-fable-5 claude-mythos-5", _claude(_CLAUDE_4_8, 290, 410, 512)),
    _Row("claude-haiku-5-5", _claude(_CLAUDE_4_8, 286, 406, 512)),
    _Row(
        "claude-opus-5-5 claude-opus-5-6 claude-fable-5-1 claude-fable-5-2"
        " claude-mythos-5-1 claude-mythos-5-2",
        _claude(_CLAUDE_4_8, 286, 406, 512),
        r"claude-(opus|fable|mythos)",
    ),
    _Row(
        "claude-sonnet-5-5 claude-sonnet-5-6",
        _claude(_CLAUDE_4_8, 286, 406, 512),
        r"claude|(sonnet|opus|haiku)\b",
    ),
    _Row(
        "gpt-4 gpt-4-turbo gpt-3.5-turbo",
        replace(_GPT_4, api=Api.OPENAI_CHAT, tokenizer="cl100k"),
        r"gpt-(3|4-)",
    ),
    _Row("gpt-4o gpt-4o-mini gpt-4.1 gpt-4.1-mini gpt-4.1-nano", _GPT_4, r"(chat)?gpt-?4"),
    _Row(
        "gpt-oss-20b gpt-oss-120b", replace(_GPT_4, api=Api.OPENAI_CHAT, layout="gpt-5"), r"gpt-oss"
    ),
    _Row("o1 o1-pro o3 o3-mini o3-pro o4-mini", replace(_GPT_5, layout="o-series"), r"o\d\b|codex"),
    _Row(
        "gpt-5 gpt-5-mini gpt-5-nano gpt-5-pro gpt-5-codex gpt-5.1 gpt-5.1-codex gpt-5.1-codex-max"
        " gpt-5.1-codex-mini gpt-5.2 gpt-5.2-pro gpt-5.2-codex gpt-5.3-codex",
        _GPT_5,
        r"gpt-?5(\.[0-3])?(-|$)",
    ),
    # Users report that the API refuses `tool_search` on this one.
    _Row("gpt-5.4-nano", replace(_GPT_5, layout="gpt-5.4"), r"gpt-?5\.4-nano"),
    _Row(
        "gpt-5.4 gpt-5.4-mini gpt-5.4-pro gpt-5.5 gpt-5.5-pro gpt-5.6 gpt-5.6-sol"
        " gpt-5.6-terra gpt-5.6-luna gpt-6-astra gpt-6-sol gpt-6-luna gpt-6.1-sol gpt-6.1-terra",
        replace(_GPT_5, layout="gpt-5.4", defers=True),
        r"gpt-?(5|6(\.[01])?(-|$))",
    ),
    _Row(
        "gpt-6.2-sol gpt-6.2-astra gpt-6.3-astra",
        replace(_GPT_5, layout="gpt-6.2", defers=True),
        r"gpt-?\d",
    ),
    _Row(
        "gemini-2.0-flash gemini-2.0-flash-lite",
        replace(_GEMINI, layout="gemini-2.0"),
        r"gemini-(1|2\.0)",
    ),
    _Row(
        "gemini-2.5-pro gemini-2.5-flash gemini-2.5-flash-lite",
        replace(_GEMINI, layout="gemini-2.5", cache_minimum=2048),
        r"gemini-2",
    ),
    _Row(
        "gemini-3-pro-preview gemini-3-flash-preview gemini-3.1-pro-preview gemini-3.1-flash-lite"
        " gemini-3.5-flash gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash gemini-4-argon"
        " gemini-4-carbon gemini-4-neon gemini-4-hydrogen",
        _GEMINI,
        r"gemini",
    ),
)
_KNOWN = {name: row.profile for row in _ROWS for name in row.names.split()}

# Routers and Vertex use a path, Bedrock dots, and fine-tuned models `ft:`.
_PREFIX = re.compile(r"^(.*/)?(ft:|([a-z-]+\.)?(anthropic|openai)\.)?")
_SUFFIX = re.compile(r"(-\d{8}|-\d{4}-\d\d-\d\d|-\d{3,4}|-latest)?(-v\d+)?([:@\[].*)?$")
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)$")


@lru_cache(maxsize=256)
def model_profile(model: str | None = None) -> ModelProfile:
    """Any id gets a profile. One that is not `known` borrows from its nearest family."""
    model = (model or "").strip() or DEFAULT_MODEL
    name = _plain_name(model)
    if name in _KNOWN:
        return replace(_KNOWN[name], id=model, name=name, known=True)
    family = (row.profile for row in _ROWS if row.relatives and re.match(row.relatives, name))
    return replace(next(family, _OTHER), id=model, name=name)


def _plain_name(model: str) -> str:
    name = _SUFFIX.sub("", _PREFIX.sub("", model[-300:].lower()), count=1)
    if name.startswith("claude"):
        name = _VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-")).removesuffix("-0")
    return name
