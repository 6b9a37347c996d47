"""Reads the config and the server blocks of Continue, from its source."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import Dialect, Scope, Unpacked, by_key_or_name
from tooltax.clients.environment import Machine
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile
from tooltax.clients.settings import Settings
from tooltax.clients.variables import BRACED, Expander, OutOfReach, Syntax, optional_env_file

_HOME = "{CONTINUE_GLOBAL_DIR|~/.continue}"
_ROOTS = (("mcpServers",), ("experimental", "modelContextProtocolServers"))
_SECRET = r"\$\{\{\s*secrets\.(?P<required>[^{}\s]+)\s*\}\}"
_OTHER_TEMPLATE = r"(?P<held>\$\{\{[^{}]*\}\})"


def _unpack(table: Any) -> Unpacked:
    """Yield the entries. One that `uses` a block of the hub is named after that block."""
    for keys, raw in by_key_or_name(table):
        block = dig(raw, ("uses",))
        yield ((block,) if isinstance(block, str) else keys), raw


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    for root in _ROOTS:
        table = dig(data, root)
        if isinstance(table, list) and any(isinstance(raw, dict) for raw in table):
            return found_at(*root, unpack=_unpack)
    return None


def _secrets(config: Path, machine: Machine) -> dict[str, str]:
    """Read the `.env` files. A project's own never fill in the user's servers."""
    home = machine.locate(_HOME) or machine.home
    in_project = (machine.project / ".continue", machine.project)
    folders = (home,) if home in config.parents else (home, config.parent, *in_project)
    files = (optional_env_file(folder / ".env") for folder in folders)
    return {name: value for variables in files for name, value in variables.items()}


def _translate(raw: Json, expander: Expander) -> Json:
    if block := raw.get("uses"):
        raise OutOfReach(
            f"only Continue can fetch the block {one_line(str(block), 80)}. "
            "Write its command or URL there instead"
        )
    options = Settings((raw,)).merged("requestOptions")
    headers = Settings((raw, options)).merged("headers")
    if key := raw.get("apiKey"):
        headers = {"Authorization": f"Bearer {key}", **headers}
    unread = {f"requestOptions.{name}": options[name] for name in options if name != "headers"}
    return raw | unread | {"headers": headers}


def _model(settings: Settings) -> str | None:
    """Return the first model for chat, which is the one in use until another is picked."""
    models = settings.last("models")
    for model in models if isinstance(models, list) else ():
        name, roles = dig(model, ("model",)), dig(model, ("roles",))
        if isinstance(name, str) and (not isinstance(roles, list) or "chat" in roles):
            return name
    return None


_DIALECT = Dialect(
    Syntax((_SECRET, _OTHER_TEMPLATE)),
    stored_variables=_secrets,
    translate=_translate,
    other_keys=("requestOptions", "apiKey", "serverName"),
)
# Files that were written for other clients may be dropped into its folder as they are.
_JSON_DIALECT = replace(_DIALECT, variables=Syntax((_SECRET, BRACED)))


def _blocks(scope: Scope, folder: str) -> tuple[ConfigFile, ...]:
    return (
        ConfigFile(scope, f"{folder}/mcpServers/*.yaml", unpack=_unpack),
        ConfigFile(scope, f"{folder}/mcpServers/*.yml", unpack=_unpack),
        ConfigFile(scope, f"{folder}/mcpServers/*.json", unpack=_unpack, dialect=_JSON_DIALECT),
    )


PROFILE = ClientProfile(
    "continue",
    "Continue",
    "https://docs.continue.dev/customize/deep-dives/mcp",
    read_only=True,
    files=(
        ConfigFile("user", f"{_HOME}/config.yaml", unpack=_unpack),
        *_blocks("user", _HOME),
        *_blocks("project", ".continue"),
    ),
    recognize=_recognize,
    dialect=_DIALECT,
    chosen_model=_model,
    naming=Naming("{server}_", r"[^a-zA-Z0-9_]+"),
    unread_switches="tool policies in the editor",
)
