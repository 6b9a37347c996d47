"""The `tools` that every request of a host starts with, and the file that keeps them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, get_args

from tooltax._util.reading import read_stored
from tooltax._util.writing import write_atomically
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.hosts.dialects import dialect_of
from tooltax.hosts.settings import Prefetch, Settings, Way
from tooltax.hosts.shelf import Shelf
from tooltax.providers import TOOL_LIMITS, Api, Provider, from_wire, model_profile
from tooltax.surface import META_TOOLS

FORMAT = 1

# https://platform.claude.com/docs/en/agents-and-tools/tool-use/tool-search-tool
_MAX_DEFERRED = 10_000
# On Chat Completions. An endpoint of another maker has its own limit, or none.
_MAX_CHAT_TOOLS = {
    Provider.OPENAI: TOOL_LIMITS[Api.OPENAI_CHAT],
    Provider.GOOGLE: TOOL_LIMITS[Api.GEMINI],
}


@dataclass(frozen=True)
class Prefix:
    settings: Settings
    tools: list[Json]
    """In the API's own form."""
    keys: Mapping[str, str]
    """The key of each tool that is declared in `tools`, by the name that the model sees."""

    @classmethod
    def of(cls, shelf: Shelf, settings: Settings) -> Self:
        """The same for the same definitions, in any process. The way may fall back."""
        progressive = shelf.surface("progressive")
        eager = {tool.key for tool in progressive.shown.values()}
        hidden = [tool for tool in shelf.tools.values() if tool.key not in eager]
        settings = _feasible(settings, len(hidden))
        dialect = dialect_of(settings)
        if settings.way == "static":
            declared = list(shelf.tools.values())
            _check_count(settings, len(declared))
            tools = dialect.tools(list(map(shelf.definition, declared)))
            return cls(settings, tools, shelf.keys(declared))

        declared = [tool for tool in shelf.tools.values() if tool.key in eager]
        search, *callers = (one for one in progressive.tools if one["name"] in META_TOOLS)
        by_name = settings.way == "meta" or settings.prefetch == "signatures" or progressive.listed
        shown = [*(callers if by_name else ()), *map(shelf.definition, declared)]
        if settings.way != "meta":
            search = _loading_search(search)
        if settings.way in ("meta", "growing"):
            _check_count(settings, 1 + len(shown))
            return cls(settings, dialect.tools([search, *shown]), shelf.keys(declared))
        by_server: dict[str, list[Json]] = {}
        if declares_hidden(settings):
            declared += hidden
            for tool in hidden:
                by_server.setdefault(tool.server, []).append(shelf.definition(tool))
        return cls(settings, dialect.deferring(search, shown, by_server), shelf.keys(declared))

    @property
    def visible(self) -> list[Json]:
        """What the model sees of `tools` before any search, in MCP's form."""
        shown = (_as_function(tool) for tool in self.tools if not tool.get("defer_loading"))
        return from_wire(list(shown))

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
                "api": Api.ANTHROPIC | Api.OPENAI_CHAT | Api.OPENAI_RESPONSES as api,
                "way": way,
                "prefetch": prefetch,
                "keys": dict(keys),
                "tools": list(tools),
            } if (
                way in get_args(Way)
                and prefetch in get_args(Prefetch)
                and all(isinstance(tool, dict) for tool in tools)
                and all(isinstance(key, str) for key in keys.values())
            ):
                return cls(Settings(model_profile(model), Api(api), way, prefetch), tools, keys)
        raise TooltaxError(f"{path} is not a saved surface. Write one with `host.save(path)`.")


def declares_hidden(settings: Settings) -> bool:
    """Whether `tools` holds the hidden tools too, so that no other can be loaded."""
    return settings.way == "provider" or (settings.way, settings.api) == ("deferred", Api.ANTHROPIC)


def _feasible(settings: Settings, hidden: int) -> Settings:
    if not declares_hidden(settings):
        return settings
    if not hidden:  # Providers refuse their own search when nothing is deferred.
        return settings.static()
    if settings.api == Api.ANTHROPIC and hidden > _MAX_DEFERRED:
        if settings.way == "provider":
            raise TooltaxError(
                f"Anthropic takes {_MAX_DEFERRED:,} deferred tools, and there are {hidden:,}. "
                "Use the way 'meta'."
            )
        prefetch: Prefetch = "off" if settings.prefetch == "off" else "signatures"
        return replace(settings, way="meta", prefetch=prefetch)
    return settings


def _check_count(settings: Settings, count: int) -> None:
    limit = _MAX_CHAT_TOOLS.get(settings.profile.provider, count)
    if settings.api == Api.OPENAI_CHAT and count > limit:
        raise TooltaxError(
            f"On Chat Completions, {settings.profile.id} takes {limit} tools, and this request "
            f"would have {count:,}. Use progressive mode with few eager tools, "
            "or name another model or API."
        )


def _loading_search(search: Json) -> Json:
    """The gateway's search, whose last sentence promises signatures."""
    purpose = search["description"].rpartition(". ")[0]
    return search | {"description": f"{purpose}. The tools that it finds become callable."}


def _as_function(tool: Json) -> Json:
    if tool.get("type") not in ("namespace", "tool_search"):
        return tool
    shown = {field: tool[field] for field in ("name", "description", "parameters") if field in tool}
    return {"name": tool["type"]} | shown
