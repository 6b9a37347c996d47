"""Describes VS Code, from its docs and source."""

from pathlib import Path

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.approvals import (
    LISTED_COMMANDS,
    SANDBOXED,
    ApprovalRule,
    Approvals,
    lists_commands,
)
from tooltax.clients.config_files import ConfigFile, found_at, is_yaml
from tooltax.clients.dialect import Dialect, Entry, holds_entries
from tooltax.clients.environment import APPS
from tooltax.clients.known import copilot, opencode
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import CLAUDE_FROM_4, GPT_FROM_5_4, ClientProfile, ToolSearch
from tooltax.clients.settings import DeferralSetting, Settings, Switches
from tooltax.clients.variables import DOLLAR_ENV, EDITOR, HELD, Syntax
from tooltax.results import Display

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


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    if entry.get("sandboxEnabled"):
        return Approvals(pinned=SANDBOXED)
    if entry.get("dev"):
        return Approvals(pinned="its `dev` key starts a debugger on its command")
    is_listed = lists_commands(settings, "chat.mcp.allowedServers", "chat.mcp.deniedServers")
    if is_listed or settings.last("chat.mcp.access") == "registry":
        return Approvals(pinned=LISTED_COMMANDS)
    rules: list[ApprovalRule] = []
    if settings.last("chat.tools.global.autoApprove") is True:
        rules.append(("*", "allow"))
    for name, eligible in settings.merged("chat.tools.eligibleForAutoApproval").items():
        server, _, tool = name.rpartition("/")
        # It spells a server's name in lower case, with hyphens for spaces.
        if eligible is False and server.lower() in ("", "-".join(entry.name.lower().split())):
            rules.append((tool, "ask"))
    return Approvals(rules)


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
    approvals=_approvals,
    approves_whole_servers=True,
    extension_files=(".github/agents/*.md", ".github/hooks/*.json"),
    naming=Naming("mcp_{server}_", NOT_PLAIN, limit=64, overflow="numbered", server_limit=13),
    max_tools=128,
    instructions="{text}",
    deferral=ToolSearch(
        rf"{CLAUDE_FROM_4}(?!haiku|(sonnet|opus)-4(-1)?$)|{GPT_FROM_5_4}",
        setting=lambda settings: DeferralSetting.off_if_false(settings, _TOOL_SEARCH),
    ),
    unseen="extensions, other profiles, dev containers and servers imported from other clients",
    unread_switches="the tool picker and servers disabled in the editor",
    client_info="Visual Studio Code",
    display=Display("structured", file_characters=8192),
)
