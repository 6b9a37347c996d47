"""The error that a user can act on."""

from collections.abc import Iterable

OUT_OF_MEMORY = "Out of memory. Read fewer sources at once, or raise the limit on memory."

# How the dynamic loader, threading and C++ libraries say it.
_NO_MEMORY = ("failed to map segment", "can't start new thread", "bad_alloc", "Cannot allocate")


class TooltaxError(Exception):
    """Reports something that the user can fix. The message names the cause and the fix."""


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_out_of_memory, error.exceptions))
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _NO_MEMORY):
        return True
    return error.__cause__ is not None and is_out_of_memory(error.__cause__)


def nearest(word: str, known: Iterable[str], limit: int = 3) -> list[str]:
    """Returns the known words that `word` may be a typo of, closest first."""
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
    """Returns a hint to append to a message, with its leading space, or "" if none is close."""
    return "".join(f" Did you mean {match!r}?" for match in nearest(word, known, limit=1))
