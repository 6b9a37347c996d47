"""The columns of the client table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tooltax.clients.machine import Platform, Reach
from tooltax.clients.naming import Naming
from tooltax.clients.settings import DeferralSetting, Settings, Switches, always_defers, no_switches
from tooltax.clients.variables import Syntax

Scope = Literal["user", "project", "local", "managed"]
"""`local` is the user's own, for one project. Only `project` files are someone else's."""

THIS_PROJECT = "<project>"
"""In a root, the key that is the project's path."""


@dataclass(frozen=True)
class ConfigFile:
    scope: Scope
    path: str | Mapping[Platform, str]
    """A template for `Machine.locate`, which may end in `/*.json`. For the project scope, a path
    within the project."""
    root: tuple[str, ...] | None = ("mcpServers",)
    """The keys that lead to the entries. None for a file that holds only settings."""
    reach: Reach = "project"
    """How far above the project's folder the client looks for it."""
    may_be_bare: bool = False
    """The entries may also stand at the top of the file."""
    exclusive: bool = False
    """If it exists, no other file's entries count."""
    borrowed: bool = False
    """It is another client's file, so it does not show that this one is installed."""
    personal: bool = False
    """It is in the project's folder, but not meant to be committed."""
    section: str | None = None
    """The key under which `Settings` shows the file, if not at the top."""


@dataclass(frozen=True)
class Dialect:
    """How an entry is written. A key that is None is one that the client does not have."""

    variables: Syntax = field(default_factory=Syntax)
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


@dataclass(frozen=True)
class Deferral:
    """How a client holds definitions back until the model searches for them."""

    models: str = ""
    """A pattern for the start of the names of the models on which it does."""
    runs: str = ""
    """The same for all the models that it runs. With any other, one of its own is assumed."""
    from_tools: int = 0
    names_load: bool = True
    """Whether the model still sees each deferred tool's name."""
    always_load: tuple[str, object] | None = None
    """The key and value that exempt an entry."""
    always_load_meta: str | None = None
    """The key in a tool's `_meta` that exempts it."""
    setting: Callable[[Settings], DeferralSetting] = always_defers


@dataclass(frozen=True)
class ClientProfile:
    id: str
    title: str
    source: str
    files: tuple[ConfigFile, ...] = ()
    """Lowest precedence first."""
    known_as: tuple[str, ...] = ()
    """Endings of a path that mark a file as this client's, besides its project files."""
    dialect: Dialect = Dialect()
    switches: Callable[[Settings, str, str], Switches] = no_switches
    env_setting: str | None = None
    """The setting whose variables the client adds to its own environment."""
    naming: Naming = field(default_factory=Naming)
    api: Literal["anthropic", "openai-responses", "gemini"] | None = None
    """Its maker's, if it speaks only to that. Any other client may be set to any model."""
    default_model: str | None = None
    max_tools: int | None = None
    description_limit: int | None = None
    """Characters kept of a description, or of a server's instructions, that loads up front."""
    searched_description_limit: int | None = None
    """Characters kept of a description that a search loads."""
    description_limit_variable: str | None = None
    """The environment variable that overrides both."""
    loads_instructions: bool = False
    deferral: Deferral | None = None
    unseen: str = ""
    """Servers that the client may have, but no file that tooltax reads shows."""
    unread_switches: str = ""
    """Switches that the client may have set, but no file that tooltax reads shows."""
