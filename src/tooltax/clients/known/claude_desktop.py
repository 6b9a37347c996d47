"""Describes Claude Desktop, from its docs and from users' reports."""

from tooltax.clients.config_files import ConfigFile
from tooltax.clients.dialect import Dialect
from tooltax.clients.environment import APPS
from tooltax.clients.profile import CLAUDE_FROM_4, ClientProfile, ToolSearch

_FILE = "Claude/claude_desktop_config.json"
_STORE_APP = "{LOCALAPPDATA|~/AppData/Local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"

PROFILE = ClientProfile(
    "claude-desktop",
    "Claude Desktop",
    "https://modelcontextprotocol.io/docs/develop/connect-local-servers",
    files=(
        ConfigFile("user", APPS / _FILE),
        ConfigFile("user", {"win32": f"{_STORE_APP}/{_FILE}"}, exclusive=True),
    ),
    known_as=("claude_desktop_config.json",),
    dialect=Dialect(inherits="", cwd_key=None),
    api="anthropic",
    # "Load tools when needed" is reported to be the default of its tool access setting.
    deferral=ToolSearch(CLAUDE_FROM_4, runs="claude"),
    unseen="connectors and extensions",
    unread_switches='switches in the app; with "Tools already loaded" there, every tool loads',
)
