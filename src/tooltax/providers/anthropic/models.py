"""The Claude models. To add one, name it in a family of `FAMILIES`, or add a family."""

from dataclasses import replace

from tooltax.providers.api import Api, Provider
from tooltax.providers.profile import Family, ModelProfile

# Claude's cache minimums: https://platform.claude.com/docs/en/build-with-claude/prompt-caching
_CLAUDE_DOCS = "https://platform.claude.com/docs/en/about-claude/pricing"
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
# https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages
# The 5.6 models are from pydantic-ai's list, in its providers/anthropic.py.
_ADDS_TOOLS = replace(_CLAUDE_4_8, takes_tool_addition=True)


def _claude(family: ModelProfile, hidden: int, forced: int, cache: int) -> ModelProfile:
    return replace(family, hidden_prompt=hidden, hidden_prompt_forced=forced, cache_minimum=cache)


FAMILIES = (
    Family(
        "claude-3-haiku claude-3-5-haiku",
        _claude(_CLAUDE_3, 264, 355, 2048),
        r"claude-3.*haiku",
    ),
    Family("claude-3-opus", _claude(_CLAUDE_3, 530, 281, 1024)),
    Family("claude-3-5-sonnet", _claude(_CLAUDE_3, 294, 261, 1024), r"claude-([123]|instant)\b"),
    Family(
        "claude-sonnet-4 claude-opus-4 claude-opus-4-1 claude-3-7-sonnet",
        replace(_claude(_CLAUDE_3, 313, 315, 1024), hidden_prompt_single=272),
    ),
    Family("claude-sonnet-4-5", _claude(_CLAUDE_4_5, 496, 588, 1024)),
    Family(
        "claude-opus-4-5 claude-haiku-4-5", _claude(_CLAUDE_4_5, 496, 588, 4096), r"claude-haiku-4"
    ),
    Family("claude-sonnet-4-6", _claude(_CLAUDE_4_5, 497, 589, 1024), r"claude-sonnet-4"),
    Family("claude-opus-4-6", _claude(_CLAUDE_4_5, 497, 589, 4096)),
    Family("claude-opus-4-7", _claude(_CLAUDE_4_7, 675, 804, 2048)),
    Family("claude-opus-4-8", _claude(_ADDS_TOOLS, 290, 410, 1024), r"claude-opus-4"),
    Family("claude-sonnet-5", _claude(_CLAUDE_4_8, 354, 474, 1024)),
    Family("claude-opus-5", _claude(_ADDS_TOOLS, 286, 406, 512)),
    Family("claude-fable-5 claude-mythos-5", _claude(_ADDS_TOOLS, 290, 410, 512)),
    Family("claude-haiku-5-5", _claude(_ADDS_TOOLS, 286, 406, 512)),
    Family(
        "claude-opus-5-5 claude-opus-5-6 claude-fable-5-1 claude-fable-5-2"
        " claude-mythos-5-1 claude-mythos-5-2",
        _claude(_ADDS_TOOLS, 286, 406, 512),
        r"claude-(opus|fable|mythos)",
    ),
    Family(
        "claude-sonnet-5-5 claude-sonnet-5-6",
        _claude(_ADDS_TOOLS, 286, 406, 512),
        r"claude|(sonnet|opus|haiku)\b",
    ),
)
