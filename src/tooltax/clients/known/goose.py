"""Reads the config and recipes of Goose, from its source."""

import re
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.config_files import ConfigFile, found_at, read_config
from tooltax.clients.dialect import NOT_ENABLED, Dialect, Unpacked, by_key_or_name, renamed_keys
from tooltax.clients.environment import ROAMING, XDG_CONFIG, Folder, Machine
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import ClientProfile
from tooltax.clients.settings import Settings
from tooltax.clients.variables import Expander, OutOfReach
from tooltax.errors import TooltaxError

_HOME = Folder(f"{XDG_CONFIG}/goose", f"{XDG_CONFIG}/goose", f"{ROAMING}/Block/goose/config")
_BUILT_IN = ("builtin", "platform", "frontend")
_VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}|\$(\w+)")


def _unpack(table: Any) -> Unpacked:
    """Yield the extensions that are MCP servers. A config has a map, and a recipe a list."""
    entries = by_key_or_name(table)
    return ((keys, raw) for keys, raw in entries if dig(raw, ("type",)) not in _BUILT_IN)


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    table = data.get("extensions")
    entries = by_key_or_name(table) if isinstance(table, dict | list) else ()
    is_own = any(
        dig(raw, ("type",)) in _BUILT_IN or dig(raw, ("cmd",)) or dig(raw, ("uri",))
        for _, raw in entries
    )
    return found_at("extensions", unpack=_unpack) if is_own else None


def _secrets(config: Path, machine: Machine) -> dict[str, str]:
    """Read the file that Goose uses where there is no keyring. The environment beats it."""
    stored = read_config(config.with_name("secrets.yaml"))
    return {name: str(value) for name, value in stored.items() if not machine.variable(name)}


def _translate(raw: Json, expander: Expander) -> Json:
    if raw.get("type") == "inline_python" or raw.get("socket"):
        raise OutOfReach("only Goose can run inline code or reach a socket. Save the server's list")
    raw = renamed_keys(raw, command="cmd", url="uri", envs="env")
    given, names = raw.get("envs") or {}, raw.get("env_keys") or []
    if not (isinstance(given, dict) and isinstance(names, list)):
        raise TooltaxError("`envs` must map names to values, and `env_keys` must list names")
    env = dict(given)
    for name in (str(name) for name in names if str(name) not in given):
        if (value := expander.variable(name) or expander.variable(name.upper())) is None:
            expander.unset.append(name)
        else:
            env[name] = value

    def value_of(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return expander.substituted.setdefault(name, str(env[name])) if name in env else match[0]

    # The URL and the headers are filled in from the entry's own variables alone.
    def filled(text: Any) -> Any:
        if isinstance(text, dict):
            return {key: filled(value) for key, value in text.items()}
        return _VARIABLE.sub(value_of, text) if isinstance(text, str) else text

    return raw | {
        "envs": env,
        "url": filled(raw.get("url")),
        "headers": filled(raw.get("headers")),
        # An empty list makes every tool available.
        "available_tools": raw.get("available_tools") or None,
    }


def _model(settings: Settings) -> str | None:
    in_files = settings.text("GOOSE_MODEL") or settings.text("settings", "goose_model")
    return settings.environ.get("GOOSE_MODEL") or in_files


PROFILE = ClientProfile(
    "goose",
    "Goose",
    "https://github.com/block/goose/blob/main/crates/goose/src/agents/extension.rs",
    read_only=True,
    files=(ConfigFile("user", _HOME / "config.yaml", ("extensions",), unpack=_unpack),),
    recognize=_recognize,
    dialect=Dialect(
        stored_variables=_secrets,
        env_key="envs",
        off=(NOT_ENABLED,),
        include_key="available_tools",
        translate=_translate,
        other_keys=("env_keys", "bundled", "client_id", "client_secret_key", "scopes"),
    ),
    chosen_model=_model,
    naming=Naming("{server}__", NOT_PLAIN),
    instructions="{text}",
    unseen="its built-in extensions",
    unread_switches="permission.yaml and secrets in the keyring",
)
