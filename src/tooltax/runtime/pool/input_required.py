"""Taking a request to its final result, through any rounds of `input_required`."""

import asyncio
from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.connect import ConnectionLost
from tooltax.runtime.backend import NoResult
from tooltax.runtime.caller import Caller

if TYPE_CHECKING:
    from tooltax.connect import Connection

ROUND_FIELDS = ("inputResponses", "requestState")

_PROTOCOL_KEYS = "io.modelcontextprotocol/"
_MAX_ROUNDS = 50
_SECONDS_BETWEEN_POLLS = 0.25


async def request_in_rounds(
    connection: "Connection", method: str, params: Json, caller: Caller
) -> Json:
    """Send a request, and repeat it with the caller's answers while the server has questions."""
    params = caller.params | params
    if not connection.modern:
        return await connection.request(
            method, _first_round(params), on_progress=caller.on_progress
        )
    capabilities = {f"{_PROTOCOL_KEYS}clientCapabilities": caller.capabilities}
    params["_meta"] = params.get("_meta", {}) | capabilities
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
