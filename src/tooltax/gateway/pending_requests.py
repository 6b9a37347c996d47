"""Asking a modern client, which takes questions only as the result of its request.

The call is held open while the client is away, and goes on when the request is repeated with the
answers. Its state is a random token: good once, and only for the very same request.
"""

import asyncio
import secrets

import mcp_types as types
from mcp.shared.exceptions import MCPError

from tooltax.catalog import Json, digest
from tooltax.connect import Context, RpcError
from tooltax.gateway.protocol_versions import params_of
from tooltax.gateway.session import ClientCaller, ClientSession, Work
from tooltax.schema import dict_at, list_at
from tooltax.surface import ELICIT, ROUND_FIELDS

_PREFIX = "tooltax:"
_RELAYED = f"{_PREFIX}>"  # Before the state of a server that is itself a gateway.
_SECONDS_TO_ANSWER = 900
_MAX_HELD = 1_000


class ModernCaller(ClientCaller):
    """Reaches a modern client. A modern server's rounds pass through, unless the call is held."""

    relays_rounds = True

    def __init__(self, context: Context, session: ClientSession) -> None:
        super().__init__(context, session)
        params = params_of(context)
        self.params |= {field: params[field] for field in ROUND_FIELDS if field in params}
        if isinstance(state := params.get("requestState"), str):
            self.params["requestState"] = state.removeprefix(_RELAYED)
        self.questions: dict[str, tuple[Json, asyncio.Future[Json]]] = {}
        self.activity = asyncio.Event()
        self._asked = 0

    async def do(self, work: Work) -> Json:
        try:
            result = await super().do(work)
        except RpcError as error:
            if visits := self._visits(error):
                return {"resultType": "input_required", "inputRequests": visits}
            raise
        state = result.get("requestState")
        looks_own = isinstance(state, str) and state.startswith(_PREFIX)
        return result | {"requestState": f"{_RELAYED}{state}"} if looks_own else result

    async def notify(self, method: str, params: Json) -> None:
        """Pass log messages on, but only to a request that has asked for them."""
        if method == "notifications/message" and self._session.log_level:
            await super().notify(method, params)

    def resume(self, context: Context) -> None:
        self.context = context
        answers = dict_at(params_of(context), "inputResponses")
        for key, (_, waiting) in self.questions.items():
            if isinstance(answer := answers.get(key), dict) and not waiting.done():
                waiting.set_result(answer)

    def unanswered(self) -> Json:
        return {
            key: asked for key, (asked, waiting) in self.questions.items() if not waiting.done()
        }

    def _visits(self, error: RpcError) -> Json:
        """Return the URLs that a legacy server wants visited before the request is repeated."""
        declined = any(
            isinstance(answer, dict) and answer.get("action") != "accept"
            for answer in dict_at(self.params, "inputResponses").values()
        )
        possible = self.context.method in types.methods.INPUT_REQUIRED_METHODS and not declined
        if not (error.code == types.URL_ELICITATION_REQUIRED and possible):
            return {}
        wanted = list_at(error.data, "elicitations") if isinstance(error.data, dict) else []
        return {
            f"visit-{number}": {"method": ELICIT, "params": params}
            for number, params in enumerate(wanted)
            if isinstance(params, dict) and self._session.can_answer(ELICIT, params)
        }

    async def _send_question(self, method: str, params: Json) -> Json:
        if self.context.method not in types.methods.INPUT_REQUIRED_METHODS:
            raise RpcError(types.METHOD_NOT_FOUND, "The client cannot be asked now.")
        self.relays_rounds = False
        self._asked += 1
        key, waiting = f"question-{self._asked}", asyncio.get_running_loop().create_future()
        self.questions[key] = {"method": method, "params": params}, waiting
        self.activity.set()
        try:
            answer: Json = await waiting
        finally:
            del self.questions[key]
        return answer


class _PendingRequest:
    def __init__(self, caller: ModernCaller, work: Work) -> None:
        self.caller = caller
        self.task = asyncio.create_task(caller.do(work))
        self.task.add_done_callback(lambda _: caller.activity.set())
        self.request = ""
        self.expiry: asyncio.TimerHandle | None = None

    def abandon(self) -> None:
        for _, waiting in self.caller.questions.values():
            if not waiting.done():
                waiting.set_exception(RpcError(types.INTERNAL_ERROR, "The client did not answer."))
        if not self.task.cancel() and not self.task.cancelled():
            self.task.exception()  # This marks the error as seen, since nobody waits for it.


class PendingRequests:
    """Runs modern requests, and holds those that wait for the client's answer."""

    def __init__(self) -> None:
        self._held: dict[str, _PendingRequest] = {}

    async def run(self, context: Context, session: ClientSession, work: Work) -> Json:
        state = params_of(context).get("requestState")
        if isinstance(state, str) and state.startswith(_PREFIX) and not state.startswith(_RELAYED):
            pending = self._take(state, context)
        else:
            caller = ModernCaller(context, session)
            if not caller.can_be_asked:
                return await caller.do(work)
            pending = _PendingRequest(caller, work)
        try:
            while not (pending.task.done() or pending.caller.unanswered()):
                pending.caller.activity.clear()
                await pending.caller.activity.wait()
        except asyncio.CancelledError:
            pending.abandon()
            raise
        return pending.task.result() if pending.task.done() else self._hold(pending, context)

    def close(self) -> None:
        for token in list(self._held):
            self._drop(token)

    def _hold(self, pending: _PendingRequest, context: Context) -> Json:
        if len(self._held) >= _MAX_HELD:
            self._drop(next(iter(self._held)))
        token = _PREFIX + secrets.token_urlsafe(24)
        self._held[token] = pending
        pending.request = _identity(context)
        loop = asyncio.get_running_loop()
        pending.expiry = loop.call_later(_SECONDS_TO_ANSWER, self._drop, token)
        questions = pending.caller.unanswered()
        return {"resultType": "input_required", "inputRequests": questions, "requestState": token}

    def _take(self, token: str, context: Context) -> _PendingRequest:
        pending = self._held.get(token)
        if pending is None or pending.request != _identity(context):
            raise MCPError(
                types.INVALID_PARAMS,
                "This requestState is used up, has expired, or belongs to another request or "
                "another replica of the gateway.",
            )
        self._release(token).caller.resume(context)
        return pending

    def _drop(self, token: str) -> None:
        self._release(token).abandon()

    def _release(self, token: str) -> _PendingRequest:
        pending = self._held.pop(token)
        assert pending.expiry
        pending.expiry.cancel()
        return pending


def _identity(context: Context) -> str:
    params = params_of(context)
    return digest([context.method, *map(params.get, ("name", "uri", "arguments"))])
