"""The Gemini models. To add one, name it in a family of `FAMILIES`, or add a family."""

from dataclasses import replace

from tooltax.providers.api import Api, Provider
from tooltax.providers.profile import Family, ModelProfile

_GEMINI_DOCS = "https://ai.google.dev/gemini-api/docs/caching"
_GEMINI = ModelProfile(
    Provider.GOOGLE,
    Api.GEMINI,
    "gemini",
    "gemini-3",
    _GEMINI_DOCS,
    cache_minimum=4096,
    context_window=1_048_576,
)

FAMILIES = (
    Family(
        "gemini-2.0-flash gemini-2.0-flash-lite",
        replace(_GEMINI, layout="gemini-2.0"),
        r"gemini-(1|2\.0)",
    ),
    Family(
        "gemini-2.5-pro gemini-2.5-flash gemini-2.5-flash-lite",
        replace(_GEMINI, layout="gemini-2.5", cache_minimum=2048),
        r"gemini-2",
    ),
    Family(
        "gemini-3-pro-preview gemini-3-flash-preview gemini-3.1-pro-preview gemini-3.1-flash-lite"
        " gemini-3.5-flash gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash gemini-4-argon"
        " gemini-4-carbon gemini-4-neon gemini-4-hydrogen",
        _GEMINI,
        r"gemini",
    ),
)
