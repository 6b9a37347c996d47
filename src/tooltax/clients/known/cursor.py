"""Describes Cursor, from its docs and from users' reports."""

from tooltax.clients.config_files import ConfigFile
from tooltax.clients.dialect import DISABLED, Dialect
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile, ToolSearch
from tooltax.clients.variables import DOLLAR_ENV, EDITOR, HELD, Syntax

PROFILE = ClientProfile(
    "cursor",
    "Cursor",
    "https://cursor.com/docs/mcp",
    files=(ConfigFile("user", "~/.cursor/mcp.json"), ConfigFile("project", ".cursor/mcp.json")),
    dialect=Dialect(
        Syntax((EDITOR, HELD, DOLLAR_ENV), unset_is_empty="always"),
        env_file_key="envFile",
        splits_command=True,
        expands_home=True,
        off=(DISABLED,),
        other_keys=("auth",),
    ),
    extension_files=("~/.cursor/hooks.json", ".cursor/hooks.json"),
    naming=Naming("{server}_", limit=60, overflow="dropped"),
    deferral=ToolSearch(),
    unseen="plugins and extensions",
    unread_switches="switches in the editor",
)
