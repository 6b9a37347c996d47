"""Detects from its usage figures that an endpoint cuts long prompts without saying so.

A low figure alone proves nothing, since endpoints count in different ways and some report nonsense.
It only prompts two probes: the figure is a ceiling if a longer request gets the very same one, and
a tiny request gets a much smaller one.
"""

import asyncio
from collections.abc import Awaitable, Callable

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.providers import Api, to_wire

Measure = Callable[[Json], Awaitable[int | None]]
"""Sends a request, and returns the prompt tokens reported for it, if any."""

_SMALLEST_WINDOW = 200
_SMALLEST_TO_DROP_MESSAGES = 1500
_SLACK = 2
_SHORTFALL = 0.85
_ROUND_WINDOWS = (256, 500)
_CHARACTERS_THAT_MUST_SHOW = 16
_MOST_PROBES = 12
_EXTRA_TOOL = {
    "name": "zz_length_probe",
    "description": "Not for use. It only makes this request a little longer than the last.",
    "inputSchema": {"type": "object", "properties": {}},
}


class TruncationDetector:
    def __init__(self, api: Api, measure: Measure) -> None:
        self.ceiling: int | None = None
        self._api = api
        self._measure = measure
        self._tokens_per_character = 0.25
        self._largest_trusted = 0
        self._highest = 0
        self._sizes_at_highest: set[int] = set()
        self._cleared: set[int] = set()
        self._probes_left = _MOST_PROBES
        self._lock = asyncio.Lock()

    async def error(self, request: Json, reported: int, before: int | None) -> str | None:
        """Say how the prompt was cut, if it was. `before` is the previous turn's figure."""
        if reported < _SMALLEST_WINDOW:
            return None
        size = len(compact_json(request))
        if before and self._dropped_messages(size, reported, before):
            return f"the prompt fell from {before:,} to {reported:,} tokens as messages were added"
        async with self._lock:
            if reported > self._highest:
                self._highest, self._sizes_at_highest = reported, set()
            if reported == self._highest:
                self._sizes_at_highest.add(size)
            if not self._at_ceiling(reported) and self._suspect(size, reported):
                await self._probe(request, size, reported)
            if self._at_ceiling(reported):
                return f"the endpoint cut the prompt to {reported:,} tokens"
            if size > self._largest_trusted:
                self._largest_trusted, self._tokens_per_character = size, reported / size
        return None

    def _dropped_messages(self, size: int, reported: int, before: int) -> bool:
        """Detect a shrinking prompt: Ollama drops the oldest messages before it cuts any."""
        believable = before >= _SMALLEST_TO_DROP_MESSAGES and size / 8 < before < size / 2
        return self._api == Api.OPENAI_CHAT and believable and reported < before

    def _at_ceiling(self, reported: int) -> bool:
        return self.ceiling is not None and abs(reported - self.ceiling) <= _SLACK

    def _suspect(self, size: int, reported: int) -> bool:
        if not self._probes_left or reported in self._cleared:
            return False
        like_a_window = (reported + _SLACK) % 1024 <= 2 * _SLACK
        low = reported < _SHORTFALL * self._tokens_per_character * size
        return like_a_window or low or (reported == self._highest and self._highest_is_suspect())

    def _highest_is_suspect(self) -> bool:
        """Detect a slight cut, whose figure is round or stays put while the requests vary."""
        spread = max(self._sizes_at_highest) - min(self._sizes_at_highest)
        is_round = any(self._highest % step == 0 for step in _ROUND_WINDOWS)
        return is_round or spread >= _CHARACTERS_THAT_MUST_SHOW

    async def _probe(self, request: Json, size: int, reported: int) -> None:
        self._probes_left -= 1
        field = "input" if "input" in request else "messages"
        question = next(message for message in request[field] if message.get("role") == "user")
        extra = to_wire(_EXTRA_TOOL, self._api)
        more = {"tools": [*request.get("tools", ()), extra], field: [*request[field], question]}
        longer = await self._measure(request | more)
        if longer is not None and abs(longer - reported) <= _SLACK:
            brief = {"role": "user", "content": str(question["content"])[:200]}
            tiny = await self._measure(request | {"tools": [extra], field: [brief]})
            if tiny is not None and tiny < 0.75 * reported:
                self.ceiling = reported
                return
            self._probes_left = 0  # Its figures do not follow the prompt at all.
        self._cleared.add(reported)
        self._tokens_per_character = min(self._tokens_per_character, reported / size)
