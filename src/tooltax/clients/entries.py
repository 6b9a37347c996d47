"""Turns one entry of a config, in any client's dialect, into the way to reach its server."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from tooltax._util.text import one_line
from tooltax.catalog import Command, Json, Remote, Server, ServerSpec, ToolFilter
from tooltax.clients.config_files import is_file
from tooltax.clients.dialect import Dialect, Entry
from tooltax.clients.environment import Machine
from tooltax.clients.profile import ClientProfile
from tooltax.clients.variables import Expander, OutOfReach, Plugin, read_env_file
from tooltax.clients.wrapped_entry import Wrapper
from tooltax.errors import TooltaxError

_TRANSPORTS: dict[str, Literal["auto", "http", "sse"]] = {
    "": "auto",
    "remote": "auto",
    "http": "http",
    "streamablehttp": "http",
    "sse": "sse",
}
# Labels, time limits, approvals and login details change neither a server nor its tools.
_HARMLESS_KEYS = re.compile(
    r"(?i)[/_#$].*|.*(timeout|approv|oauth|icon|comment|description|display_?name).*|"
    r"name|title|id|version|source|notes?|trust|always_?allow|required"
)


@dataclass(frozen=True)
class ConfiguredServer:
    """An entry, and what came of reading it."""

    entry: Entry
    """Where the client merges entries of one name, `raw` is the merger, placed at the strongest."""
    member: ServerSpec | Server
    """How to reach it, or a `failed` or `skipped` server that says why not."""
    unset: tuple[str, ...] = ()
    """The variables that it uses, and that are not set."""
    unread: tuple[str, ...] = ()
    """Its keys that were not applied, and that may change what the server is or offers."""
    wrapper: Wrapper | None = None
    """The `tooltax wrap` in front of it. `entry` and `member` are still the server's own."""


def resolve_entry(profile: ClientProfile, entry: Entry, machine: Machine) -> ConfiguredServer:
    """Read an entry as the client would on `machine`. It launches nothing, and never raises."""
    dialect, plugin = entry.dialect or profile.dialect, entry.plugin or Plugin()
    try:
        options = {**dialect.stored_variables(entry.file, machine), **plugin.options}
        plugin = replace(plugin, options=options)
        expander = Expander(dialect.variables, machine, entry.file.parent, plugin)
        raw = dialect.translate(_flat(entry.raw), expander)
        reader = _EntryReader(raw, dialect, machine, expander, plugin)
        spec = ServerSpec(entry.name, reader.launch(), reader.tool_filter(), expander.substituted)
    except TooltaxError as error:
        status: Literal["skipped", "failed"] = (
            "skipped" if isinstance(error, OutOfReach) else "failed"
        )
        reason = f"{entry.file}: {str(error).rstrip('.')}."
        return ConfiguredServer(entry, Server(entry.name, status=status, error=reason))
    unset = tuple(dict.fromkeys(expander.unset))
    return ConfiguredServer(entry, spec, unset, _unread_keys(raw, dialect))


def command_words(raw: Any) -> list[str]:
    """Return the program and its arguments, unexpanded, or nothing if the entry has none."""
    flat = _flat(raw) if isinstance(raw, dict) else {}
    parts = (flat.get("command") or flat.get("cmd"), flat.get("args"))
    words = (word for part in parts for word in (part if isinstance(part, list) else [part]))
    return [word for word in words if isinstance(word, str) and "\0" not in word]


def _unread_keys(raw: Json, dialect: Dialect) -> tuple[str, ...]:
    """Return the keys that say something, and are neither read nor known to be harmless."""
    known = dialect.keys
    return tuple(
        key
        for key, value in raw.items()
        if value and value != ["*"] and key not in known and not _HARMLESS_KEYS.fullmatch(key)
    )


def _flat(raw: Any) -> Json:
    """Lift a launch that is nested under `transport` or `command` to the top of the entry."""
    if not isinstance(raw, dict):
        raise TooltaxError("the entry must be an object with a `command` or a `url`")
    if isinstance(transport := raw.get("transport"), dict):
        return raw | transport
    if isinstance(command := raw.get("command"), dict):
        rest = {key: value for key, value in command.items() if key != "path"}
        return raw | rest | {"command": command.get("path")}
    return raw


