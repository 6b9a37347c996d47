"""Describes an entry of a config file, and the dialect in which a client writes its entries."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tooltax.catalog import Json
from tooltax.clients.environment import Machine
from tooltax.clients.variables import Expander, Plugin, Syntax
from tooltax.errors import TooltaxError

Scope = Literal["user", "project", "local", "managed", "plugin"]
"""`local` is the user's own, for one project. Only `project` entries are someone else's."""

DISABLED, NOT_ENABLED = ("disabled", True), ("enabled", False)

_LAUNCH_KEYS = {"command", "url", "serverUrl", "httpUrl", "transport"}


@dataclass(frozen=True)
class Dialect:
    """How a client writes an entry. A key that is None is one that the client does not have."""

    variables: Syntax = field(default_factory=Syntax)
    stored_variables: Callable[[Path, Machine], Mapping[str, str]] = lambda file, machine: {}
    """Reads the variables that the client keeps in files, for the config at this path."""
    inherits: str = ".*"
    """A pattern for the client's own variables that a server gets, besides PATH, HOME and kin."""
    env_key: str = "env"
    cwd_key: str | None = "cwd"
    env_file_key: str | None = None
    passed_env_key: str | None = None
    """A list of more variables to pass on."""
    url_keys: tuple[str, ...] = ("url",)
    headers_key: str = "headers"
    bearer_variable_key: str | None = None
    header_variables_key: str | None = None
    headers_helper_key: str | None = None
    """A command that prints headers."""
    stdio_type: str = "stdio"
    """The `type` of an entry that has a command."""
    command_is_list: bool = False
    """`command` holds the arguments too, and there is no `args`."""
    splits_command: bool = False
    """A `command` with spaces and no `args` is a whole command line."""
    expands_home: bool = False
    """A command or argument may start with `~/`."""
    extends_path: bool = False
    """A PATH in the entry is added to the client's, where others replace it."""
    off: tuple[tuple[str, bool], ...] = ()
    """Keys, each with the value that switches the server off."""
    include_key: str | None = None
    exclude_keys: tuple[str, ...] = ()
    merges: bool = False
    """Entries of one name are merged key by key. Otherwise the strongest wins whole."""
    translate: Callable[[Json, Expander], Json] = lambda raw, expander: raw
    """Rewrites what the fields above cannot describe into the keys that they name."""
    other_keys: tuple[str, ...] = ()
    """The client's further keys that need no notice. Any other key of an entry gets one."""

    @property
    def keys(self) -> set[str | None]:
        """Returns every key that is read or known to be harmless."""
        return {
            *("type", "transport", "command", "args", "enabled", "disabled"),
            *(self.env_key, self.cwd_key, self.env_file_key, self.passed_env_key),
            *(self.headers_key, self.bearer_variable_key, self.header_variables_key),
            *(self.headers_helper_key, self.include_key),
            *self.url_keys,
            *self.exclude_keys,
            *self.other_keys,
        }


@dataclass(frozen=True)
class Entry:
    """One server as its file has it."""

    name: str
    """What the client calls the server."""
    raw: Any = field(repr=False)
    """Unexpanded, and not yet checked. It may hold credentials."""
    file: Path
    scope: Scope
    path: tuple[str, ...]
    """The keys that lead to it in the file, its name last."""
    record: Path | None = None
    """The install record that holds it, if it has moved behind the gateway."""
    error: str | None = None
    """Why the file that it stands for, such as a gateway's record, cannot be read."""
    dialect: Dialect | None = None
    """The dialect of its file, if that is not the client's usual one."""
    plugin: Plugin | None = None

    def get(self, key: str) -> Any:
        return self.raw.get(key) if isinstance(self.raw, dict) else None


Unpacked = Iterator[tuple[tuple[str, ...], Any]]
"""The entries of a table, each with the keys that lead to it there."""


def by_key(table: Any) -> Unpacked:
    """Yield the entries of the usual table, which maps names to servers."""
    if not isinstance(table, dict):
        raise TooltaxError("must map names to servers")
    for name, raw in table.items():
        # JSON has no comments, so people write them as keys.
        if not (isinstance(raw, str) and name.startswith(("/", "_", "#", "$"))):
            yield (name,), raw


def by_key_or_name(table: Any) -> Unpacked:
    """Yield the entries of a map, or of a list in which each has a `name`."""
    if not isinstance(table, list):
        yield from by_key(table)
        return
    seen = set()
    for number, raw in enumerate(table, 1):
        name = str((isinstance(raw, dict) and raw.get("name")) or f"server-{number}")
        yield (f"{name}-{number}" if name in seen else name,), raw
        seen.add(name)


def looks_like_entry(value: Any) -> bool:
    return isinstance(value, dict) and not _LAUNCH_KEYS.isdisjoint(value)


def holds_entries(table: Any) -> bool:
    return isinstance(table, dict) and any(map(looks_like_entry, table.values()))


def renamed_keys(raw: Json, **old_names: str) -> Json:
    """Return the entry with keys renamed, as `new="old"`. An entry that has both keeps both."""
    new_names = {old: new for new, old in old_names.items() if not raw.get(new)}
    kept = {key: value for key, value in raw.items() if key not in new_names}
    return kept | {new: raw[old] for old, new in new_names.items() if old in raw}
