"""The `tools` that every request of a host starts with, and the file that keeps them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, get_args

from tooltax._util.reading import read_stored
from tooltax._util.writing import write_atomically
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.hosts.ways import HostSettings, Prefetch, Way
from tooltax.providers import Api, Provider, from_wire, model_profile
from tooltax.surface import prose_of

FORMAT = 1

# On Chat Completions, an endpoint of another maker has its own limit, or none.
_CHAT_LIMITS = {Provider.OPENAI: Api.OPENAI_CHAT, Provider.GOOGLE: Api.GEMINI}


@dataclass(frozen=True)
class InitialTools:
    settings: HostSettings
    tools: list[Json]
    """The definitions, in the API's own form."""
    keys: Mapping[str, str]
    """The key of each tool that is declared in `tools`, by the name that the model sees."""

    @classmethod
    def of(cls, tools: ProviderTools, settings: HostSettings) -> Self:
        """Build the same list from the same definitions in any process. The way may fall back."""
        settings = settings.strategy.feasible(tools)
        strategy = settings.strategy
        first = strategy.first_tools(tools)
        _check_count(settings, len(first))
        keys = {tools.name(tool): tool.key for tool in strategy.declared(tools)}
        return cls(settings, first, keys)

    @cached_property
    def visible(self) -> list[Json]:
        """What the model sees of `tools` before any search, in MCP's form."""
        shown = (_as_function(tool) for tool in self.tools if not tool.get("defer_loading"))
        return from_wire(list(shown))

    @cached_property
    def eager_names(self) -> frozenset[str]:
        return frozenset(tool["name"] for tool in self.visible if tool["name"] in self.keys)

    @cached_property
    def brief_prose(self) -> dict[str, set[str]]:
        """In brief mode, the prose that is shown of each tool. A saved list outlives its policy."""
        visible = self.visible if self.settings.way == "brief" else ()
        return {tool["name"]: set(prose_of(tool)) for tool in visible}

    def save(self, path: Path) -> None:
        settings = self.settings
        record = {
            "format": FORMAT,
            "model": settings.profile.id,
            "api": settings.api,
            "way": settings.way,
            "prefetch": settings.prefetch,
            "keys": dict(self.keys),
            "tools": self.tools,
        }
        write_atomically(path, json.dumps(record, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        match read_stored(path, FORMAT):
            case {
                "model": str(model),
                "api": api,
                "way": way,
                "prefetch": prefetch,
                "keys": dict(keys),
                "tools": list(tools),
            } if (
                api in [known for known in Api if known.spec.dialect_path]
                and way in get_args(Way)
                and prefetch in get_args(Prefetch)
                and all(isinstance(tool, dict) for tool in tools)
                and all(isinstance(key, str) for key in keys.values())
            ):
                return cls(HostSettings(model_profile(model), Api(api), way, prefetch), tools, keys)
        raise TooltaxError(f"{path} is not a saved surface. Write one with `host.save(path)`.")


def _check_count(settings: HostSettings, count: int) -> None:
    api = _CHAT_LIMITS.get(settings.profile.provider) if settings.api == Api.OPENAI_CHAT else None
    if api and (limit := api.spec.tool_limit) and count > limit:
        raise TooltaxError(
            f"On Chat Completions, {settings.profile.id} takes {limit} tools, and this request "
            f"would have {count:,}. Use progressive mode with few eager tools, "
            "or name another model or API."
        )


def _as_function(tool: Json) -> Json:
    if tool.get("type") not in ("namespace", "tool_search"):
        return tool
    shown = {field: tool[field] for field in ("name", "description", "parameters") if field in tool}
    return {"name": tool["type"]} | shown
