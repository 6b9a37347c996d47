"""What a client puts into the first request, which is all that costs tokens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, Tool
from tooltax.clients.profile import Deferral
from tooltax.clients.setup import ClientSetup

# What Claude Code's own models have, for one whose window is not known.
_USUAL_CONTEXT_WINDOW = 200_000


@dataclass(frozen=True)
class Exposure:
    defers: bool
    reason: str
    """One sentence that says why, or why not."""
    full: tuple[Tool, ...]
    """Loaded whole. `ClientSetup.tool_name` and `description_limit` say in what form."""
    named: tuple[Tool, ...]
    """Deferred, but the model sees their names."""
    hidden: tuple[Tool, ...]
    """Deferred with no trace."""
    instructions: tuple[str, ...]
    """The servers' instructions that load, cut as the client cuts them."""
    notes: tuple[str, ...]


def up_front(
    setup: ClientSetup,
    catalog: Catalog,
    *,
    model: str,
    context_window: int | None,
    count_tokens: Callable[[Sequence[Tool]], int],
) -> Exposure:
    """What the client loads of its part of `catalog`.

    `model` is a plain name, as in `ModelProfile.name`. `count_tokens` is called only if the
    client's settings hold a threshold in tokens.
    """
    profile, own = setup.profile, setup.own(catalog)
    deferral = profile.deferral
    deferrable = [tool for tool in own if deferral and not _always_loads(tool, setup, deferral)]
    obstacle = _obstacle(setup, model, len(own))
    if not obstacle and (share := setup.deferral_setting.context_share):
        threshold = round(share * (context_window or _USUAL_CONTEXT_WINDOW))
        if count_tokens(deferrable) < threshold:
            obstacle = f"it is set to defer from {share:.0%} of the context, {threshold:,} tokens"
    if not obstacle and own.tools and not deferrable:
        obstacle = "every tool is marked to load always"
    deferred = () if obstacle else tuple(deferrable)
    held_back = set(map(id, deferred))
    full = tuple(tool for tool in own if id(tool) not in held_back)
    names_load = bool(deferral and deferral.names_load)
    if obstacle:
        reason = f"{profile.title} loads every tool: {obstacle}."
    else:
        exempt = f", except {len(full):,} marked to load always" if full else ""
        reason = f"{profile.title} defers tools until the model searches for them{exempt}."
    limit = setup.description_limit()
    instructions = [server.instructions[:limit] for server in own.servers if server.instructions]
    return Exposure(
        defers=not obstacle,
        reason=reason,
        full=full,
        named=deferred if names_load else (),
        hidden=() if names_load else deferred,
        instructions=tuple(instructions) if profile.loads_instructions else (),
        notes=_notes(setup, model, len(own)),
    )


def _always_loads(tool: Tool, setup: ClientSetup, deferral: Deferral) -> bool:
    """The tool or its entry may ask for it, and either may say no."""
    marks = [tool.meta.get(deferral.always_load_meta or "")]
    if deferral.always_load and setup.servers:
        key, value = deferral.always_load
        if (given := setup.servers[tool.server].entry.get(key)) is not None:
            marks.append(given == value)
    return True in marks and False not in marks


def _obstacle(setup: ClientSetup, model: str, tools: int) -> str | None:
    deferral = setup.profile.deferral
    if deferral is None:
        return "it is not known to defer any by default"
    if off_because := setup.deferral_setting.off_because:
        return off_because
    if re.match(deferral.runs, model) and not re.match(deferral.models, model):
        return f"it does not defer on {model}"
    if tools < deferral.from_tools:
        return f"it defers from about {deferral.from_tools} tools"
    return None


def _notes(setup: ClientSetup, model: str, tools: int) -> tuple[str, ...]:
    profile = setup.profile
    notes = []
    if profile.max_tools and tools > profile.max_tools:
        notes.append(
            f"{tools:,} tools are over {profile.title}'s cap of {profile.max_tools}: "
            "it groups them or leaves some out."
        )
    if profile.deferral and not re.match(profile.deferral.runs, model):
        notes.append(f"{profile.title} does not run {model}. Pass --model for its own figures.")
    if setup.disabled:
        names = one_line(", ".join(setup.disabled), 120)
        notes.append(f"{plural(len(setup.disabled), 'server')} switched off: {names}.")
    if setup.servers is not None and profile.unseen:
        notes.append(f"Not seen: {profile.unseen}.")
    if setup.servers is not None and profile.unread_switches:
        notes.append(f"Not read: {profile.unread_switches}.")
    return tuple(notes)
