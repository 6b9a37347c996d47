"""Works out the name under which a client shows a tool, and matches rules against it."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from tooltax.catalog import ToolFilter

NOT_PLAIN = r"[^a-zA-Z0-9_-]"
"""The characters that most providers refuse in a tool's name."""

Overflow = Literal["refused", "dropped", "cut", "cut in the middle", "hashed", "numbered"]


@dataclass(frozen=True)
class Naming:
    """How a client makes one name of a server's and a tool's."""

    prefix: str = ""
    """What stands before the tool's name, with `{server}` for the server's."""
    odd: str = ""
    """A pattern for the characters that `filler` replaces."""
    filler: str = "_"
    limit: int | None = None
    overflow: Overflow = "cut"
    """What becomes of a name over the limit. The provider refuses; the client drops."""
    server_limit: int | None = None
    """If set, the server's name is put in lower case and cut to this."""
    never_twice: str = ""
    """A start of the prefix that is left out if the rest starts with it too."""
    suffix: str = ""
    """What stands after the tool's name, in the form of `prefix`."""

    def full(self, server: str, tool: str) -> str:
        """Return the name before any shortening, which is the one that rules match."""
        if self.server_limit:
            server = self._clean(server.lower())[: self.server_limit]
        name = self.prefix.format(server=server) + tool + self.suffix.format(server=server)
        if name.startswith(self.never_twice * 2):
            name = name.removeprefix(self.never_twice)
        return self._clean(name)

    def shown(self, server: str, tool: str) -> str:
        """Return the name that the model sees.

        A hash, or a number added on a clash, is not reproduced: only the length is right.
        """
        name = self.full(server, tool)
        if not self.limit or len(name) <= self.limit or self.overflow in ("refused", "dropped"):
            return name
        half = (self.limit - 3) // 2
        middle = self.overflow == "cut in the middle"
        return f"{name[:half]}...{name[-half:]}" if middle else name[: self.limit]

    def _clean(self, name: str) -> str:
        return re.sub(self.odd, self.filler, name) if self.odd else name


Rule = tuple[str, bool]
"""A pattern over the names that the model sees, and whether it switches them on."""


@dataclass(frozen=True)
class RuleFilter(ToolFilter):
    """Applies an entry's own filter and then its client's rules. The last rule to match decides."""

    rules: tuple[Rule, ...] = ()
    naming: Naming = Naming()
    server: str = ""

    def admits(self, name: str) -> bool:
        full = self.naming.full(self.server, name)
        verdicts = (
            on for rule, on in reversed(self.rules) if rule == full or fnmatchcase(full, rule)
        )
        return super().admits(name) and next(verdicts, True)


def rules_about(rules: list[Rule], prefix: str) -> tuple[Rule, ...]:
    """Return the rules that may match a name with this prefix, if any switches a tool off."""
    starts = [(re.split(r"[*?\[]", rule[0])[0], rule) for rule in rules]
    kept = tuple(
        rule
        for start, rule in starts
        if start.startswith(prefix) or (prefix.startswith(start) and start != rule[0])
    )
    return () if all(on for _, on in kept) else kept
