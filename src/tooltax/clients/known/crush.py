"""Reads the config of Charm's Crush, from its source."""

from pathlib import Path

from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import DISABLED, Dialect, holds_entries
from tooltax.clients.environment import XDG_CONFIG
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile
from tooltax.clients.variables import BARE, BRACED, Expander, Syntax

_ROOT = ("mcp",)
_DATA = "{CRUSH_GLOBAL_DATA|{XDG_DATA_HOME|~/.local/share}/crush}"
# Its values pass through a shell, and tooltax runs no command just to read a config.
_SHELL_COMMAND = r"(?P<held>\$\()"
_REQUIRED = r"\$\{(?P<required>[A-Za-z_]\w*):?\?[^{}]*\}"


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    # opencode has the same key, and is asked first.
    return found_at(*_ROOT) if holds_entries(data.get("mcp")) else None


def _translate(raw: Json, expander: Expander) -> Json:
    # An empty list enables every tool.
    return raw | {"enabled_tools": raw.get("enabled_tools") or None}


PROFILE = ClientProfile(
    "crush",
    "Crush",
    "https://github.com/charmbracelet/crush/blob/main/internal/config/config.go",
    read_only=True,
    files=(
        ConfigFile("user", f"{{CRUSH_GLOBAL_CONFIG|{XDG_CONFIG}/crush}}/crush.json", _ROOT),
        ConfigFile("user", f"{_DATA}/crush.json", _ROOT),
        ConfigFile("project", "crush.json", _ROOT, "repository"),
        ConfigFile("project", ".crush.json", _ROOT, "repository"),
    ),
    recognize=_recognize,
    dialect=Dialect(
        Syntax((_SHELL_COMMAND, _REQUIRED, BRACED, BARE), "always", empty_is_unset=True),
        cwd_key=None,
        expands_home=True,
        off=(DISABLED,),
        include_key="enabled_tools",
        exclude_keys=("disabled_tools",),
        merges=True,
        translate=_translate,
        other_keys=("sessionless",),
    ),
    chosen_model=lambda settings: settings.text("models", "large", "model"),
    naming=Naming("mcp_{server}_"),
    instructions="{text}",
)
