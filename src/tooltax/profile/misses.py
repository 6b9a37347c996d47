"""Tells whether a request missed the cache, and why."""

from tooltax.providers import Usage
from tooltax.sessions import Cause, Request

HOUR = 3600

_FIVE_MINUTES = 300
LEAST_MISS = 2048


def missed_tokens(usage: Usage, previous: Request) -> int:
    """Return the tokens of the previous prompt that were paid for again, if that is a miss."""
    short = previous.tokens - usage.cache_read
    if short <= LEAST_MISS or short * 10 <= previous.tokens:
        return 0
    return min(previous.tokens, usage.input) - usage.cache_read


def pause(request: Request, previous: Request) -> float:
    return request.time - previous.time if request.time and previous.time else 0


def cause(request: Request, previous: Request, *, hour_cache: bool) -> Cause:
    if request.change == "compaction":
        return "compaction"
    if request.model != previous.model:
        return "model"
    if request.change:
        return request.change
    lifetime = HOUR if hour_cache else _FIVE_MINUTES
    return "idle" if pause(request, previous) > lifetime else "unknown"


def assumed_usage(request: Request, previous: Request | None) -> Usage:
    """Return the usage of a request whose log has none, supposing that the cache is used."""
    read = 0
    if previous and request.model == previous.model:
        if request.change is None:
            read = previous.tokens
        elif request.change in ("history", "compaction"):
            read = min(previous.prefix, request.prefix)
    read = min(read, request.tokens)
    return Usage(request.tokens, 0, read, request.tokens - read)
