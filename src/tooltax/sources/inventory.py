"""The servers that the sources name, before any is launched."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tooltax._util.text import one_line
from tooltax.catalog import Command, Server, ServerSpec

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup

_LONGEST_EFFECT = 2000


@dataclass(frozen=True)
class ProjectFile:
    """A project's config that was merely found: someone else's code, launched only after a yes."""

    path: Path
    specs: tuple[ServerSpec, ...]

    def describe(self) -> str:
        """What a yes would do, without secrets."""
        heading = f"{one_line(str(self.path))} belongs to this project. To list its tools, tooltax:"
        return "\n".join([heading, *map(_effect, self.specs)])


def _effect(spec: ServerSpec) -> str:
    from tooltax.connect import redactor_for

    launch = spec.launch
    if isinstance(launch, Command):
        action, names = f"runs {shlex.join([launch.program, *launch.args])}", [*launch.env]
    else:
        action, names = f"connects to {launch.url}", [*launch.headers]
    settings = f", setting {', '.join(names)}" if names else ""
    variables = f", with your {', '.join(spec.substituted)}" if spec.substituted else ""
    return "  " + redactor_for(spec).quote(f"{action}{settings}{variables}", _LONGEST_EFFECT)


@dataclass(frozen=True)
class Inventory:
    members: tuple[Server | ServerSpec, ...] = ()
    """Every server, in order, under a name that no other has."""
    setups: "tuple[ClientSetup, ...]" = ()
    """One for each client among the sources. Its `servers` are keyed by the members' names."""
    unapproved: tuple[ProjectFile, ...] = ()
    """Their servers are `skipped` members until `approve` says otherwise."""
    notices: tuple[str, ...] = ()
    """What was passed over, one line each."""

    @property
    def saved(self) -> tuple[Server, ...]:
        """Servers that need no launch: saved lists, and entries that failed or are skipped."""
        return tuple(member for member in self.members if isinstance(member, Server))

    @property
    def live(self) -> tuple[ServerSpec, ...]:
        """Servers that may be launched."""
        return tuple(member for member in self.members if isinstance(member, ServerSpec))

    def approve(self, consent: Callable[[ProjectFile], bool]) -> Self:
        """Asks about each project file once. The servers of those with a yes become live."""
        approved = [file for file in self.unapproved if consent(file)]
        specs = {spec.name: spec for file in approved for spec in file.specs}
        return replace(
            self,
            members=tuple(specs.get(member.name, member) for member in self.members),
            unapproved=tuple(file for file in self.unapproved if file not in approved),
        )
