"""How a server's questions reach the caller whom they concern.

A legacy server sends a request of its own. A modern one answers `input_required`, and is sent the
request again with the answers.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.connect import ConnectionLost, RpcError
from tooltax.runtime.backend import NoResult
from tooltax.runtime.caller import METHOD_NOT_FOUND, Caller
from tooltax.surface import ROUND_FIELDS

if TYPE_CHECKING:
    from tooltax.connect import Connection

_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_MAX_ROUNDS = 50
_SECONDS_BETWEEN_POLLS = 0.25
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
        if method != "roots/list":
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


async def request_in_rounds(
    connection: "Connection", method: str, params: Json, caller: Caller
) -> Json:
    """Send a request, and repeat it with the caller's answers while the server has questions."""
    params = caller.params | params
    if not connection.modern:
        return await connection.request(
            method, _first_round(params), on_progress=caller.on_progress
        )
    params["_meta"] = params.get("_meta", {}) | {_CAPABILITIES_KEY: caller.capabilities}
    for earlier_rounds in range(_MAX_ROUNDS):
        try:
            result = await connection.request(method, params, on_progress=caller.on_progress)
        except ConnectionLost as error:
            error.sent |= earlier_rounds > 0
            raise
        kind = result.get("resultType") or "complete"
        if kind == "complete" or caller.relays_rounds:
            return result
        if kind != "input_required":
            named = connection.redactor.quote(kind, 40)
            raise NoResult(
                "lost", f"The call may have run. Its result has an unknown type: {named}"
            )
        params = _first_round(params) | await _answers(result, caller)
    raise NoResult("lost", f"The server still had questions after {_MAX_ROUNDS} rounds of them.")


async def _answers(result: Json, caller: Caller) -> Json:
    state = {} if result.get("requestState") is None else {"requestState": result["requestState"]}
    questions = result.get("inputRequests")
    if not (questions and isinstance(questions, dict)):
        await asyncio.sleep(_SECONDS_BETWEEN_POLLS)
        return state
    answers = {}
    for key, question in questions.items():
        match question:
            case {"method": str(method)}:
                answers[key] = await caller.ask(method, question.get("params") or {})
    return state | {"inputResponses": answers}


def _first_round(params: Json) -> Json:
    return {key: params[key] for key in params if key not in ROUND_FIELDS}
