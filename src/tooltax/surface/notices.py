"""What the user should know about a policy, once the servers' tools are known."""

from collections.abc import Iterator

from tooltax._util.text import one_line, plural, printable
from tooltax.errors import TooltaxError
from tooltax.policy import (
    GRANTING,
    RESTRICTING,
    Policy,
    PolicyEntry,
    ServerNames,
    absent_server,
    is_pattern,
)
from tooltax.surface.meta.base import MAX_DESCRIPTION
from tooltax.surface.modes import ModeStrategy
from tooltax.surface.name_lookup import NameLookup


def refuse_bare_grants(policy: Policy, servers: ServerNames) -> None:
    """Refuse a grant by bare name, which would reach that name on any server, now or later."""
    for key in GRANTING if servers.several else ():
        for entry in map(PolicyEntry, getattr(policy, key) or ()):
            if "__" not in entry.text and not is_pattern(entry.tools.partition(":")[0]):
                raise TooltaxError(
                    f"The policy's `{key}` holds the bare name {entry.text!r}, and there are "
                    f"several servers. Write its key, such as '{servers.all[0]}__{entry.text}'."
                )


def notices(mode: ModeStrategy) -> list[str]:
    """Return the notices about the policy and about read-only access, each once."""
    lines = (*_policy_notices(mode), *_access_notices(mode))
    return [printable(line) for line in dict.fromkeys(lines)]


def _policy_notices(mode: ModeStrategy) -> Iterator[str]:
    lookup, policy = mode.lookup, mode.policy
    for name, view in lookup.views.items():
        for text in view.guard.stale_entries:
            yield (
                f"{name} is read-only until the policy is corrected: the guard {text!r} matches "
                f"nothing there, so a tool may have been renamed.{_suggestion(lookup, text)}"
            )
        if texts := [text for _, text, _ in view.guard.inherited]:
            yield (
                f"{name} may be a renamed server, so these guards of an absent one hold on it: "
                f"{one_line(', '.join(texts), 200)}. Correct their keys, or give {name} a guard "
                "of its own."
            )
        yield from view.notices
    yield from _idle_entries(lookup, policy)
    for key in (*policy.tools, *policy.split, *policy.merge):
        if lookup.servers.owners(key):
            continue
        server, separator, _ = key.partition("__")
        if key in policy.merge:
            if separator:
                yield f"[merge.{key}] is not served: there is no server {server!r}."
            elif lookup.servers.several:
                yield f"[merge.{key}] is not served: name it by a key, as [merge.SERVER__{key}]."
        elif lookup.servers.several and _all_listed(lookup, key) and not _exists(lookup, key):
            yield f"The policy changes {key!r}, which no server has."
    if left_out := [key for lines in mode.lines.values() for key in lines if lines[key] is None]:
        yield (
            f"No room to list {plural(len(left_out), 'tool')} within {MAX_DESCRIPTION:,} "
            f"characters; a search finds them: {one_line(', '.join(left_out), 200)}."
        )


def _access_notices(mode: ModeStrategy) -> Iterator[str]:
    lookup, policy, option = mode.lookup, mode.policy, mode.target.write_option
    hidden = sum(not exposed.allowed for exposed in lookup.all())
    if not hidden or policy.access != "read-only":
        return
    yield f"Read-only access hides {plural(hidden, 'tool')}. Allow them with {option}."
    emptied = [
        name
        for name, view in lookup.views.items()
        if view.exposed and not any(exposed.allowed for exposed in view.exposed.values())
    ]
    if emptied:
        yield (
            f"Left with no tools: {', '.join(emptied)}. If some of their tools only read, "
            "name those in the policy's `read_only`."
        )


def _idle_entries(lookup: NameLookup, policy: Policy) -> Iterator[str]:
    told = {text for view in lookup.views.values() for text in view.guard.stale_entries}
    told |= {text for view in lookup.views.values() for _, text, _ in view.guard.inherited}
    for key in (*RESTRICTING, *GRANTING, "eager", "listed", "named"):
        for text in getattr(policy, key) or ():
            # A wide restriction that matches nothing is a precaution, unless its server is absent.
            wide = key in RESTRICTING and is_pattern(PolicyEntry(text).tools)
            if text in told or (wide and not absent_server(text, lookup.servers)):
                continue
            if not _all_listed(lookup, text) or _exists(lookup, text):
                continue
            views = lookup.candidates(text)
            if key == "deny" and any(view.guard.singles_out(PolicyEntry(text)) for view in views):
                continue
            if key in (*RESTRICTING, *GRANTING) or not lookup.matching(text):
                hint = _suggestion(lookup, text)
                yield f"`{key}` holds {text!r}, which matches no tool.{hint}"


def _all_listed(lookup: NameLookup, text: str) -> bool:
    return all(view.has_tools for view in lookup.candidates(text))


def _exists(lookup: NameLookup, text: str) -> bool:
    entry = PolicyEntry(text)
    return any(view.guard.knows(entry) for view in lookup.candidates(text))


def _suggestion(lookup: NameLookup, text: str) -> str:
    tools = (tool for view in lookup.candidates(text) for tool in view.server.tools)
    name = text.rpartition(":")[0] or text
    close = lookup.nearest(name, tools)[:1]
    return "".join(
        f" Did you mean {tool.key!r}?" for tool in close if name not in (tool.key, tool.name)
    )
