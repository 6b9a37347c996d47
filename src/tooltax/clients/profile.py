"""Defines what a client's module says about it. docs/architecture.md shows how to add one."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tooltax.catalog import Json
from tooltax.clients.approvals import Approvals
from tooltax.clients.config_files import ConfigFile, Layer
from tooltax.clients.dialect import Dialect, Entry, Scope
from tooltax.clients.environment import Machine
from tooltax.clients.naming import Naming
from tooltax.clients.settings import DeferralSetting, Setting, Settings, Switches
from tooltax.results import Display

CLAUDE_FROM_4 = r"claude-(?![123]|instant)"
GPT_FROM_5_4 = r"gpt-(5\.([4-9]|\d\d)|[6-9]|\d\d)"


@dataclass(frozen=True)
class ServerTools:
    """One server, and some of its tools, under the client's own names."""

    name: str
    tools: Sequence[str]
    """The tools' names without the client's prefix."""
    naming: Naming
    instructions: str = ""

    @property
    def full_names(self) -> list[str]:
        return [self.naming.full(self.name, tool) for tool in self.tools]


def list_names(server: ServerTools) -> str:
    """List deferred tools as most clients do, with each name on a line."""
    return "".join(f"{server.naming.shown(server.name, tool)}\n" for tool in server.tools)


@dataclass(frozen=True)
class ToolSearch:
    """How a client holds definitions back until the model searches for them."""

    models: str = ""
    """A pattern for the start of the names of the models on which it does."""
    runs: str = ""
    """The same for all the models that it runs. With any other, one of its own is assumed."""
    from_tools: int = 0
    listing: Callable[[ServerTools], str] = list_names
    """Writes the text that stands in for one server's deferred tools."""
    names_load: bool = True
    """Whether that text has each deferred tool's name."""
    keeps_instructions: bool = True
    """Whether a deferred server's instructions still load whole, if they otherwise would."""
    always_load: tuple[str, object] | None = None
    """The key and value that exempt an entry."""
    always_load_meta: str | None = None
    """The key in a tool's `_meta` that exempts it."""
    setting: Callable[[Settings], DeferralSetting] = lambda settings: DeferralSetting()


@dataclass(frozen=True)
class Plugins:
    """How a client's plugins or extensions bring servers."""

    installed: Callable[[list[Layer], Machine], Iterable[Entry]]
    """Finds the entries of those that are installed and switched on."""
    in_file: Callable[[Path, Json, Machine], list[Entry] | None]
    """Reads a file that the user has named, or returns None if it belongs to no plugin."""


@dataclass(frozen=True)
class ClientProfile:
    """All that tooltax knows of one client. Only the first three fields are required."""

    id: str
    title: str
    source: str
    """The public page against which the profile was checked."""
    read_only: bool = False
    """tooltax reads its config, but neither installs there nor checks tools against its limits."""

    files: tuple[ConfigFile, ...] = ()
    """Lowest precedence first."""
    known_as: tuple[str, ...] = ()
    """Endings of a path that mark a file as this client's, besides its project files."""
    recognize: Callable[[Path, Json], ConfigFile | None] = lambda path, data: None
    """Says where the entries are in a file at any other path, if its content is this client's."""
    plugins: Plugins | None = None
    dialect: Dialect = field(default_factory=Dialect)
    env_setting: str | None = None
    """The setting whose variables the client adds to its own environment."""
    history: tuple[str, ...] = ()
    """The folders that hold its past sessions, as templates for `Machine.locate`."""

    switches: Callable[[Settings, Entry], Switches] = lambda settings, entry: Switches()
    """Reads what the settings outside an entry switch off."""
    switch_off: Callable[[Settings, ServerTools, bool], list[Setting]] | None = None
    """Writes the settings that switch these tools off, which may be all that the server has.

    Without it, the dialect's lists of tools are used.
    """
    switches_file: str | None = None
    """Where those settings belong, if not in the file of the server's entry."""

    approvals: Callable[[Settings, Entry], Approvals] = lambda settings, entry: Approvals()
    """Reads which of a server's calls run unasked."""
    approves_whole_servers: bool = False
    """Whether those settings can allow every tool of a server, later ones included."""
    rule_files: tuple[ConfigFile, ...] = ()
    """More files with approvals, which only `install` reads."""
    extension_files: tuple[str, ...] = ()
    """Patterns for the user's agents and scripts, which may pick tools or read their results."""
    hook_files: Mapping[Scope, str] = field(default_factory=dict)
    """The settings that take a hook which replaces a result, if the client has such hooks."""

    default_model: str | None = None
    """The model that it runs unless it is set to another. None if that is not known."""
    chosen_model: Callable[[Settings], str | None] = lambda settings: None
    api: Literal["anthropic", "openai-responses", "gemini"] | None = None
    """Its maker's, if it speaks only to that. Any other client may be set to any model."""
    naming: Naming = field(default_factory=Naming)
    max_tools: int | None = None
    description_limit: int | None = None
    """Characters kept of a description, or of a server's instructions, that loads up front."""
    searched_description_limit: int | None = None
    """Characters kept of a description that a search loads."""
    description_limit_variable: str | None = None
    """The environment variable that overrides both."""
    instructions: str | None = None
    """How it shows a server's instructions, with `{server}` and `{text}`. None if it does not."""
    deferral: ToolSearch | None = None
    added_tokens: Callable[[str, bool], int] = lambda model, defers: 0
    """Says how many tokens of its own tools and text it adds once it has any server.

    It is given the model's name, and whether the client defers.
    """
    added_tokens_per_tool: int = 0
    """What it adds to each definition that it loads, besides the prefix."""

    client_info: str | None = None
    """The name by which it introduces itself to a server."""
    display: Display = field(default_factory=Display)
    """What it shows the model of a tool's result."""
    code_mode_variable: str = ""
    """The variable with which it hands results to scripts instead."""
    code_mode_from: int | None = None
    """The major version from which it does so by default."""

    unseen: str = ""
    """Servers that the client may have, but no file that tooltax reads shows."""
    unread_switches: str = ""
    """Switches that the client may have set, but no file that tooltax reads shows."""

    @property
    def loads_instructions(self) -> bool:
        return self.instructions is not None

    def display_in(self, version: object) -> Display:
        """Return what this version shows of a result. It may be a whole line of `--version`."""
        major = re.search(r"(\d{1,9})\.\d", str(version))
        is_later = major and self.code_mode_from and int(major[1]) >= self.code_mode_from
        return Display("script") if is_later else self.display
