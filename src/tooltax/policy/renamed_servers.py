"""Guards that are keyed to a server which is not there.

The server may have been renamed, or the policy may be shared with setups that have it. Nothing
tells the two apart, so such a guard holds wherever it could be meant.
"""

import re
from collections.abc import Iterable, Iterator

from tooltax.catalog import KEY_SEPARATOR, Server
from tooltax.policy.model import GRANTING, RESTRICTING, Policy
from tooltax.policy.patterns import PolicyEntry, ServerNames, is_pattern

_WORD = re.compile(r"[^\W_]+")


def absent_server(text: str, servers: ServerNames) -> str | None:
    """Return the server that an entry names, if it is not among these."""
    name, separator, _ = text.strip().partition(KEY_SEPARATOR)
    is_key = name and separator and not is_pattern(name)
    return name if is_key and not servers.owners(text.strip()) else None


def inherited_guards(
    policy: Policy, server: Server, servers: ServerNames
) -> Iterator[tuple[str, str, PolicyEntry]]:
    """Yield (list, entry as written, entry for this server) for guards that may mean it."""
    guards = (text for key in (*GRANTING, *RESTRICTING) for text in getattr(policy, key) or ())
    if any(server.name in servers.owners(text.strip()) for text in guards):
        return  # The guards know this server by its present name.
    for key, text in _restrictions(policy):
        if old := absent_server(text, servers):
            rest = text.strip().removeprefix(old + KEY_SEPARATOR)
            entry = PolicyEntry(server.name + KEY_SEPARATOR + rest)
            names_tools = not entry.group and _WORD.search(rest)
            if names_tools or _is_named_alike(old, server.name) or _has_tools(server, old, policy):
                yield key, text, entry


def _restrictions(policy: Policy) -> Iterator[tuple[str, str]]:
    yield from ((key, text) for key in RESTRICTING for text in getattr(policy, key))
    # A tool is better not served than served without its limits.
    yield from (("deny", text) for text, own in policy.tools.items() if own.fixed or own.tighten)


def _is_named_alike(old: str, new: str) -> bool:
    """Return whether names are alike, as `github` and `github-work` are, but not `git`."""
    before, after = _WORD.findall(old.casefold()), _WORD.findall(new.casefold())
    return "".join(before) == "".join(after) or {*before} <= {*after} or {*after} <= {*before}


def _has_tools(server: Server, old: str, policy: Policy) -> bool:
    """Return whether it has all the tools that the policy names on the absent server."""
    lists: Iterable[str] = (*GRANTING, *RESTRICTING, "eager", "listed", "tools", "split")
    prefix = old + KEY_SEPARATOR
    named = {
        entry.tools.removeprefix(prefix).partition(":")[0].casefold()
        for key in lists
        for entry in map(PolicyEntry, getattr(policy, key) or ())
        if entry.tools.startswith(prefix) and not is_pattern(entry.tools)
    }
    return bool(named) and named <= {tool.name.casefold() for tool in server.tools}
