"""What a host was asked for, and what that comes to for its model."""

import re
from dataclasses import dataclass, replace
from typing import Literal, get_args

from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.providers import Api, ModelProfile, Provider, model_profile

Way = Literal["deferred", "provider", "meta", "growing", "static"]
"""How tools reach the model. docs/hosts.md compares them."""
Prefetch = Literal["native", "signatures", "off"]
CacheTtl = Literal["5m", "1h"]

# Only models that are known to take `tool_addition`, as any other refuses the request:
# https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages
# https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/change-tools-or-instructions
# The 5.6 models are from pydantic-ai's list, in its providers/anthropic.py.
_TAKES_TOOL_ADDITION = re.compile(
    r"claude-(opus-(4-8|5|5-[56])|(fable|mythos)-5(-[12])?|sonnet-5-[56]|haiku-5-5)"
)
_PARAMETER_COUNT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)([bm])\b", re.IGNORECASE)
_SMALL_BILLIONS = 8


@dataclass(frozen=True)
class Settings:
    profile: ModelProfile
    api: Api
    way: Way
    prefetch: Prefetch
    cache_ttl: CacheTtl = "5m"

    def static(self) -> "Settings":
        return replace(self, way="static", prefetch="off")


def choose(
    policy: Policy,
    model: str | None = None,
    api: str | None = None,
    way: Way | None = None,
    prefetch: bool | Literal["signatures"] = True,
    cache_ttl: CacheTtl = "5m",
) -> Settings:
    """Fills in what was left open, and refuses what the provider would refuse."""
    require_one_of("prefetch", prefetch, (True, False, "signatures"))
    require_one_of("cache_ttl", cache_ttl, get_args(CacheTtl))
    profile = model_profile(model)
    chosen = Api.named(api) if api else profile.api
    if chosen == Api.GEMINI:
        if api:
            raise TooltaxError("Gemini's own API is not supported. Use api='openai-chat'.")
        chosen = Api.OPENAI_CHAT
    way = way or _best_way(profile, chosen, policy)
    _check(profile, chosen, way)
    return Settings(profile, chosen, way, _prefetch(profile, chosen, way, prefetch), cache_ttl)


def require_one_of(option: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        known = ", ".join(map(repr, choices))
        raise TooltaxError(f"Unknown {option} {value!r}. Use one of {known}.")


def _best_way(profile: ModelProfile, api: Api, policy: Policy) -> Way:
    if policy.mode == "static":
        return "static"
    if profile.defers and api == profile.api:
        return "deferred"
    return "growing" if profile.provider == Provider.OTHER and _is_small(profile.id) else "meta"


def _is_small(model: str) -> bool:
    """Open models carry their size in their name: qwen3:4b, smollm2:360m."""
    size = _PARAMETER_COUNT.search(model)
    return size is not None and (size[2] in "mM" or float(size[1]) <= _SMALL_BILLIONS)


def _check(profile: ModelProfile, api: Api, way: Way) -> None:
    require_one_of("way", way, get_args(Way))
    cannot_defer = api == Api.OPENAI_CHAT or (profile.known and not profile.defers)
    if way in ("deferred", "provider") and cannot_defer:
        raise TooltaxError(
            f"{profile.id} has no deferred tools on {api.label}. Use the way 'meta' or 'static'."
        )
    if way == "growing" and profile.provider == Provider.ANTHROPIC:
        raise TooltaxError(
            "The newest Claude models refuse a conversation whose tools change, and the others "
            "lose their cache. Use the way 'deferred' or 'meta'."
        )


def _prefetch(
    profile: ModelProfile, api: Api, way: Way, wanted: bool | Literal["signatures"]
) -> Prefetch:
    if not wanted or way in ("static", "provider"):
        return "off"
    if wanted == "signatures" or way != "deferred":
        return "signatures"
    # A made-up call to the search tool would do too, but it has no thinking block to stand on.
    # The id is matched as written, since a cloud platform may lack the beta.
    if api == Api.ANTHROPIC:
        return "native" if _TAKES_TOOL_ADDITION.fullmatch(profile.id) else "signatures"
    return "native"
