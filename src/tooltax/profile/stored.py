"""Keeps the latest profile, so that asking again of unchanged histories replays nothing."""

from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from tooltax._util.cache import Cache, install_stamp
from tooltax.profile.model import Profile
from tooltax.sessions import Histories


class StoredProfile:
    def __init__(self, source: Histories, options: object) -> None:
        self._cache, self._key = Cache("sessions"), ascii(options)
        prices = datetime.now(UTC).date(), install_stamp("genai_prices")
        self._stamp = ascii(prices).encode() + source.stamp()

    def get(self, start: float | None) -> Profile | None:
        """Return the profile, unless a file has changed or a request is now before `start`."""
        if not (entry := self._cache.get(self._key) or b"").startswith(self._stamp):
            return None
        first, result = msgspec.msgpack.decode(
            entry[len(self._stamp) :], type=tuple[float, Profile]
        )
        return result if first >= (start or 0) else None

    def put(self, result: Profile, first: float) -> None:
        """Store a profile with the time of its first request."""
        if not any(history.unreadable for history in result.histories):
            with suppress(UnicodeEncodeError, OverflowError):
                self._cache.put(self._key, self._stamp + msgspec.msgpack.encode((first, result)))
