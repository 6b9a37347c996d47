"""Describes Windsurf, now Devin Desktop, and its agent Devin Local, from their docs."""

from tooltax.clients.approvals import listed_in_entry
from tooltax.clients.config_files import ConfigFile
from tooltax.clients.dialect import DISABLED, Dialect
from tooltax.clients.environment import ROAMING, XDG_CONFIG, Folder
from tooltax.clients.known.claude_code import deny_rules
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile, ToolSearch
from tooltax.clients.settings import Switches
from tooltax.clients.variables import DOLLAR_ENV, DOLLAR_FILE, Syntax

_DEVIN = Folder(f"{XDG_CONFIG}/devin", "~/.config/devin", f"{ROAMING}/devin")

PROFILE = ClientProfile(
    "windsurf",
    "Windsurf",
    "https://docs.devin.ai/cli/extensibility/mcp/configuration",
    files=(
        # Servers first stood in `config.json`, which still has the permissions and the model.
        ConfigFile("user", _DEVIN / "config.json"),
        ConfigFile("user", "~/.codeium/windsurf/mcp_config.json"),
        ConfigFile("user", _DEVIN / "mcp_config.json"),
        ConfigFile("project", ".devin/config.json"),
        ConfigFile("project", ".devin/mcp_config.json"),
        ConfigFile("project", ".devin/config.local.json", personal=True),
        ConfigFile("project", ".devin/mcp_config.local.json", personal=True),
        ConfigFile("user", _DEVIN / "config.json", None),
        ConfigFile("project", ".devin/config.json", None),
    ),
    known_as=("windsurf/mcp_config.json", "devin/mcp_config.json", "devin/config.json"),
    dialect=Dialect(
        Syntax((DOLLAR_ENV, DOLLAR_FILE), unset_is_empty="always"),
        url_keys=("serverUrl", "url"),
        off=(DISABLED,),
        exclude_keys=("disabledTools",),
        other_keys=("registry",),
    ),
    switches=lambda settings, entry: Switches(rules=deny_rules(settings)),
    chosen_model=lambda settings: settings.text("agent", "model"),
    approvals=listed_in_entry,
    extension_files=("~/.codeium/windsurf/hooks.json", ".windsurf/hooks.json"),
    naming=Naming("mcp__{server}__"),
    # The model asks for a server's tools when it wants them.
    deferral=ToolSearch(listing=lambda server: f"{server.name}\n", names_load=False),
    unseen="servers that Devin Local imports from other clients' files",
)
