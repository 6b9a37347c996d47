"""The error that a user can act on."""

from collections.abc import Iterable


class TooltaxError(Exception):
    """Reports something that the user can fix. The message names the cause and the fix."""


def nearest(word: str, known: Iterable[str], limit: int = 3) -> list[str]:
    """Return the known words that `word` may be a typo of, closest first."""
    from rapidfuzz import fuzz, process, utils

    matches = process.extract(
        word[:200],
        list(known),
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        limit=limit,
        score_cutoff=65,
    )
    return [match for match, _, _ in matches]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a hint to append to a message, with its leading space, or "" if none is close."""
    return "".join(f" Did you mean {match!r}?" for match in nearest(word, known, limit=1))
