"""Runs a prompt through the model's turns, and records what they cost."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from uuid import uuid4

from tooltax._util.text import compact_json
from tooltax.catalog import Catalog, Json, ToolCall
from tooltax.cost import Prices
from tooltax.errors import TooltaxError
from tooltax.hosts import AsyncConversation, AsyncHost, Event, PrefetchEvent
from tooltax.providers import Api, Usage, model_profile, read_usage
from tooltax.runtime import SearchEvent
from tooltax.surface import FIND_TOOLS
from tooltax.trials.model import Clock, Model
from tooltax.trials.runs import KEPT_CHARACTERS, Discovery, Run, RunError, RunStore
from tooltax.trials.truncation import TruncationDetector

FEWEST_TOKENS = 16
"""The smallest limit on output that every API takes."""


@dataclass(frozen=True)
class RunLimits:
    """How long a run may go on, and under which system prompt."""

    turns: int = 1
    max_tokens: int | None = None
    system: str = ""
    act: bool = True
    """Whether the response is read and its calls are made. A warm-up only sends the request."""


class Agent:
    """The agent loop that every kind of trial uses."""

    def __init__(self, model: Model, prices: Prices | None, store: RunStore) -> None:
        self._model = model
        self._prices = prices
        self._store = store
        api = self._api = model.endpoint.api
        # A provider's own API refuses a prompt that is too long.
        may_cut = api == Api.OPENAI_CHAT or not model_profile(model.endpoint.model).known
        self._truncation = TruncationDetector(api, self._calibrate) if may_cut else None

    async def converse(
        self, host: AsyncHost, run: Run, limits: RunLimits, chat: AsyncConversation | None = None
    ) -> None:
        """Put `run.prompt` to the model, and fill in all of the record but the verdict."""
        chat, clock = chat or host.conversation(), Clock()
        started = time.perf_counter()
        try:
            await chat.ask(run.prompt)
            while chat.pending and run.turns < limits.turns:
                await self._turn(chat, run, limits, clock)
        except RunError as error:
            run.status, run.detail = error.status, str(error)
        run.total_seconds = time.perf_counter() - started - clock.waited
        run.provider_seconds, run.waited_seconds = clock.provider, clock.waited
        run.answer, run.finished = chat.text[:KEPT_CHARACTERS], not chat.pending
        _note_events(run, chat.events, host.toolbox.backend.catalog)

    async def _turn(
        self, chat: AsyncConversation, run: Run, limits: RunLimits, clock: Clock
    ) -> None:
        request = chat.request(system=limits.system) if limits.system else chat.request()
        if not run.turns:
            run.definition_bytes = len(compact_json(request.get("tools", [])).encode())
        body = await self._model.complete(request, clock, limits.max_tokens)
        usage = self._account(run, request, body)
        if usage and self._truncation and run.purpose != "draft":
            earlier = chat.usage[-1] if chat.usage else None
            started = time.perf_counter()
            cut = await self._truncation.error(
                request, usage.input, earlier.input if earlier else None
            )
            clock.waited += time.perf_counter() - started
            if cut:
                raise RunError("truncated", cut)
        if body.get("stop_reason") == "model_context_window_exceeded":
            raise RunError("overflow", "the context window filled up during the answer")
        if not limits.act:
            return
        events = len(chat.events)
        try:
            await chat.receive(body)
        except (TooltaxError, KeyError, TypeError, AttributeError):
            message = self._model.redactor.quote(compact_json(body))
            raise RunError("error", f"not a response of {self._api.label}: {message}") from None
        if not chat.text.strip() and len(chat.events) == events and not chat.pending:
            _raise_if_stopped_early(body)

    def _account(self, run: Run, request: Json, body: Json) -> Usage | None:
        """Add a response's usage to the run. One without figures leaves the totals unknown."""
        usage = read_usage(body, self._api)
        usage = usage if usage and usage.input > 0 else None
        run.turns += 1
        if self._prices:
            # `--max-cost` must hold even where the endpoint does not say what it billed.
            billed = usage or Usage(len(compact_json(request)) // 3, len(compact_json(body)) // 4)
            run.cost = (run.cost or 0.0) + self._prices.charge(billed)
        if run.turns == 1 and usage:
            run.initial_input_tokens = usage.input
        if usage and (run.turns == 1 or run.input_tokens is not None):
            run.input_tokens = (run.input_tokens or 0) + usage.input
            run.cache_read_tokens = (run.cache_read_tokens or 0) + usage.cache_read
            run.output_tokens = (run.output_tokens or 0) + usage.output
        else:
            run.input_tokens = run.cache_read_tokens = run.output_tokens = None
        return usage

    async def _calibrate(self, request: Json) -> int | None:
        run, clock = Run(f"calibration/{uuid4().hex}", "calibration"), Clock()
        try:
            self._account(run, request, await self._model.complete(request, clock, FEWEST_TOKENS))
        except RunError as error:
            run.status, run.detail = error.status, str(error)
        run.provider_seconds = run.total_seconds = clock.provider
        self._store.add(run)
        return run.input_tokens


def _raise_if_stopped_early(body: Json) -> None:
    """Leave a run unscored if the model was stopped before it could answer."""
    choices = body.get("choices")
    if choices == []:
        raise RunError("error", "the response holds no choice")
    reason = choices[0].get("finish_reason") if choices else body.get("stop_reason")
    if reason in ("length", "max_tokens") or body.get("status") == "incomplete":
        raise RunError("refused", "the output reached --max-output-tokens before any answer")
    if reason in ("content_filter", "refusal"):
        raise RunError("refused", "the provider's filter stopped the answer")


def _note_events(run: Run, events: Iterable[Event], catalog: Catalog) -> None:
    for event in events:
        run.tool_seconds += event.seconds
        if isinstance(event, SearchEvent | PrefetchEvent):
            prefetch = isinstance(event, PrefetchEvent)
            run.discovery.append(Discovery(event.query, [*event.keys], prefetch, len(run.calls)))
        elif event.name == FIND_TOOLS:  # A search that was refused found nothing.
            query = compact_json(event.arguments)
            run.discovery.append(Discovery(query, [], False, len(run.calls)))
        else:
            # A call whose arguments are not JSON is refused before its name is looked up.
            key = event.key or (event.name if catalog.get(event.name) else None)
            call = ToolCall(event.name, event.arguments, key=key, outcome=event.outcome)
            run.calls.append(replace(call, result=event.result, seconds=event.seconds))
