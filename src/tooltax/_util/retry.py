"""Trying a request again after a pause, as long as its server asks for."""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class TryAgain(Exception):
    """An attempt failed in a way that may pass. After `retries` of its kind, `error` is raised."""

    def __init__(
        self,
        error: Exception,
        retries: int,
        headers: Mapping[str, str] | None = None,
        *,
        rate_limited: bool = False,
    ) -> None:
        self.error = error
        self.retries = retries
        self.rate_limited = rate_limited
        self.retry_after = _retry_after(headers or {})


class Retrier:
    """Runs attempts with pauses that double. A rate limit pauses all that share the retrier."""

    def __init__(self, first_pause: float, longest_pause: float) -> None:
        self._first_pause = first_pause
        self._longest_pause = longest_pause
        self._paused_until = 0.0

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Return the result of the first attempt that does not raise `TryAgain`."""
        failures: Counter[bool] = Counter()
        while True:
            if (wait := self._paused_until - time.monotonic()) > 0:
                # The jitter keeps those who waited together from returning together.
                await asyncio.sleep(wait * random.uniform(1, 1.2))
            try:
                return await attempt()
            except TryAgain as failure:
                usual = self._first_pause * 2 ** failures.total()
                pause = min(failure.retry_after or usual, self._longest_pause)
                failures[failure.rate_limited] += 1
                if failures[failure.rate_limited] > failure.retries:
                    raise failure.error from None
                if failure.rate_limited:
                    self._paused_until = max(self._paused_until, time.monotonic() + pause)
                else:
                    await asyncio.sleep(pause)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0.001)
    return None
