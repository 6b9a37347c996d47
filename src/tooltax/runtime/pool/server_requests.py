"""Routing a legacy server's own requests to the caller whom they concern."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tooltax.catalog import Json
from tooltax.connect import RpcError
from tooltax.runtime.caller import METHOD_NOT_FOUND, Caller

ROOTS = "roots/list"

_SECONDS_FOR_ROOTS = 10.0
_SECONDS_TO_APPLY_ROOTS = 0.15


class ServerRequestRouter:
    """Picks the caller by who is waiting, since such a request does not name its call."""

    def __init__(self, client: Callable[[], Caller]) -> None:
        self.waiting: list[Caller] = []
        self.missed_roots = False
        """Whether the server asked for roots and got none."""
        self._client = client
        self._roots_given: asyncio.Event | None = None

    def addressee(self) -> Caller | None:
        """Return the caller to ask; None if several conversations wait and it could be any."""
        if not self.waiting:
            return self._client()
        latest = self.waiting[-1]
        alone = all(
            caller is latest
            or (caller.conversation == latest.conversation and not caller.anonymous)
            for caller in self.waiting
        )
        return latest if alone else None

    async def answer(self, method: str, params: Json) -> Json:
        caller = self.addressee()
        if caller is None:
            raise RpcError(
                METHOD_NOT_FOUND, "Several clients have calls running, so none can be asked. Retry."
            )
        if method != ROOTS:
            return await caller.ask(method, params)
        if "roots" not in self._client().capabilities:
            raise RpcError(METHOD_NOT_FOUND, "The client has no roots.")
        given = self._roots_given = asyncio.Event()
        try:
            return await caller.ask(method, params)
        except RpcError:
            self.missed_roots = True
            raise
        finally:
            given.set()

    async def wait_for_roots(self) -> None:
        """Give a starting server time to apply its roots, since it does not say when it has."""
        if self._roots_given:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._roots_given.wait(), _SECONDS_FOR_ROOTS)
            await asyncio.sleep(_SECONDS_TO_APPLY_ROOTS)
