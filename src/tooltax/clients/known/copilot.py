"""Describes GitHub's Copilot CLI, as seen in 1.0.102."""

import re

from tooltax._util.text import one_line
from tooltax.clients.approvals import LISTED_COMMANDS, SANDBOXED, Approvals, lists_commands
from tooltax.clients.config_files import ConfigFile
from tooltax.clients.dialect import Dialect, Entry
from tooltax.clients.environment import MAC_APPS, Folder
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import (
    CLAUDE_FROM_4,
    GPT_FROM_5_4,
    ClientProfile,
    ServerTools,
    ToolSearch,
)
from tooltax.clients.settings import DeferralSetting, Settings, Switches
from tooltax.clients.variables import BARE, BRACED, Syntax
from tooltax.results import Display

HOME = "{COPILOT_HOME|~/.copilot}"
_MANAGED = Folder(
    "/etc/github-copilot", f"{MAC_APPS}/GitHubCopilot", "C:/Program Files/GitHubCopilot"
)
# Those that it was seen to hold back. It passes on the rest, not only PATH as its docs say.
_SECRETS = (
    "(COPILOT_)?GITHUB_(PERSONAL_ACCESS_)?TOKEN|"
    "((AZURE_)?OPENAI|ANTHROPIC|COPILOT_PROVIDER)_API_KEY"
)

DIALECT = Dialect(
    Syntax((BRACED, BARE)),
    inherits=f"(?!({_SECRETS})$).*",
    include_key="tools",
    other_keys=("deferTools",),
)


def _switches(settings: Settings, entry: Entry) -> Switches:
    return Switches(entry.name in settings.strings("disabledMcpServers"))


def _model(settings: Settings) -> str | None:
    chosen = settings.environ.get("COPILOT_MODEL") or settings.text("model")
    return None if chosen == "auto" else chosen


def _listing(server: ServerTools) -> str:
    about = one_line(server.instructions.strip().partition("\n\n")[0], 160)
    heading = f"{server.name} MCP server{about and ' - '}{about}"
    names = "".join(f"- {tool}\n" for tool in server.tools)
    return f"{heading}. Tools prefixed with `{server.name}-`:\n{names}\n"


def _search_tool_and_its_reminder(model: str, defers: bool) -> int:
    """Count what deferral itself adds, as measured on a request for each family of models."""
    if not defers:
        return 0
    if re.match(r"claude-\w+-4(-[1-6])?$", model):  # The older tokenizer needs fewer tokens.
        return 370
    return 600 if model.startswith("claude") else 500


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    sandbox = settings.merged("sandbox")
    if sandbox.get("enabled") and sandbox.get("sandboxMcpServers") is not False:
        return Approvals(pinned=SANDBOXED)
    is_pinned = lists_commands(settings, "allowedMcpServers", "deniedMcpServers")
    return Approvals(pinned=LISTED_COMMANDS if is_pinned else "")


PROFILE = ClientProfile(
    "copilot",
    "Copilot CLI",
    "https://docs.github.com/en/copilot/concepts/agents/copilot-cli/tool-search",
    files=(
        ConfigFile("user", f"{HOME}/mcp-config.json"),
        ConfigFile("project", ".github/mcp.json", reach="repository", may_be_bare=True),
        ConfigFile("project", ".mcp.json", reach="repository", may_be_bare=True, borrowed=True),
        ConfigFile("user", f"{HOME}/settings.json", None),
        ConfigFile("project", ".github/copilot/settings.json", None, "repository"),
        ConfigFile(
            "project", ".github/copilot/settings.local.json", None, "repository", personal=True
        ),
        ConfigFile("managed", _MANAGED / "managed-settings.json", None),
    ),
    known_as=(".copilot/mcp-config.json",),
    dialect=DIALECT,
    history=(f"{HOME}/session-state",),
    switches=_switches,
    chosen_model=_model,
    approvals=_approvals,
    extension_files=tuple(
        f"{folder}/{files}"
        for folder in (HOME, ".github")
        for files in ("agents/*.md", "hooks/*.json")
    ),
    naming=Naming("{server}-", NOT_PLAIN, "-", limit=64, overflow="numbered"),
    deferral=ToolSearch(
        rf"{CLAUDE_FROM_4}|{GPT_FROM_5_4}",
        # It defers above 30 tools, and about 17 of those are its own.
        from_tools=14,
        listing=_listing,
        always_load=("deferTools", "never"),
        setting=lambda settings: DeferralSetting.off_if_false(settings, "toolSearch"),
    ),
    added_tokens=_search_tool_and_its_reminder,
    unseen="plugins and its built-in GitHub server",
    unread_switches="flags such as --deny-tool and --excluded-tools",
    display=Display(file_characters=20_480),
)
