"""OpenAI's models. To add one, name it in a family of `FAMILIES`, or add a family."""

from dataclasses import replace

from tooltax.providers.api import Api, Provider
from tooltax.providers.profile import Family, ModelProfile

_OPENAI_DOCS = "https://developers.openai.com/api/docs/models"
_GPT_4 = ModelProfile(Provider.OPENAI, Api.OPENAI_RESPONSES, "o200k", "gpt-4", _OPENAI_DOCS)
_GPT_5 = replace(_GPT_4, layout="gpt-5", takes_temperature=False)
_GPT_5_4 = replace(_GPT_5, layout="gpt-5.4", defers=True)
# What the later models take is from the live runs in pydantic-ai's providers/openai.py.
_GPT_5_6 = replace(_GPT_5_4, chooses_added_tools=True, chat_tools="without-reasoning")
_ALWAYS_REASONS = replace(_GPT_5_6, chat_tools="never")

FAMILIES = (
    Family(
        "gpt-4 gpt-4-turbo gpt-3.5-turbo",
        replace(_GPT_4, api=Api.OPENAI_CHAT, tokenizer="cl100k"),
        r"gpt-(3|4-)",
    ),
    Family("gpt-4o gpt-4o-mini gpt-4.1 gpt-4.1-mini gpt-4.1-nano", _GPT_4, r"(chat)?gpt-?4"),
    Family(
        "gpt-oss-20b gpt-oss-120b", replace(_GPT_4, api=Api.OPENAI_CHAT, layout="gpt-5"), r"gpt-oss"
    ),
    Family(
        "o1 o1-pro o3 o3-mini o3-pro o4-mini", replace(_GPT_5, layout="o-series"), r"o\d\b|codex"
    ),
    Family(
        "gpt-5 gpt-5-mini gpt-5-nano gpt-5-pro gpt-5-codex gpt-5.1 gpt-5.1-codex gpt-5.1-codex-max"
        " gpt-5.1-codex-mini gpt-5.2 gpt-5.2-pro gpt-5.2-codex gpt-5.3-codex",
        _GPT_5,
        r"gpt-?5(\.[0-3])?(-|$)",
    ),
    # Users report that the API refuses `tool_search` on this one.
    Family("gpt-5.4-nano", replace(_GPT_5, layout="gpt-5.4"), r"gpt-?5\.4-nano"),
    Family("gpt-5.4 gpt-5.4-mini gpt-5.4-pro gpt-5.5 gpt-5.5-pro", _GPT_5_4, r"gpt-?5\.[45]"),
    Family("gpt-6-astra gpt-6.1-sol", _ALWAYS_REASONS, r"gpt-?(6-astra|6\.1-sol)"),
    Family(
        "gpt-5.6 gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna gpt-6-sol gpt-6-luna gpt-6.1-terra",
        _GPT_5_6,
        r"gpt-?(5|6(\.[01])?(-|$))",
    ),
    Family(
        "gpt-6.2-sol gpt-6.2-astra gpt-6.3-astra",
        replace(_ALWAYS_REASONS, layout="gpt-6.2", caches_instructions=False),
        r"gpt-?\d",
    ),
)
