"""Working out from a conversation's messages which tools its next request shows.

Nothing is kept between requests. So one agent serves any number of conversations, and a stored
one goes on in another process with the very tools that it had.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tooltax.hosts.adapters.toolset import Toolset
from tooltax.providers import model_profile

Loading = Literal["messages", "list", "upfront"]
"""How a tool reaches the model: in a message, which keeps the cache; by a change to the tool list,
which voids it; or with the first request, where the model would refuse such a change."""

Sight = Literal["unseen", "shown", "searched"]
"""Whether the model had a tool's definition when it called the tool, and if by a search."""

MOST_LOADED = 20
# A prefetch that changes the list may save a search, but if it is wrong it costs a cache miss.
# Past about this many characters of conversation, the miss is the greater loss.
_CHEAP_TO_RESEND = 12_000


class ConversationStep(NamedTuple):
    """One message of a conversation, as far as it bears on tools."""

    prompt: str = ""
    """What the user wrote."""
    calls: Sequence[str] = ()
    """The tools that the model called."""
    found: Sequence[str] = ()
    """The tools that a search made callable."""
    characters: int = 0


@dataclass
class View:
    """What one request shows of a toolset."""

    toolset: Toolset
    listed: list[str]
    """The tools whose definitions the model has, in an order that only grows at its end."""
    search_description: str | None = None
    """None if nothing is hidden, so that there is nothing to search."""
    added: dict[int, list[str]] = field(default_factory=dict)
    """The tools that each step loads, by its place."""
    searched: set[str] = field(default_factory=set)

    @property
    def plain(self) -> list[str]:
        """The listed tools that no step loads."""
        added = {name for names in self.added.values() for name in names}
        return [name for name in self.listed if name not in added]

    def sight(self, name: str) -> Sight:
        if name not in self.listed:
            return "unseen"
        return "searched" if name in self.searched else "shown"

    def additions(self, is_reply: Sequence[bool]) -> dict[int, list[str]]:
        """Return the tools to add before each of the model's replies, and after the last step.

        Providers take an addition only there, and never between a call and its result.
        """
        additions: dict[int, list[str]] = {}
        place = len(is_reply)
        for position in reversed(range(len(is_reply))):
            if names := self.added.get(position):
                additions[place] = names + additions.get(place, [])
            if is_reply[position]:
                place = position
        return additions


def loading_by_list(model: object) -> Loading:
    """Return how to load tools for a model, by its name, if messages cannot add them."""
    binds = isinstance(model, str) and "claude" in model and model_profile(model).binds_thinking
    return "upfront" if binds else "list"


def view_of(
    toolset: Toolset,
    steps: Sequence[ConversationStep],
    loading: Loading,
    *,
    prefetch: bool = True,
    chosen: Iterable[str] = (),
) -> View:
    """Replay the conversation. `chosen` are the tools that this request's `tool_choice` names."""
    if loading == "upfront" or not toolset.hidden:
        return View(toolset, [*toolset.eager, *toolset.hidden])
    first_message = next((step.prompt for step in steps if step.prompt), "")
    view = View(toolset, [], toolset.search_description(first_message))
    last_wanted: dict[str, int] = {}
    characters = 0
    for position, step in enumerate(steps):
        wanted = [*step.calls, *step.found]
        if loading == "list":
            worthwhile = not last_wanted or characters < _CHEAP_TO_RESEND
        else:
            worthwhile = len(last_wanted) < MOST_LOADED
        if prefetch and worthwhile and step.prompt:
            wanted += _prefetched(toolset, step.prompt, last_wanted)
        wanted = [name for name in dict.fromkeys(wanted) if name in toolset.hidden]
        if new := [name for name in wanted if name not in last_wanted]:
            view.added[position] = new
            view.searched.difference_update(new)
            view.searched.update(set(new) & set(step.found))
        last_wanted.update(dict.fromkeys(wanted, position))
        # The list has just changed, so the cache is lost already, and making room is free.
        if new and loading == "list":
            for name in sorted(last_wanted, key=last_wanted.__getitem__)[:-MOST_LOADED]:
                del last_wanted[name]
        characters += step.characters
    forced = [name for name in chosen if name in toolset.hidden]
    view.listed = list(dict.fromkeys([*toolset.eager, *last_wanted, *forced]))
    return view


def _prefetched(toolset: Toolset, prompt: str, loaded: dict[str, int]) -> list[str]:
    """Choose the tools to load, without the rivals of a best hit that the model already has."""
    names = toolset.prefetch(prompt)
    has_best = bool(names) and (names[0] in loaded or names[0] not in toolset.hidden)
    return names[:1] if has_best else names
