"""What is picked in place of the right tool."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Pick = tuple[Sequence[str], str | None]
"""The tools that would have been right, and the one that was picked, if any."""


class Confusion(NamedTuple):
    expected: str
    picked: str
    times: int


def confusions(picks: Iterable[Pick]) -> list[Confusion]:
    """The most frequent first. A wrong pick counts against the first expected tool."""
    counts = Counter(
        (expected[0], picked)
        for expected, picked in picks
        if expected and picked is not None and picked not in expected
    )
    found = (Confusion(*pair, times) for pair, times in counts.items())
    return sorted(found, key=lambda confusion: (-confusion.times, confusion))


def never_win(picks: Iterable[Pick]) -> list[str]:
    """The tools that were expected where a pick went wrong, and were never rightly picked."""
    lost: set[str] = set()
    won: set[str | None] = set()
    for expected, picked in picks:
        if picked in expected:
            won.add(picked)
        else:
            lost.update(expected)
    return sorted(lost - won)
