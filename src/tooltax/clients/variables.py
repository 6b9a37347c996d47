"""The variables that clients fill into their entries."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tooltax._util.reading import read_text
from tooltax._util.text import one_line
from tooltax.clients.machine import Machine
from tooltax.errors import TooltaxError

# Each form has one group, whose name starts with what fills it.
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
    forms: tuple[str, ...] = ()
    unset_is_empty: Literal["never", "in env and headers", "always"] = "never"
    """Elsewhere a variable that is not set stays as it was written."""
    empty_is_unset: bool = False
    """`${NAME:-default}` also takes the default for an empty variable, as a shell does."""


def variables_in(text: str, syntax: Syntax) -> list[str]:
    """The names of the environment variables that the text refers to."""
    matches = re.finditer("|".join(syntax.forms), text) if syntax.forms else ()
    names = []
    for match in matches:
        group = str(match.lastgroup)
        name = match[group].partition(":-")[0]
        # After a bare `$` or `%` there may be the rest of a password.
        plausible = match[0].endswith("}") or name.isupper() or name in os.environ
        if group.startswith(("env", "windows")) and plausible:
            names.append(name)
    return names


def read_referenced(path: Path) -> str:
    """A file that an entry names. Entries are read before consent, so none may block on a pipe."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise TooltaxError(f"the entry needs {one_line(str(path), 300)}, which is not a file")
    return read_text(path)


class Expander:
    """Fills in one entry's variables, and remembers which it met."""

    def __init__(self, syntax: Syntax, machine: Machine, config_folder: Path) -> None:
        self.substituted: dict[str, str] = {}
        self.unset: list[str] = []
        self._syntax = syntax
        self._machine = machine
        self._config_folder = config_folder

    def expand(self, text: str, *, in_table: bool = False) -> str:
        """`in_table`: the text is the value of a variable or a header."""
        forms = "|".join(self._syntax.forms)
        return re.sub(forms, lambda match: self._fill(match, in_table), text) if forms else text

    def variable(self, name: str) -> str | None:
        value = self._machine.variable(name)
        if value:
            self.substituted[name] = value
        return value

    def _fill(self, match: re.Match[str], in_table: bool) -> str:
        group = str(match.lastgroup)
        if group == "held":
            raise OutOfReach(
                f"only the client can fill in {one_line(match[0], 80)}. Write ${{env:NAME}} "
                "there instead, or name the server's command or URL"
            )
        if group == "editor":
            return self._editor_value(match[group])
        if group == "file":
            content = read_referenced(self._machine.path(match[group], self._config_folder))
            return self.substituted.setdefault(match[group], content.strip())
        if group == "windows" and not (in_table and self._machine.platform == "win32"):
            return match[0]
        name, has_default, default = match[group].partition(":-")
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
