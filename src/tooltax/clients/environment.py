"""Describes the machine on which a client runs, and resolves the paths of its files there."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

Platform = Literal["linux", "darwin", "win32"]
Reach = Literal["project", "repository", "everywhere"]

XDG_CONFIG = "{XDG_CONFIG_HOME|~/.config}"
MAC_APPS = "/Library/Application Support"
ROAMING = "{APPDATA|~/AppData/Roaming}"
PROGRAM_DATA = "{PROGRAMDATA|C:/ProgramData}"

_MOVABLE = re.compile(r"\{(\w+)\|(.*)\}(.*)")


@dataclass(frozen=True)
class Folder:
    """A folder that has another path on each platform. `folder / "name"` is a file in it."""

    linux: str
    darwin: str
    win32: str

    def __truediv__(self, name: str) -> dict[Platform, str]:
        return {
            "linux": f"{self.linux}/{name}",
            "darwin": f"{self.darwin}/{name}",
            "win32": f"{self.win32}/{name}",
        }


APPS = Folder(XDG_CONFIG, f"~{MAC_APPS}", ROAMING)
"""Where desktop applications keep the user's settings."""


@dataclass(frozen=True)
class Machine:
    """The folders and variables that a client sees."""

    home: Path
    project: Path
    """The folder that the client has open."""
    platform: Platform = "linux"
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    working: Path | None = None
    """The folder in which the client starts servers, if it is not the project."""

    @classmethod
    def current(cls) -> Self:
        platforms: dict[str, Platform] = {"darwin": "darwin", "win32": "win32"}
        return cls(Path.home(), Path.cwd(), platforms.get(sys.platform, "linux"), dict(os.environ))

    def variable(self, name: str) -> str | None:
        return self.environ.get(name.upper() if self.platform == "win32" else name)

    def path(self, text: str, base: Path | None = None) -> Path:
        """Resolve a path in which `~` is the home folder, against `base` or else the project."""
        if text == "~" or text.startswith(("~/", "~\\")):
            return self.home / text[2:]
        return (base or self.project) / text

    def locate(self, template: str) -> Path | None:
        """Resolve a path template, or return None if it names nothing here.

        A template may start with `{NAME|fallback}`, which stands for that variable if it is set.
        """
        if not (match := _MOVABLE.fullmatch(template)):
            return self.path(template) if template else None
        name, fallback, rest = match.groups()
        if value := self.variable(name):
            return self.path(value + rest)
        return self.locate(fallback + rest) if fallback else None

    def folders(self, reach: Reach) -> list[Path]:
        """Return the folders that a client searches for project files, outermost first."""
        upwards = [self.project, *self.project.parents]
        if reach == "everywhere":
            return upwards[::-1]
        roots = (i for i, folder in enumerate(upwards) if os.path.lexists(folder / ".git"))
        return upwards[next(roots, 0) :: -1] if reach == "repository" else [self.project]


def same_file(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
