"""Noticing that a provider has stopped reading a conversation from its cache, and why."""

import copy
import time
from dataclasses import dataclass

from tooltax.catalog import Json
from tooltax.providers import Usage

# The fields of a request that are part of what is cached, in the order of their reach.
_CACHED = (
    "model",
    "tools",
    "system",
    "instructions",
    "thinking",
    "reasoning",
    "reasoning_effort",
    "output_config",
    "text",
    "response_format",
    "tool_choice",
    "prompt_cache_key",
)
# Some providers cache in blocks, and read back a little less than they did before.
_DROP = 0.8


@dataclass(frozen=True)
class _Sent:
    fields: Json
    history: list[Json]
    time: float


class CacheWatch:
    def __init__(self) -> None:
        self._sent: _Sent | None = None
        self._answered: _Sent | None = None
        self._cached = 0

    def sending(self, request: Json, history: list[Json]) -> None:
        """Note a request. What is new in it is copied, as the user may edit in place."""
        kept = self._sent.history if self._sent else []
        same = _common(kept, history)
        fields = {name: request.get(name) for name in _CACHED}
        fields = {k: v if k == "tools" else copy.deepcopy(v) for k, v in fields.items()}
        self._sent = _Sent(fields, kept[:same] + copy.deepcopy(history[same:]), time.monotonic())

    def received(self, usage: Usage | None) -> str | None:
        """Return a warning if much less was read than the last response left in the cache."""
        before, now, cached = self._answered, self._sent, self._cached
        self._answered = now
        self._cached = usage.cache_read + usage.cache_write if usage else 0
        if not (usage and before and now) or usage.cache_read >= _DROP * cached:
            return None
        return (
            f"The cache held {cached:,} tokens of this conversation, and {usage.cache_read:,} "
            f"were read: {_cause(before, now)}."
        )


def _common(old: list[Json], new: list[Json]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _cause(before: _Sent, now: _Sent) -> str:
    changed = [f"`{name}`" for name in _CACHED if before.fields[name] != now.fields[name]]
    if (same := _common(before.history, now.history)) < len(before.history):
        changed.append(f"message {same + 1}")
    if changed:
        return f"{' and '.join(changed)} changed"
    return (
        f"the request extends the one of {now.time - before.time:,.0f} s before, so the entry "
        "expired or the provider lost it"
    )
