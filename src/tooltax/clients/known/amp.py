"""Reads the settings of Amp, from its manual."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import DISABLED, Dialect, Entry
from tooltax.clients.entries import command_words
from tooltax.clients.environment import MAC_APPS, PROGRAM_DATA, Folder
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import ClientProfile, ServerTools, ToolSearch
from tooltax.clients.settings import Setting, Settings, Switches
from tooltax.clients.variables import BRACED, Syntax

_ROOT = ("amp.mcpServers",)
_NAMES = ("settings.json", "settings.jsonc")
_MANAGED = Folder("/etc/ampcode", f"{MAC_APPS}/ampcode", f"{PROGRAM_DATA}/ampcode")
_NAMING = Naming("mcp__{server}__", NOT_PLAIN)


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    return found_at(*_ROOT) if dig(data, _ROOT) is not None else None


def _switches(settings: Settings, entry: Entry) -> Switches:
    def rules(key: str, on: bool) -> list[tuple[str, bool]]:
        # A tool is named in full, or without its server.
        prefix = _NAMING.full(entry.name, "")
        return [(rule, on) for name in settings.strings(key) for rule in (name, prefix + name)]

    enabled = rules("amp.tools.enable", True)
    only_enabled = [("*", False), *enabled] if enabled else []
    return Switches(_is_rejected(settings, entry), only_enabled + rules("amp.tools.disable", False))


def _is_rejected(settings: Settings, entry: Entry) -> bool:
    """Apply `amp.mcpPermissions`, whose first rule to match decides."""
    rules = settings.last("amp.mcpPermissions")
    for rule in rules if isinstance(rules, list) else ():
        patterns = dig(rule, ("matches",))
        if isinstance(patterns, dict) and all(_matches(entry, *pair) for pair in patterns.items()):
            return bool(dig(rule, ("action",)) == "reject")
    return False


def _matches(entry: Entry, key: str, pattern: Any) -> bool:
    words = command_words(entry.raw)
    texts = {
        "command": [words[0], " ".join(words)] if words else [],
        "args": [" ".join(words[1:])] if words else [],
        "url": [str(entry.get("url"))] if entry.get("url") else [],
    }
    return any(fnmatchcase(text, str(pattern)) for text in texts.get(key, ()))


def _switch_off(settings: Settings, server: ServerTools, every_tool: bool) -> list[Setting]:
    return [(("amp.tools.disable",), server.full_names)]


PROFILE = ClientProfile(
    "amp",
    "Amp",
    "https://ampcode.com/manual",
    read_only=True,
    files=(
        *(ConfigFile("user", f"~/.config/amp/{name}", _ROOT) for name in _NAMES),
        *(ConfigFile("project", f".amp/{name}", _ROOT, "repository") for name in _NAMES),
        ConfigFile("managed", _MANAGED / "managed-settings.json", _ROOT),
    ),
    recognize=_recognize,
    dialect=Dialect(Syntax((BRACED,)), off=(DISABLED,), include_key="includeTools"),
    switches=_switches,
    switch_off=_switch_off,
    naming=_NAMING,
    # The model reaches every server through `tool_search` and `code_exec`.
    deferral=ToolSearch(listing=lambda server: f"{server.name}\n", names_load=False),
    unseen="the servers of skills and those stored on ampcode.com",
)
