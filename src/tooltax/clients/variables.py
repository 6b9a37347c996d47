"""Fills in the variables that clients allow in their entries."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tooltax._util.reading import read_text
from tooltax._util.text import one_line
from tooltax.clients.environment import Machine
from tooltax.errors import TooltaxError

# Each form has one group, whose name starts with what fills it. `held` is a value that only the
# client has, and `required` is a variable without which the client does not start the server.
BRACED = r"\$\{(?P<env_braced>[A-Za-z_]\w*(?::-[^{}]*)?)\}"
BARE = r"\$(?P<env_bare>[A-Za-z_]\w*)"
PERCENT = r"%(?P<windows>[A-Za-z_]\w*)%"
DOLLAR_ENV = r"\$\{env:(?P<env>[^{}]+)\}"
DOLLAR_FILE = r"\$\{file:(?P<file>[^{}]+)\}"
PLAIN_ENV = r"\{env:(?P<env>[^{}]+)\}"
PLAIN_FILE = r"\{file:(?P<file>[^{}]+)\}"
EDITOR = r"\$\{(?P<editor>userHome|workspace(?:Root|Folder(?:Basename)?)|pathSeparator|/)\}"
HELD = r"\$\{(?P<held>(?:input|command|config|workspaceFolder):[^{}]*)\}"


class OutOfReach(TooltaxError):
    """The entry is sound, but needs something that only its client has."""


@dataclass(frozen=True)
class Syntax:
    """The forms of variable that a client fills in, and what it does with one that is not set."""

    forms: tuple[str, ...] = ()
    unset_is_empty: Literal["never", "in env and headers", "always"] = "never"
    """Elsewhere a variable that is not set stays as it was written."""
    empty_is_unset: bool = False
    """`${NAME:-default}` also takes the default for an empty variable, as a shell does."""


@dataclass(frozen=True, repr=False)
class Plugin:
    """What an entry gets from the plugin or extension that brings it."""

    paths: Mapping[str, str] = field(default_factory=dict)
    """The values of placeholders such as the plugin's own folder, by the name in `${NAME}`."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The variables that the user has set for the plugin. They may be secrets."""
    env: Mapping[str, str] = field(default_factory=dict)
    """What is added to the server's environment."""
    excluded: tuple[str, ...] = ()
    """The tools that the plugin switches off."""


def read_referenced(path: Path) -> str:
    """Read a file that an entry names. This precedes consent, so it never waits on a pipe."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise TooltaxError(f"the entry needs {one_line(str(path), 300)}, which is not a file")
    return read_text(path)


def read_env_file(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    text = io.StringIO(read_referenced(path), newline=None)
    values = dotenv_values(stream=text, interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def optional_env_file(path: Path) -> dict[str, str]:
    return read_env_file(path) if os.path.isfile(path) else {}  # noqa: PTH113


class Expander:
    """Fills in one entry's variables, and remembers which it met."""

    def __init__(
        self, syntax: Syntax, machine: Machine, config_folder: Path, plugin: Plugin
    ) -> None:
        self.substituted: dict[str, str] = {}
        self.unset: list[str] = []
        self._syntax = syntax
        self._machine = machine
        self._config_folder = config_folder
        self._plugin = plugin
        names = "|".join(map(re.escape, plugin.paths))
        paths = [rf"\$\{{(?P<path>{names})\}}"] if names else []
        self._forms = "|".join([*paths, *syntax.forms])

    def expand(self, text: str, *, in_table: bool = False) -> str:
        """Return the text with its variables filled in.

        `in_table` says that the text is the value of an environment variable or a header.
        """
        if not self._forms:
            return text
        return re.sub(self._forms, lambda match: self._fill(match, in_table), text)

    def variable(self, name: str) -> str | None:
        value = self._plugin.options.get(name, self._machine.variable(name))
        if value:
            self.substituted[name] = value
        return value

    def _fill(self, match: re.Match[str], in_table: bool) -> str:
        group = str(match.lastgroup)
        if group == "path":
            return self._plugin.paths[match[group]]
        if group == "held":
            instead = "${env:NAME}" if DOLLAR_ENV in self._syntax.forms else "its value"
            raise OutOfReach(
                f"only the client can fill in {one_line(match[0], 80)}. Write {instead} "
                "there instead, or name the server's command or URL"
            )
        if group == "required":
            if (value := self.variable(match[group])) is None:
                raise OutOfReach(f"{one_line(match[0], 80)} has no value that tooltax can read")
            return value
        if group == "editor":
            return self._editor_value(match[group])
        if group == "file":
            content = read_referenced(self._machine.path(match[group], self._config_folder))
            return self.substituted.setdefault(match[group], content.strip())
        if group == "windows" and not (in_table and self._machine.platform == "win32"):
            return match[0]
        return self._environment_value(match, in_table)

    def _environment_value(self, match: re.Match[str], in_table: bool) -> str:
        name, has_default, default = match[str(match.lastgroup)].partition(":-")
        value = self.variable(name)
        if has_default and (value is None or self._syntax.empty_is_unset):
            return value or default
        if value is not None:
            return value
        # After a bare `$` or `%` there may be the rest of a password, which no notice may show.
        if match[0].endswith("}"):
            self.unset.append(name)
        emptied = self._syntax.unset_is_empty
        return "" if emptied == "always" or (in_table and emptied != "never") else match[0]

    def _editor_value(self, name: str) -> str:
        project = self._machine.project
        values = {
            "userHome": str(self._machine.home),
            "workspaceFolder": str(project),
            "workspaceRoot": str(project),
            "workspaceFolderBasename": project.name,
        }
        return values.get(name, os.sep)
