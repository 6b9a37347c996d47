"""Reads a config file of no known client, by what the dialects agree on."""

from pathlib import Path

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients import variables
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import (
    DISABLED,
    NOT_ENABLED,
    Dialect,
    by_key,
    holds_entries,
    renamed_keys,
)
from tooltax.clients.profile import ClientProfile
from tooltax.clients.variables import Expander, Syntax


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    if data.get("mcpServers") is not None:
        return found_at("mcpServers")
    for root in (("mcp_servers",), ("servers",), ("mcp", "servers")):
        if holds_entries(dig(data, root)):
            return found_at(*root)
    # Any JSON may hold some object with a `url`, so a bare map must hold nothing but objects.
    if holds_entries(data) and all(isinstance(raw, dict) for _, raw in by_key(data)):
        return found_at()
    return None


def _translate(raw: Json, expander: Expander) -> Json:
    return renamed_keys(raw, env="environment", includeTools="enabled_tools")


UNKNOWN_CLIENT = ClientProfile(
    "config",
    "This client",
    "https://modelcontextprotocol.io/docs/develop/connect-local-servers",
    recognize=_recognize,
    dialect=Dialect(
        Syntax(
            (variables.EDITOR, variables.HELD, variables.DOLLAR_ENV, variables.BRACED),
            empty_is_unset=True,
        ),
        env_file_key="envFile",
        url_keys=("httpUrl", "serverUrl", "url"),
        off=(DISABLED, NOT_ENABLED),
        include_key="includeTools",
        exclude_keys=("excludeTools", "disabledTools", "disabled_tools"),
        translate=_translate,
    ),
)
