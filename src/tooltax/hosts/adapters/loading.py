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
_FOUND = 5
# A prefetch that changes the list may save a search, but if it is wrong it costs a cache miss.
# Past about this many characters of conversation, the miss is the greater loss.
_CHEAP_TO_RESEND = 12_000
# Read from the cache, a list of this many characters costs less than changing it does.
_CHEAP_TO_LIST = 10_000


class ConversationStep(NamedTuple):
    """One message of a conversation, as far as it bears on tools."""

    prompt: str = ""
    """What the user wrote."""
    calls: Sequence[str] = ()
    """The tools that the model called."""
    found: Sequence[str] = ()
    """The tools that a search made callable."""
    characters: int = 0
    by_model: bool = False


@dataclass
class View:
    """What one request shows of a toolset."""

    toolset: Toolset
    listed: list[str]
    """The tools whose definitions the model has, in an order that only grows at its end."""
    search_description: str | None = None
    """None if nothing is hidden, so that there is nothing to search."""
    additions: dict[int, list[str]] = field(default_factory=dict)
    """The tools that a message adds, by the step that it goes before, in the steps' order.

    Providers take one only before a reply or at the end, never between a call and its result.
    """
    searched: set[str] = field(default_factory=set)
    chosen: list[str] = field(default_factory=list)
    """The hidden tools that `tool_choice` names."""

    @property
    def plain(self) -> list[str]:
        """The listed tools that no message adds."""
        added = {name for names in self.additions.values() for name in names}
        return [name for name in self.listed if name not in added]

    def sight(self, name: str) -> Sight:
        if name not in self.listed:
            return "unseen"
        return "searched" if name in self.searched else "shown"

    def search(self, query: object) -> str:
        """Answer `find_tools`. What a message adds stays for good, so later searches load less."""
        room = MOST_LOADED - sum(map(len, self.additions.values()))
        return self.toolset.search(query, max(min(room, _FOUND), 1))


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
    is_small = loading == "list" and toolset.whole_list <= _CHEAP_TO_LIST
    if loading == "upfront" or is_small or not toolset.hidden:
        return View(toolset, [*toolset.eager, *toolset.hidden])
    first_message = next((step.prompt for step in steps if step.prompt), "")
    view = View(toolset, [], toolset.search_description(first_message))
    last_wanted: dict[str, int] = {}
    waiting: list[str] = []
    characters = 0
    for position, step in enumerate(steps):
        if waiting and step.by_model and not steps[position - 1].by_model:
            view.additions[position], waiting = waiting, []
        wanted = [*step.calls, *step.found]
        worthwhile = loading == "messages" or not last_wanted or characters < _CHEAP_TO_RESEND
        if prefetch and worthwhile and step.prompt:
            room = max(MOST_LOADED - len(last_wanted), 1) if loading == "messages" else None
            wanted += _prefetched(toolset, step.prompt, last_wanted)[:room]
        wanted = [name for name in dict.fromkeys(wanted) if name in toolset.hidden]
        new = [name for name in wanted if name not in last_wanted]
        view.searched.difference_update(new)
        view.searched.update(set(new) & set(step.found))
        last_wanted.update(dict.fromkeys(wanted, position))
        if loading == "messages":
            waiting += new
        elif new:  # The cache is lost already, so making room is free.
            for name in sorted(last_wanted, key=last_wanted.__getitem__)[:-MOST_LOADED]:
                del last_wanted[name]
        characters += step.characters
    if waiting:
        view.additions[len(steps)] = waiting
    view.chosen = [name for name in chosen if name in toolset.hidden]
    view.listed = list(dict.fromkeys([*toolset.eager, *last_wanted, *view.chosen]))
    return view


def _prefetched(toolset: Toolset, prompt: str, loaded: dict[str, int]) -> list[str]:
    """Choose the tools to load, without the rivals of a best hit that the model already has."""
    names = toolset.prefetch(prompt)
    has_best = bool(names) and (names[0] in loaded or names[0] not in toolset.hidden)
    return names[:1] if has_best else names
