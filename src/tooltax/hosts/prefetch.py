"""Choosing the tools to hand over with a user's message, before the model has asked for any."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from tooltax.catalog import Tool
from tooltax.search import CONFIDENT, Hit

LIKELIEST = 50
"""How many hits to ask for. Those that are not handed over can still be named."""

_MOST_TOOLS = 10
_LEADERS = 3
_MOST_CHARACTERS = 20_000
_LEAST_CHARACTERS = 2_000
_SHARE_OF_WHOLE_LIST = 0.04
_SCORE_MARGIN = 0.25
# Real values dilute the words that match a tool, and are themselves a sign that one is needed.
_CONFIDENT_WITH_VALUES = 0.3
_VALUE = re.compile(r"[A-Z]{2}-\d|[#!]\d|\w(?<!\band)[/@]\w|~/|\w\.[a-z]{2,4}\b|\d:\d\d")
# In a longer message, a value is more likely part of some pasted text.
_LONGEST_WITH_VALUES = 300
# These ask for knowledge or prose, however well their subject matches a tool.
_ASKS_FOR_WORDS = re.compile(
    r"""(?:(?:please|can\ you|could\ you|help\ me)\ )*(?:
        (?:explain|describe)\ (?:how|what|why|an?|the\ (?:concept|difference))
      | what(?:'s|\ is|\ are)\ (?:an?|some|the\ (?:difference|pros|benefit|best\ way)s?)
      | what\ does\ .{1,60}\ mean | how\ (?:does|do)\ .{1,60}\ work
      | imagine | pretend | act\ as | you\ are\ an? | brainstorm | rewrite | rephrase | paraphrase
      | (?:write|compose|tell|give|generate|create|suggest|come\ up\ with)\ (?:\S+\ ){0,4}
        (?:poem|haiku|(?<!user\ )story|joke|essay|paragraph|function|program|idea|tip|example)s?
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMES_SHARE = 0.03
_LEAST_NAME_CHARACTERS = 700
# A name is cheap, so it needs little evidence. Only a greeting or a "go on" gets none.
_PLAUSIBLE, _PLAUSIBLE_IN_FEW_WORDS, _FEW_WORDS = 0.15, 0.3, 4
_FEW_TOOLS = 10
_FEW_CHARACTERS = 3_000


def are_few(count: int, characters: int) -> bool:
    """Tell whether all the tools together cost no more than a search and what it loads."""
    return count <= _FEW_TOOLS and characters <= _FEW_CHARACTERS


def worth_loading(
    message: str, hits: Sequence[Hit], size: Callable[[Tool], int], whole_list: int
) -> list[Tool]:
    """Return the tools whose definitions should come with the message, best first.

    These are the best hit and its close rivals, or none if the message seems to need no tool.
    `size` and `whole_list` count the characters of one definition and of them all.
    """
    if not hits or not _needs_tool(message, hits[0]):
        return []
    room = min(max(_SHARE_OF_WHOLE_LIST * whole_list, _LEAST_CHARACTERS), _MOST_CHARACTERS)
    chosen: list[Tool] = []
    for place, hit in enumerate(hits[:_MOST_TOOLS]):
        is_close = hit.score >= hits[0].score - _SCORE_MARGIN
        # A request of several steps has a confident hit for each, and those come first.
        is_leader = place < _LEADERS and hit.confidence >= CONFIDENT
        if not chosen or ((is_close or is_leader) and size(hit.tool) <= room):
            chosen.append(hit.tool)
            room -= size(hit.tool)
    return chosen


def _needs_tool(message: str, best: Hit) -> bool:
    if len(message) <= _LONGEST_WITH_VALUES and _VALUE.search(message):
        return best.confidence >= _CONFIDENT_WITH_VALUES
    return best.exact or (best.confidence >= CONFIDENT and not _ASKS_FOR_WORDS.match(message))


def worth_naming(message: str, hits: Sequence[Hit]) -> list[Tool]:
    """Return the tools whose names should come with the message, best first."""
    needed = _PLAUSIBLE if len(message.split()) > _FEW_WORDS else _PLAUSIBLE_IN_FEW_WORDS
    return [hit.tool for hit in hits] if hits and hits[0].confidence >= needed else []


def names_that_fit(names: Sequence[str], whole_list: int) -> int:
    """Count the leading names that take no more than a small part of what hiding them saves."""
    room = min(max(_NAMES_SHARE * whole_list, _LEAST_NAME_CHARACTERS), _MOST_CHARACTERS)
    return bisect_right(list(accumulate(len(name) + len(", ") for name in names)), room)
