"""The entry that starts the gateway, in a client's own dialect."""

import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tooltax._util.folders import expanded
from tooltax._util.programs import find_program
from tooltax.catalog import Json
from tooltax.clients import (
    PROJECT_VARIABLE,
    RELAY_PREFIX,
    ClientProfile,
    Entry,
    same_file,
    strings_in,
    variables_in,
)
from tooltax.errors import TooltaxError
from tooltax.install.survey import Survey

# Without them, the gateway would not find the cache and the logins that this command has used.
_OWN_SETTINGS = ("TOOLTAX_HOME", "TOOLTAX_ENCODER", "XDG_CACHE_HOME", "XDG_DATA_HOME", "HF_HOME")
# The client used these itself, to reach remote servers.
_NETWORK = re.compile(r"(?i)(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)")
_IN_A_CACHE = re.compile(r"[\\/](archive-v\d+|environments-v\d+|builds-v\d+|\.cache|Caches)[\\/]")


def own_command(config: Path) -> list[str]:
    """How to start this tooltax, from any folder and for as long as `config` lasts."""
    environment = Path(sys.prefix)
    tagged = any((folder / "CACHEDIR.TAG").is_file() for folder in environment.parents)
    if (
        tagged
        or _IN_A_CACHE.search(sys.prefix)
        or (_is_temporary(environment) > _is_temporary(config))
    ):
        raise TooltaxError(
            f"This tooltax runs from a temporary environment ({environment}), which the client "
            "would soon not find. Install it for good, as with `uv tool install` or `pipx "
            "install`, and run that one."
        )
    script = find_program("tooltax", sysconfig.get_path("scripts"))
    if not script:
        return [sys.executable, "-P", "-m", "tooltax"]  # -P: no module from the project's folder.
    # A link on PATH outlives an upgrade that moves the environment.
    linked = Path(find_program("tooltax") or script).absolute()
    return [
        str(linked) if same_file(linked, Path(script)) and not _is_temporary(linked) else script
    ]


def gateway_entry(
    survey: Survey, words: Sequence[str], moved: Sequence[Entry], earlier: Json
) -> Json:
    """`earlier` is the entry that it replaces. What the user has added to that remains."""
    profile, habits = survey.place.profile, survey.habits
    dialect = profile.dialect
    launch: Json = {"command": list(words)}
    if not habits.command_is_list:
        launch = {"command": words[0], "args": list(words[1:])}
    entry = habits.entry | earlier | launch
    entry |= _time_limits(survey, [earlier, *(each.raw for each in moved)])
    env = {name: _located(name) for name in _OWN_SETTINGS if _must_be_told(profile, name)}
    if habits.names_project == "always" or (
        habits.names_project != "never" and uses_project(moved)
    ):
        env[PROJECT_VARIABLE] = "${workspaceFolder}"
    names = _variables(profile, moved)
    if habits.relays:
        env |= {f"{RELAY_PREFIX}{name}": f"${{{name}}}" for name in names}
    elif names and dialect.passed_env_key:
        entry[dialect.passed_env_key] = list(
            dict.fromkeys([*_names(earlier.get(dialect.passed_env_key)), *names])
        )
    if env:
        given = earlier.get(dialect.env_key)
        entry[dialect.env_key] = (given if isinstance(given, dict) else {}) | env
    return entry


def _time_limits(survey: Survey, entries: Sequence[Json]) -> Json:
    """The longest of each, and never less than what a server without the key has."""
    limits = {}
    for limit in survey.habits.time_limits:
        shared = survey.setup.settings.last(*limit.setting) if limit.setting else None
        usual = shared if isinstance(shared, int | float) else limit.usual
        given = [each for raw in entries if isinstance(each := raw.get(limit.key), int | float)]
        if given or limit.always:
            limits[limit.key] = max([usual, *given])
    return limits


def uses_project(entries: Sequence[Entry]) -> bool:
    return any("${workspace" in text for entry in entries for _, text in strings_in(entry.raw))


def locations(profile: ClientProfile) -> dict[str, str]:
    """The variables that move the client's files, and are set."""
    names = re.findall(r"\{(\w+)\|", " ".join(str(kind.path) for kind in profile.files))
    return {name: _located(name) for name in names if os.environ.get(name)}


def _variables(profile: ClientProfile, entries: Sequence[Entry]) -> list[str]:
    dialect = profile.dialect
    names: list[str] = []
    for entry in entries:
        for keys, text in strings_in(entry.raw):
            is_name = keys[0] in (dialect.bearer_variable_key, dialect.header_variables_key)
            names += [text] if is_name else variables_in(text, dialect.variables)
        names += _names(entry.get(dialect.passed_env_key or ""))
        if any(map(entry.get, dialect.url_keys)):
            names += filter(_NETWORK.fullmatch, os.environ)
    return list(dict.fromkeys(names))


def _names(passed: Any) -> list[str]:
    return [text for keys, text in strings_in(passed) if keys in ((), ("name",))]


def _must_be_told(profile: ClientProfile, name: str) -> bool:
    """Servers inherit what the entry sets, so it sets others' variables only where none would."""
    passed_on = re.fullmatch(profile.dialect.inherits, name)
    return bool(os.environ.get(name)) and (name.startswith("TOOLTAX_") or not passed_on)


def _located(name: str) -> str:
    value = os.environ[name]
    return value if name == "TOOLTAX_ENCODER" else str(expanded(value).absolute())


def _is_temporary(path: Path) -> bool:
    return path.parent.resolve().is_relative_to(Path(tempfile.gettempdir()).resolve())
