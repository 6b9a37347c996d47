"""Describes VS Code, from its docs and source."""

from pathlib import Path

from tooltax._util.documents import dig
from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at, is_yaml
from tooltax.clients.dialect import Dialect, Entry, holds_entries
from tooltax.clients.environment import APPS
from tooltax.clients.known import copilot, opencode
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import CLAUDE_FROM_4, GPT_FROM_5_4, ClientProfile, ToolSearch
from tooltax.clients.settings import DeferralSetting, Settings, Switches
from tooltax.clients.variables import DOLLAR_ENV, EDITOR, HELD, Syntax

_ROOTS = (
    ("servers",),
    ("mcp", "servers"),
    ("settings", "mcp", "servers"),
    ("customizations", "vscode", "mcp", "servers"),
)
_TOOL_SEARCH = "github.copilot.chat.anthropic.toolSearchTool.enabled"


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    # Version 2 of opencode also has `mcp.servers`.
    if is_yaml(path) or "mcpServers" in data or opencode.has_own_entries(data):
        return None
    return next((found_at(*root) for root in _ROOTS if holds_entries(dig(data, root))), None)


def _switches(settings: Settings, entry: Entry) -> Switches:
    return Switches(off=settings.last("chat.mcp.access") == "none")


PROFILE = ClientProfile(
    "vscode",
    "VS Code",
    "https://code.visualstudio.com/docs/agents/reference/mcp-configuration",
    files=(
        ConfigFile(
            "user", f"{copilot.HOME}/mcp-config.json", dialect=copilot.DIALECT, borrowed=True
        ),
        ConfigFile("user", APPS / "Code/User/mcp.json", ("servers",)),
        ConfigFile("project", ".mcp.json", dialect=copilot.DIALECT, borrowed=True),
        ConfigFile("project", ".vscode/mcp.json", ("servers",)),
        ConfigFile("user", APPS / "Code/User/settings.json", None),
        ConfigFile("project", ".vscode/settings.json", None),
    ),
    recognize=_recognize,
    dialect=Dialect(
        Syntax((EDITOR, HELD, DOLLAR_ENV), unset_is_empty="always"),
        env_file_key="envFile",
        expands_home=True,
        extends_path=True,
        other_keys=("gallery", "dev"),
    ),
    switches=_switches,
    naming=Naming("mcp_{server}_", NOT_PLAIN, limit=64, overflow="numbered", server_limit=13),
    max_tools=128,
    instructions="{text}",
    deferral=ToolSearch(
        rf"{CLAUDE_FROM_4}(?!haiku|(sonnet|opus)-4(-1)?$)|{GPT_FROM_5_4}",
        setting=lambda settings: DeferralSetting.off_if_false(settings, _TOOL_SEARCH),
    ),
    unseen="extensions, other profiles, dev containers and servers imported from other clients",
    unread_switches="the tool picker and servers disabled in the editor",
)
