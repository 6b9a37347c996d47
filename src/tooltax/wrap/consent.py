"""Asking the user before a call that the policy wants confirmed."""

import os
from typing import TYPE_CHECKING, Any

from tooltax import surface
from tooltax.wrap.messages import Json, object_at, params_of

if TYPE_CHECKING:
    from tooltax.surface import NativeCall

_QUESTION = "tooltax-confirm"
_MOST_OPEN = 1_000


class Rounds:
    """Confirms calls of a modern client, which answers a question by repeating its call.

    An answer counts once, and only for the very call that was asked about.
    """

    def __init__(self) -> None:
        self._asked: dict[str, tuple[NativeCall, Json]] = {}
        self._continuing: list[tuple[NativeCall, Any]] = []

    def ask(self, call: "NativeCall", request: Json) -> Json:
        """Return the result that puts the question."""
        state, params = f"{_QUESTION}-{os.urandom(12).hex()}", params_of(request)
        self._asked[state] = (
            call,
            {key: params[key] for key in surface.ROUND_FIELDS if key in params},
        )
        if len(self._asked) > _MOST_OPEN:
            del self._asked[next(iter(self._asked))]
        question = surface.confirmation_question(call.tool, call.arguments)
        return {
            "resultType": "input_required",
            "inputRequests": {_QUESTION: {"method": surface.ELICIT, "params": question}},
            "requestState": state,
        }

    def answer(self, call: "NativeCall", request: Json) -> tuple[bool, Json] | None:
        """Return the user's answer and the parameters to send, or None if it is yet to be asked."""
        params = params_of(request)
        state = params.get("requestState")
        asked, servers_round = self._asked.pop(str(state), (None, {}))
        if asked == call:
            own = {key: params[key] for key in params if key not in surface.ROUND_FIELDS}
            answer = object_at(object_at(params, "inputResponses"), _QUESTION)
            return surface.is_confirmed(answer), own | servers_round
        if any(key in params for key in surface.ROUND_FIELDS) and (call, state) in self._continuing:
            self._continuing.remove((call, state))
            return True, params
        return None

    def expect_repeat(self, call: "NativeCall", result: Json) -> None:
        """Note that the server has a question of its own, so that we do not ask again."""
        self._continuing = [*self._continuing[-_MOST_OPEN:], (call, result.get("requestState"))]
