"""Describes what a client's settings say about the calls of one server.

`install` reads this only to choose its settings. The client goes on deciding every call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from tooltax.clients.dialect import Entry
from tooltax.clients.settings import Settings

Verdict = Literal["allow", "ask", "deny", "default"]
"""By `default` a client asks until the user allows the tool. A rule on arguments is an `ask`."""
ApprovalRule = tuple[str, Verdict]

LISTED_COMMANDS = "a list of allowed or denied servers goes by their commands or URLs"
SANDBOXED = "it runs in a sandbox, in which tooltax may not start"


@dataclass(frozen=True)
class Approvals:
    """The rules about one server's calls, and about its command."""

    rules: Sequence[ApprovalRule] = ()
    """Patterns over tools' names. The last to match decides."""
    prefixed: bool = False
    """Whether the patterns are over the names with the client's prefix."""
    pinned: str = ""
    """Why the server's command or URL must stay as it is, if it must."""

    def verdict(self, name: str) -> Verdict:
        matches = (
            verdict
            for pattern, verdict in reversed(self.rules)
            if pattern == name or fnmatchcase(name, pattern)
        )
        return next(matches, "default")


def lists_commands(settings: Settings, *keys: str) -> bool:
    """Say whether these lists of servers know any by more than its name."""
    lists = [value for key in keys for value in settings.values(key) if isinstance(value, list)]
    items = (item for servers in lists for item in servers)
    return any(isinstance(item, dict) and item.keys() - {"serverName"} for item in items)


def listed_in_entry(settings: Settings, entry: Entry) -> Approvals:
    """Read the tools that an entry itself approves, as Cline's and Windsurf's do."""
    own = Settings((entry.raw,))
    names = [*own.strings("autoApprove"), *own.strings("alwaysAllow")]
    return Approvals([(name, "allow") for name in names])
