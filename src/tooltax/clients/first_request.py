"""Works out what a client puts into its first request, which is all that costs tokens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, Tool
from tooltax.clients.profile import ToolSearch
from tooltax.clients.setup import ClientSetup

# What Claude Code's own models have, for one whose window is not known.
_USUAL_CONTEXT_WINDOW = 200_000


@dataclass(frozen=True)
class FirstRequest:
    """What a client's servers add to its first request."""

    defers: bool
    reason: str
    """One sentence that says why, or why not."""
    full: tuple[Tool, ...]
    """Loaded whole. `ClientSetup.tool_name` and `description_limit` say in what form."""
    named: tuple[Tool, ...]
    """Deferred, but the model sees their names."""
    hidden: tuple[Tool, ...]
    """Deferred without their names."""
    listings: tuple[str, ...]
    """The texts that stand in for the deferred tools, one for each server."""
    instructions: tuple[str, ...]
    """The servers' instructions that load, cut and framed as the client does it."""
    added_tokens: int
    """The client's own tools and text that come only with servers, such as a search tool."""
    notes: tuple[str, ...]


def up_front(
    setup: ClientSetup,
    catalog: Catalog,
    *,
    model: str,
    context_window: int | None,
    count_tokens: Callable[[Sequence[Tool]], int],
) -> FirstRequest:
    """Return what the client loads of its part of `catalog`.

    `model` is a plain name, as in `ModelProfile.name`. `count_tokens` is called only if the
    client's settings hold a threshold in tokens.
    """
    profile, own = setup.profile, setup.own(catalog)
    search = profile.deferral or ToolSearch()
    deferrable = [tool for tool in own if not _always_loads(tool, setup, search)]
    why_not = _why_not_deferred(setup, model, len(own))
    if not why_not and (share := setup.deferral_setting.context_share):
        threshold = round(share * (context_window or _USUAL_CONTEXT_WINDOW))
        if count_tokens(deferrable) < threshold:
            why_not = f"it is set to defer from {share:.0%} of the context, {threshold:,} tokens"
    if not why_not and own.tools and not deferrable:
        why_not = "every tool is marked to load always"
    deferred = () if why_not else tuple(deferrable)
    held_back = set(map(id, deferred))
    full = tuple(tool for tool in own if id(tool) not in held_back)
    if why_not:
        reason = f"{profile.title} loads every tool: {why_not}."
    else:
        exempt = f", except {len(full):,} marked to load always" if full else ""
        reason = f"{profile.title} defers tools until the model searches for them{exempt}."
    listings, instructions = _texts(setup, search, own, held_back)
    added = profile.added_tokens(model, not why_not) if own.tools else 0
    return FirstRequest(
        defers=not why_not,
        reason=reason,
        full=full,
        named=deferred if search.names_load else (),
        hidden=() if search.names_load else deferred,
        listings=listings,
        instructions=instructions,
        added_tokens=added + profile.added_tokens_per_tool * len(full),
        notes=_notes(setup, model, len(own)),
    )


def _texts(
    setup: ClientSetup, search: ToolSearch, own: Catalog, held_back: set[int]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the listings of the deferred tools, and the instructions that load."""
    frame, limit = setup.profile.instructions, setup.description_limit()
    listings, instructions = [], []
    for server in own.servers:
        tools = [tool for tool in server.tools if id(tool) in held_back]
        deferred = setup.server_tools(server, tools)
        if deferred.tools:
            listings.append(search.listing(deferred))
        if frame and server.instructions and (search.keeps_instructions or not deferred.tools):
            instructions.append(
                frame.format(server=deferred.name, text=server.instructions[:limit])
            )
    return tuple(listings), tuple(instructions)


def _always_loads(tool: Tool, setup: ClientSetup, search: ToolSearch) -> bool:
    """Say whether the tool or its entry asks to load always, and neither says no."""
    marks = [tool.meta.get(search.always_load_meta)] if search.always_load_meta else []
    if search.always_load and setup.servers:
        key, value = search.always_load
        if (given := setup.servers[tool.server].entry.get(key)) is not None:
            marks.append(given == value)
    return True in marks and False not in marks


def _why_not_deferred(setup: ClientSetup, model: str, tools: int) -> str | None:
    search = setup.profile.deferral
    if search is None:
        return "it is not known to defer any by default"
    if off_because := setup.deferral_setting.off_because:
        return off_because
    if _runs(setup, model) and not re.match(search.models, model):
        return f"it does not defer on {model}"
    if tools < search.from_tools:
        return f"it defers from about {search.from_tools} tools"
    return None


def _runs(setup: ClientSetup, model: str) -> bool:
    """Say whether the model is one of the client's own, or the one in its settings."""
    search = setup.profile.deferral
    return not search or bool(re.match(search.runs, model)) or model in (setup.model or "").lower()


def _notes(setup: ClientSetup, model: str, tools: int) -> tuple[str, ...]:
    profile = setup.profile
    notes = []
    if profile.max_tools and tools > profile.max_tools:
        notes.append(
            f"{tools:,} tools are over {profile.title}'s cap of {profile.max_tools}: "
            "it groups them or leaves some out."
        )
    if not _runs(setup, model):
        notes.append(
            f"{profile.title} does not run {model}. Leave out --model for its own figures."
        )
    if setup.disabled:
        names = one_line(", ".join(setup.disabled), 120)
        notes.append(f"{plural(len(setup.disabled), 'server')} switched off: {names}.")
    if setup.servers is not None and profile.unseen:
        notes.append(f"Not seen: {profile.unseen}.")
    if setup.servers is not None and profile.unread_switches:
        notes.append(f"Not read: {profile.unread_switches}.")
    return tuple(notes)
