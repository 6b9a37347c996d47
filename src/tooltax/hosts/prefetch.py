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
_VALUE = re.compile(r"[A-Z]{2}-\d|[#!]\d|\w[/@]\w|~/|\w\.[a-z]{2,4}\b|\d:\d\d|\b(?:[Mm]y|[Oo]ur)\b")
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
    needed = _CONFIDENT_WITH_VALUES if _VALUE.search(message) else CONFIDENT
    if not hits or hits[0].confidence < needed:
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


def worth_naming(message: str, hits: Sequence[Hit]) -> list[Tool]:
    """Return the tools whose names should come with the message, best first."""
    needed = _PLAUSIBLE if len(message.split()) > _FEW_WORDS else _PLAUSIBLE_IN_FEW_WORDS
    return [hit.tool for hit in hits] if hits and hits[0].confidence >= needed else []


def names_that_fit(names: Sequence[str], whole_list: int) -> int:
    """Count the leading names that take no more than a small part of what hiding them saves."""
    room = min(max(_NAMES_SHARE * whole_list, _LEAST_NAME_CHARACTERS), _MOST_CHARACTERS)
    return bisect_right(list(accumulate(len(name) + len(", ") for name in names)), room)
