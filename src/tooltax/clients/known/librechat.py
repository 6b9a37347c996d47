"""Reads the config of LibreChat, from its source."""

from pathlib import Path

from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at, is_yaml
from tooltax.clients.dialect import Dialect
from tooltax.clients.environment import Machine
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile
from tooltax.clients.settings import Settings
from tooltax.clients.variables import BRACED, Expander, OutOfReach, Syntax, optional_env_file

# LibreChat fills these in for each user who has logged in.
_USER_VALUE = r"(?P<held>\{\{[A-Za-z_]\w*\}\})"


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    is_own = is_yaml(path) and "version" in data and isinstance(data.get("mcpServers"), dict)
    return found_at("mcpServers") if is_own else None


def _env_file(config: Path, machine: Machine) -> dict[str, str]:
    stored = optional_env_file(config.with_name(".env"))
    return {name: value for name, value in stored.items() if machine.variable(name) is None}


def _translate(raw: Json, expander: Expander) -> Json:
    """Turn `apiKey` into the header that LibreChat sends."""
    entry = Settings((raw,))
    if not entry.merged("apiKey"):
        return raw
    if not (key := entry.text("apiKey", "key")):
        raise OutOfReach("each user gives LibreChat an own `apiKey`. Name the URL, with --header")
    scheme = entry.text("apiKey", "authorization_type") or "bearer"
    if scheme == "custom":
        header = {entry.text("apiKey", "custom_header") or "Authorization": key}
    else:
        header = {"Authorization": f"{scheme.title()} {key}"}
    return raw | {"headers": entry.merged("headers") | header}


PROFILE = ClientProfile(
    "librechat",
    "LibreChat",
    "https://github.com/danny-avila/LibreChat/blob/main/packages/data-provider/src/mcp.ts",
    read_only=True,
    files=(ConfigFile("project", "librechat.yaml"),),
    recognize=_recognize,
    dialect=Dialect(
        Syntax((BRACED, _USER_VALUE)),
        stored_variables=_env_file,
        inherits="",
        translate=_translate,
        other_keys=("apiKey", "startup", "chatMenu", "stderr", "customUserVars"),
    ),
    naming=Naming(suffix="_mcp_{server}"),
    unread_switches="the tools that each agent has selected",
)
