"""Where a client runs: the facts that its paths and variables depend on."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

Platform = Literal["linux", "darwin", "win32"]
Reach = Literal["project", "repository", "everywhere"]

_MOVABLE = re.compile(r"\{(\w+)\|(.*)\}(.*)")


@dataclass(frozen=True)
class Machine:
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
        """`~` is the home folder. A relative path starts at `base`, else at the project."""
        if text == "~" or text.startswith(("~/", "~\\")):
            return self.home / text[2:]
        return (base or self.project) / text

    def locate(self, template: str) -> Path | None:
        """A template may start with `{NAME|fallback}`: that variable, else that template."""
        if not (match := _MOVABLE.fullmatch(template)):
            return self.path(template) if template else None
        name, fallback, rest = match.groups()
        if value := self.variable(name):
            return self.path(value + rest)
        return self.locate(fallback + rest) if fallback else None

    def folders(self, reach: Reach) -> list[Path]:
        """The folders that a client searches for project files, outermost first."""
        upwards = [self.project, *self.project.parents]
        if reach == "everywhere":
            return upwards[::-1]
        roots = (i for i, folder in enumerate(upwards) if os.path.lexists(folder / ".git"))
        return upwards[next(roots, 0) :: -1] if reach == "repository" else [self.project]
