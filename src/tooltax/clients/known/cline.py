"""Describes Cline, as seen in its CLI 3.0.76 and in the schema of its extension."""

from tooltax.clients.approvals import listed_in_entry
from tooltax.clients.config_files import ConfigFile
from tooltax.clients.dialect import DISABLED, Dialect
from tooltax.clients.environment import APPS
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import ClientProfile
from tooltax.clients.settings import Settings
from tooltax.clients.variables import DOLLAR_ENV, Syntax

_FILE = "settings/cline_mcp_settings.json"
_DATA = "{CLINE_DATA_DIR|{CLINE_DIR|~/.cline}/data}"


def _model(settings: Settings) -> str | None:
    provider = settings.text("lastUsedProvider") or ""
    return settings.text("providers", provider, "settings", "model")


PROFILE = ClientProfile(
    "cline",
    "Cline",
    "https://docs.cline.bot/mcp/mcp-overview",
    files=(
        ConfigFile("user", APPS / f"Code/User/globalStorage/saoudrizwan.claude-dev/{_FILE}"),
        ConfigFile("user", "~/.cline/mcp.json"),
        ConfigFile("user", f"{{CLINE_MCP_SETTINGS_PATH|{_DATA}/{_FILE}}}", exclusive=True),
        ConfigFile("user", f"{_DATA}/settings/providers.json", None),
    ),
    known_as=("cline_mcp_settings.json", ".cline/mcp.json"),
    dialect=Dialect(
        Syntax((DOLLAR_ENV,)), off=(DISABLED,), other_keys=("transportType", "metadata")
    ),
    history=(f"{_DATA}/sessions",),
    chosen_model=_model,
    approvals=listed_in_entry,
    extension_files=("~/Documents/Cline/Hooks/*", "~/.cline/hooks/*", ".clinerules/hooks/*"),
    naming=Naming("{server}__", NOT_PLAIN, limit=64, overflow="hashed"),
    unseen="plugins",
)
