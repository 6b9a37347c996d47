"""What a client's settings say outside the entries: switches, and whether it defers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tooltax._util.documents import dig
from tooltax.catalog import Json
from tooltax.clients.naming import Rule


@dataclass(frozen=True, repr=False)
class Settings:
    layers: tuple[Json, ...] = ()
    """Lowest precedence first. A value of the wrong type counts as absent."""
    environ: Mapping[str, str] = field(default_factory=dict)

    def values(self, *path: str) -> list[Any]:
        return [value for layer in self.layers if (value := dig(layer, path)) is not None]

    def last(self, *path: str) -> Any:
        return next(reversed(self.values(*path)), None)

    def strings(self, *path: str) -> list[str]:
        lists = [value for value in self.values(*path) if isinstance(value, list)]
        return [item for items in lists for item in items if isinstance(item, str)]

    def merged(self, *path: str) -> Json:
        tables = [value for value in self.values(*path) if isinstance(value, dict)]
        return {key: value for table in tables for key, value in table.items()}


def strings_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every text in the data, with the keys that lead to it."""
    if isinstance(data, str):
        yield path, data
    elif isinstance(data, list):
        for item in data:
            yield from strings_in(item, path)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from strings_in(value, (*path, key))


@dataclass(frozen=True)
class Switches:
    off: bool = False
    rules: list[Rule] = field(default_factory=list)


@dataclass(frozen=True)
class DeferralSetting:
    off_because: str | None = None
    context_share: float = 0
    """It defers only once the deferrable definitions fill this share of the context window."""


def no_switches(settings: Settings, server: str, scope: str) -> Switches:
    return Switches()


def claude_code_switches(settings: Settings, server: str, scope: str) -> Switches:
    off = settings.strings("disabledMcpServers")
    if scope == "project":
        off += settings.strings("disabledMcpjsonServers")
    denied = settings.strings("permissions", "deny")
    # `mcp__github` stands for every tool of that server.
    whole_servers = [f"{rule}__*" for rule in denied if rule.count("__") == 1]
    return Switches(server in off, [(rule, False) for rule in denied + whole_servers])


def copilot_switches(settings: Settings, server: str, scope: str) -> Switches:
    return Switches(server in settings.strings("disabledMcpServers"))


def gemini_switches(settings: Settings, server: str, scope: str) -> Switches:
    name = server.lower().strip()
    allowed, excluded = (
        {each.lower().strip() for each in settings.strings("mcp", key)}
        for key in ("allowed", "excluded")
    )
    disabled = settings.last("enablement", name, "enabled") is False
    off = disabled or name in excluded or bool(allowed and name not in allowed)
    # A tool is named in full, or without its server.
    names = settings.strings("tools", "exclude")
    prefix = "mcp_" + f"{server}_".removeprefix("mcp_")
    return Switches(off, [(rule, False) for each in names for rule in (each, prefix + each)])


def zed_switches(settings: Settings, server: str, scope: str) -> Switches:
    name = str(settings.last("agent", "default_profile") or "write")
    profile = ("agent", "profiles", name)
    everything = settings.last(*profile, "enable_all_context_servers")
    tools = settings.merged(*profile, "context_servers", server, "tools")
    default = name == "write" if everything is None else bool(everything)
    rules = [("*", default), *((tool, bool(on)) for tool, on in tools.items())]
    permissions = zed_permissions(settings, server).items()
    return Switches(rules=rules + [(tool, False) for tool, rule in permissions if rule == "deny"])


def zed_permissions(settings: Settings, server: str) -> Json:
    """`allow`, `confirm` or `deny`, by the tool's name."""
    prefix, tools = f"mcp:{server}:", settings.merged("agent", "tool_permissions", "tools")
    own = (key for key in tools if key.startswith(prefix))
    return {key.removeprefix(prefix): dig(tools[key], ("default",)) for key in own}


def opencode_switches(settings: Settings, server: str, scope: str) -> Switches:
    tools = [(pattern, bool(on)) for pattern, on in settings.merged("tools").items()]
    permitted = [(pattern, how != "deny") for pattern, how in opencode_permissions(settings)]
    return Switches(rules=tools + permitted)


def opencode_permissions(settings: Settings) -> list[tuple[str, str]]:
    """Patterns with `allow`, `ask` or `deny`. Of a rule on arguments, MCP tools meet only `*`."""
    rules: Json = {}
    for layer in settings.values("permission"):
        rules |= layer if isinstance(layer, dict) else {"*": layer}
    actions = ((pattern, dig(rule, ("*",)) or rule) for pattern, rule in rules.items())
    return [(pattern, action) for pattern, action in actions if isinstance(action, str)]


def always_defers(settings: Settings) -> DeferralSetting:
    return DeferralSetting()


def claude_code_deferral(settings: Settings) -> DeferralSetting:
    environ = {**settings.environ, **settings.merged("env")}

    def value(name: str) -> str:
        return str(environ.get(name, "")).strip().lower()

    # A third party's ANTHROPIC_BASE_URL turned it off in 2.1.273, and no longer does in 2.1.358.
    mode = value("ENABLE_TOOL_SEARCH")
    if value("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS") in ("1", "true", "yes", "on"):
        return DeferralSetting("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS is set")
    if {"ToolSearch", "MCPSearch"} & set(settings.strings("permissions", "deny")):
        return DeferralSetting("permissions.deny holds its search tool")
    if mode in ("false", "0", "no", "off", "auto:100"):
        return DeferralSetting(f"ENABLE_TOOL_SEARCH is {mode}")
    if auto := re.fullmatch(r"auto(?::(\d{1,3}))?", mode):
        return DeferralSetting(context_share=int(auto[1] or 10) / 100)
    return DeferralSetting()


def copilot_deferral(settings: Settings) -> DeferralSetting:
    return _off_if_false(settings, "toolSearch")


def vscode_deferral(settings: Settings) -> DeferralSetting:
    return _off_if_false(settings, "github.copilot.chat.anthropic.toolSearchTool.enabled")


def _off_if_false(settings: Settings, key: str) -> DeferralSetting:
    return DeferralSetting(f"{key} is false" if settings.last(key) is False else None)