@dataclass(frozen=True, repr=False)
class _EntryReader:
    """Reads an entry's keys. Its errors name keys and never values, which may be credentials."""

    raw: Json
    dialect: Dialect
    machine: Machine
    expander: Expander
    plugin: Plugin

    def launch(self) -> Command | Remote:
        named = self.raw.get("type") or self.raw.get("transport") or ""
        kind = re.sub(r"[-_]", "", named).lower() if isinstance(named, str) else ""
        url_key = next((key for key in self.dialect.url_keys if self.raw.get(key)), None)
        if self.raw.get("command") and not (url_key and kind and kind in _TRANSPORTS):
            return self._command()
        if url_key:
            return self._remote(url_key, "http" if url_key == "httpUrl" else kind)
        if "settings" in self.raw or self.raw.get("source") == "extension" or kind == "sdk":
            raise OutOfReach(
                "the client itself provides this server. "
                "Give it a `command`, or name its command after --"
            )
        raise TooltaxError(f"the entry needs a `command` or a `{self.dialect.url_keys[0]}`")

    def tool_filter(self) -> ToolFilter:
        include = self._names(self.dialect.include_key)
        exclude = [name for key in self.dialect.exclude_keys for name in self._names(key) or ()]
        exclude += self.plugin.excluded
        if include is None or "*" in include:
            return ToolFilter(None, tuple(exclude))
        # A name may be followed by a rule on its arguments, as in `name(anything)`.
        return ToolFilter(tuple(name.partition("(")[0] for name in include), tuple(exclude))

    def _command(self) -> Command:
        program, *args = map(self._from_home, self._command_words() + self._texts("args"))
        passed = self._passed_names()
        inherited = {
            name: value
            for name, value in self.machine.environ.items()
            if name in passed or re.fullmatch(self.dialect.inherits, name)
        }
        env = self._environment()
        folder = self.machine.path(
            self._optional(self.dialect.cwd_key) or ".", self.machine.working
        )
        cwd = None if folder == Path.cwd() else str(folder)
        return Command(program, tuple(args), env, inherited, cwd)

    def _from_home(self, word: str) -> str:
        at_home = self.dialect.expands_home and re.match(r"~($|[/\\])", word)
        return f"{self.machine.home}{word[1:]}" if at_home else word

    def _environment(self) -> dict[str, str]:
        from_file, given = self._env_file(), self._table(self.dialect.env_key)
        if self.dialect.extends_path and (earlier := self.machine.variable("PATH")):
            for name in (name for name in given if name.upper() == "PATH"):
                given[name] = from_file.get(name, earlier) + os.pathsep + given[name]
        return {**self.plugin.env, **from_file, **given}

    def _command_words(self) -> list[str]:
        if isinstance(self.raw["command"], list):
            return self._texts("command")
        command = self._text(self.raw["command"], "command")
        if self.dialect.splits_command and not self.raw.get("args") and not is_file(command):
            try:
                return shlex.split(command.replace("\\", "\\\\")) or [command]
            except ValueError:
                raise TooltaxError("`command` has an unclosed quote") from None
        return [command]

    def _passed_names(self) -> list[Any]:
        """Return the variables to pass on. Each is given as a name, or as a table with one."""
        items = self._typed(self.dialect.passed_env_key, list, "a list") or []
        names = [item.get("name") if isinstance(item, dict) else item for item in items]
        return [name for name in names if isinstance(name, str) and self.expander.variable(name)]

    def _env_file(self) -> dict[str, str]:
        name = self._optional(self.dialect.env_file_key)
        return read_env_file(self.machine.path(name)) if name else {}

    def _remote(self, url_key: str, kind: str) -> Remote:
        url = self._text(self.raw[url_key], url_key).strip()
        if (helper := self.dialect.headers_helper_key) and self.raw.get(helper):
            raise OutOfReach(
                f"tooltax does not run `{helper}`. Write the headers into the entry, "
                "or name the URL, with --header"
            )
        if re.match(r"(?i)(wss?|unix|pipe):", url):
            raise OutOfReach("tooltax speaks only stdio, Streamable HTTP and SSE. Save its list")
        if not re.match(r"(?i)https?://[^/]", url):
            unset = "".join(f", and {name} is not set" for name in self.expander.unset[:1])
            error = OutOfReach if unset else TooltaxError
            raise error(f"`{url_key}` must start with http:// or https://{unset}")
        return Remote(url, self._headers(), _TRANSPORTS.get(kind, "auto"))

    def _headers(self) -> dict[str, str]:
        headers = self._table(self.dialect.headers_key)
        for header, name in self._table(self.dialect.header_variables_key).items():
            if value := self.expander.variable(name):
                headers[header] = value
        if name := self._optional(self.dialect.bearer_variable_key) or "":
            if not (token := self.expander.variable(name)):
                # A token pasted here by mistake must not be shown.
                which = name if re.fullmatch(r"[A-Z][A-Z_\d]{,60}", name) else "its variable"
                raise OutOfReach(f"`{self.dialect.bearer_variable_key}` needs {which} to be set")
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def _names(self, key: str | None) -> tuple[str, ...] | None:
        names = self._typed(key, list, "a list of tool names")
        return None if names is None else tuple(map(str, names))

    def _texts(self, key: str) -> list[str]:
        return [self._text(item, key) for item in self._typed(key, list, "a list") or []]

    def _table(self, key: str | None) -> dict[str, str]:
        table = self._typed(key, dict, "an object of names and values") or {}
        return {
            name: self._text(value, f"{key}.{one_line(name, 60)}", in_table=True)
            for name, value in table.items()
            if value is not None
        }

    def _optional(self, key: str | None) -> str | None:
        return self._text(self.raw[key], key) if key and self.raw.get(key) else None

    def _typed(self, key: str | None, kind: type, description: str) -> Any:
        value = self.raw.get(key) if key else None
        if not (value is None or isinstance(value, kind)):
            raise TooltaxError(f"`{key}` must be {description}")
        return value

    def _text(self, value: Any, key: str, *, in_table: bool = False) -> str:
        if isinstance(value, bool | int | float):
            return str(value).lower()
        if not isinstance(value, str) or "\0" in value:
            raise TooltaxError(f"`{key}` must hold text")
        return self.expander.expand(value, in_table=in_table)
