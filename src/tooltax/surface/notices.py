"""What the user should hear about a policy, once the servers' tools are known."""

from collections.abc import Iterator

from tooltax._util.text import one_line, plural
from tooltax.errors import TooltaxError
from tooltax.policy import (
    GRANTING,
    RESTRICTING,
    Entry,
    Policy,
    ServerNames,
    absent_server,
    is_pattern,
)
from tooltax.surface.directory import Directory
from tooltax.surface.listing import Listing
from tooltax.surface.meta_tools import MAX_DESCRIPTION


def refuse_bare_grants(policy: Policy, servers: ServerNames) -> None:
    """A bare name would grant a tool of that name on any server, now or later."""
    for key in GRANTING if servers.several else ():
        for entry in map(Entry, getattr(policy, key) or ()):
            if "__" not in entry.text and not is_pattern(entry.tools.partition(":")[0]):
                raise TooltaxError(
                    f"The policy's `{key}` holds the bare name {entry.text!r}, and there are "
                    f"several servers. Write its key, such as '{servers.all[0]}__{entry.text}'."
                )


def policy_notices(directory: Directory, policy: Policy, listing: Listing) -> Iterator[str]:
    for name, view in directory.views.items():
        for text in view.guard.stale_entries:
            yield (
                f"{name} is read-only until the policy is mended: the guard {text!r} matches "
                f"nothing there, so a tool may have been renamed.{_suggestion(directory, text)}"
            )
        if texts := [text for _, text, _ in view.guard.inherited]:
            yield (
                f"{name} may be a renamed server, so these guards of an absent one hold on it: "
                f"{one_line(', '.join(texts), 200)}. Correct their keys, or give {name} a guard "
                "of its own."
            )
        yield from view.notices
    yield from _idle_entries(directory, policy)
    for key in (*policy.tools, *policy.split, *policy.merge):
        if directory.servers.owners(key):
            continue
        server, separator, _ = key.partition("__")
        if key in policy.merge:
            if separator:
                yield f"[merge.{key}] is not served: there is no server {server!r}."
            elif directory.servers.several:
                yield f"[merge.{key}] is not served: name it by a key, as [merge.SERVER__{key}]."
        elif (
            directory.servers.several
            and _all_listed(directory, key)
            and not _exists(directory, key)
        ):
            yield f"The policy changes {key!r}, which no server has."
    if left_out := [key for key, line in listing.lines.items() if line is None]:
        yield (
            f"No room to list {plural(len(left_out), 'tool')} within {MAX_DESCRIPTION:,} "
            f"characters; a search finds them: {one_line(', '.join(left_out), 200)}."
        )


def access_notices(directory: Directory, policy: Policy) -> Iterator[str]:
    hidden = sum(not offer.allowed for offer in directory.offers())
    if not hidden or policy.access != "read-only":
        return
    yield f"Read-only access hides {plural(hidden, 'tool')}. Allow them with --access read-write."
    emptied = [
        name
        for name, view in directory.views.items()
        if view.offers and not any(offer.allowed for offer in view.offers.values())
    ]
    if emptied:
        yield (
            f"Left with no tools: {', '.join(emptied)}. If some of their tools only read, "
            "name those in the policy's `read_only`."
        )


def _idle_entries(directory: Directory, policy: Policy) -> Iterator[str]:
    told = {text for view in directory.views.values() for text in view.guard.stale_entries}
    told |= {text for view in directory.views.values() for _, text, _ in view.guard.inherited}
    for key in (*RESTRICTING, *GRANTING, "eager", "listed"):
        for text in getattr(policy, key) or ():
            # A wide restriction that matches nothing is a precaution, unless its server is absent.
            wide = key in RESTRICTING and is_pattern(Entry(text).tools)
            if text in told or (wide and not absent_server(text, directory.servers)):
                continue
            if not _all_listed(directory, text) or _exists(directory, text):
                continue
            views = directory.candidates(text)
            if key == "deny" and any(view.guard.singles_out(Entry(text)) for view in views):
                continue
            if key in (*RESTRICTING, *GRANTING) or not directory.matching(text):
                hint = _suggestion(directory, text)
                yield f"`{key}` holds {text!r}, which matches no tool.{hint}"


def _all_listed(directory: Directory, text: str) -> bool:
    return all(view.listed for view in directory.candidates(text))


def _exists(directory: Directory, text: str) -> bool:
    entry = Entry(text)
    return any(view.guard.knows(entry) for view in directory.candidates(text))


def _suggestion(directory: Directory, text: str) -> str:
    tools = (tool for view in directory.candidates(text) for tool in view.server.tools)
    name = text.rpartition(":")[0] or text
    close = directory.nearest(name, tools)[:1]
    return "".join(
        f" Did you mean {one.key!r}?" for one in close if name not in (one.key, one.name)
    )
