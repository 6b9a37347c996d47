"""Finding the profile of any model id."""

import re
from dataclasses import replace
from functools import lru_cache

from tooltax.providers.anthropic import models as anthropic
from tooltax.providers.api import Api, Provider
from tooltax.providers.gemini import models as gemini
from tooltax.providers.openai import models as openai
from tooltax.providers.profile import ModelProfile

DEFAULT_MODEL = "claude-sonnet-5-5"

_FAMILIES = (*anthropic.FAMILIES, *openai.FAMILIES, *gemini.FAMILIES)
_KNOWN = {name: family.profile for family in _FAMILIES for name in family.names.split()}
_OTHER = ModelProfile(Provider.OTHER, Api.OPENAI_CHAT, "", "chat-template", "")

# Routers and Vertex use a path, Bedrock dots, and fine-tuned models `ft:`.
_PREFIX = re.compile(r"^(.*/)?(ft:|([a-z-]+\.)?(anthropic|openai)\.)?")
_SUFFIX = re.compile(r"(-\d{8}|-\d{4}-\d\d-\d\d|-\d{3,4}|-latest)?(-v\d+)?([:@\[].*)?$")
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)$")


@lru_cache(maxsize=256)
def model_profile(model: str | None = None) -> ModelProfile:
    """Return the profile of any id. One that is not `known` borrows from its nearest family."""
    model = (model or "").strip() or DEFAULT_MODEL
    name = _plain_name(model)
    related = (f.profile for f in _FAMILIES if f.relatives and re.match(f.relatives, name))
    profile = replace(_KNOWN.get(name) or next(related, _OTHER), id=model, name=name)
    # A router, whose ids hold a path, translates for the model, and an unknown one may differ.
    if "/" in model or (profile.chat_tools == "never" and name not in _KNOWN):
        profile = replace(profile, chat_tools="yes")
    return replace(profile, known=name in _KNOWN)


def nearest_model(name: str) -> str | None:
    """Return the known model whose name is most like this one, if any is close."""
    from rapidfuzz import fuzz, process

    newest_first = list(_KNOWN)[::-1]
    match = process.extractOne(name, newest_first, scorer=fuzz.ratio, score_cutoff=78)
    return match[0] if match else None


def _plain_name(model: str) -> str:
    name = _SUFFIX.sub("", _PREFIX.sub("", model[-300:].lower()), count=1)
    if name.startswith("claude"):
        name = _VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-")).removesuffix("-0")
    return name
