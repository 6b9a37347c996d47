"""Splits each request's input into the prefix, the results and the conversation.

A step's results are the growth of the billed input, less the previous output. Where that cannot be
trusted, they are estimated from their size, at the rate that the session's big steps show.
"""

from collections import deque
from functools import lru_cache
from itertools import pairwise
from statistics import median

from tooltax.providers import model_profile
from tooltax.sessions.model import ContextItem, Request, Session

_OPAQUE_TOKENS = 1000
_BIG_STEP = 3000
"""Bytes of results beside which the client's reminders no longer matter."""
_LEAST, _MOST, _MOST_IF_BIG = 0.5, 1.25, 2.5
"""The multiples of the estimate between which growth is believed."""
_LEAST_CLEARED = 2048
_TOKENS_PER_BYTE = {"claude-3.0": 0.32, "claude-4.7": 0.42, "claude-4.8": 0.42}


@lru_cache(maxsize=256)
def tokens_per_byte(model: str) -> float:
    """Return a model's usual rate on tools' results."""
    return _TOKENS_PER_BYTE.get(model_profile(model).tokenizer, 0.27)


def attribute(session: Session) -> None:
    """Fill in each item's `tokens` and `held`, and each request's `tokens` and parts."""
    _drop_unbilled(session)
    requests = session.requests
    rates = _learned_rates(requests)
    previous = None
    for request in requests:
        rate = rates.get(request.model) or tokens_per_byte(request.model)
        _count_items(request, previous, rate)
        if request.usage:
            request.tokens = request.usage.input
        elif not request.tokens:
            request.tokens = sum(item.tokens for item in request.items)
            if previous:
                request.tokens += round(previous.output_size * rate)
                request.tokens += 0 if request.restart else previous.tokens
        previous = request
    if previous:
        _estimate(session.unsent, rate)
        _carry(requests)


def _drop_unbilled(session: Session) -> None:
    """Merge into its neighbours a request that failed, in a log that has the others' usage."""
    billed = [request for request in session.requests if request.usage or request.tokens]
    if len(billed) in (0, len(session.requests)):
        return
    last, later = billed[0], None
    for request in session.requests:
        if later:
            request.items[:0] = [] if request.restart else later.items
            request.restart |= later.restart
            request.change = request.change or later.change
        if request.usage or request.tokens:
            last, later = request, None
        else:
            last.calls += request.calls
            last.relayed += request.relayed
            later = request
    session.unsent[:0] = later.items if later else []
    session.requests = billed


def _growth(request: Request, previous: Request, rate: float) -> float:
    """Return the billed tokens of a step that brought only results, or else 0."""
    if not (request.usage and previous.usage) or request.restart or request.change:
        return 0
    if request.model != previous.model:
        return 0
    for item in request.items:
        # A user's message makes some providers drop the earlier thinking.
        if not item.tool:
            return 0
    growth = request.usage.input - previous.usage.input
    if previous.output_final:
        return growth - previous.usage.output
    output = max(previous.usage.output, previous.output_size * rate)
    return growth - output if growth > 4 * output else 0


def _learned_rates(requests: list[Request]) -> dict[str, float]:
    """Return each model's median rate over the big steps, among which its usual rate has a vote."""
    samples: dict[str, list[float]] = {}
    for previous, request in pairwise(requests):
        size = 0
        for item in request.items:
            size += item.size
        if size >= _BIG_STEP and not any(item.opaque for item in request.items):
            usual = tokens_per_byte(request.model)
            rate = _growth(request, previous, usual) / size
            if _LEAST <= rate / usual <= _MOST_IF_BIG:
                samples.setdefault(request.model, [usual]).append(rate)
    return {model: median(rates) for model, rates in samples.items()}


def _estimate(items: list[ContextItem], rate: float) -> int:
    total = 0
    for item in items:
        item.tokens = item.tokens or round(item.size * rate) + item.opaque * _OPAQUE_TOKENS
        total += item.tokens
    return total


def _count_items(request: Request, previous: Request | None, rate: float) -> None:
    items = request.items
    estimate = _estimate(items, rate)
    if not (estimate and previous) or (growth := _growth(request, previous, rate)) <= 0:
        return
    if opaque := [item for item in items if item.opaque]:
        texts = sum(round(item.size * rate) for item in items)
        share = max(growth - texts, 0) / sum(item.opaque for item in opaque)
        for item in opaque:
            item.tokens = round(item.size * rate + item.opaque * share)
    elif _LEAST <= growth / estimate <= (_MOST_IF_BIG if estimate > _BIG_STEP * rate else _MOST):
        for item in items:
            item.tokens = int(item.tokens * growth / estimate)


def _carry(requests: list[Request]) -> None:
    """Keep each result in the context until a restart, or until the prompt's size rules it out."""
    first = requests[0]
    usual_prefix = max(first.tokens - sum(item.tokens for item in first.items), 0)
    context: deque[tuple[ContextItem, int]] = deque()
    held = before = outputs = 0
    for place, request in enumerate(requests):
        # Clients clear old results without a record. Only dropped thinking also shrinks a prompt.
        cleared = before - request.tokens - outputs
        if request.restart:
            room = -1
        elif cleared > _LEAST_CLEARED and request.model == requests[place - 1].model:
            room = held - cleared
        else:
            room = held
        # This is an inner loop, where a call of `min` or `max` costs more than all the rest.
        new, space = [], request.tokens
        for item in request.items:
            if item.tool:
                if item.tokens > space:
                    item.tokens = space
                space -= item.tokens
                new.append((item, place))
        while context and (held > room or held > space):
            item, since = context.popleft()
            item.held, held = place - since, held - item.tokens
        context += new
        space -= held
        request.results = held = request.tokens - space
        prefix = request.prefix or usual_prefix
        request.prefix = prefix if prefix < space else space
        if request.restart:
            outputs = 0
        elif request.tokens < before:
            outputs = max(-cleared, 0)
        output, least = request.usage.output if request.usage else 0, request.output_size // 3
        outputs += output if output > least else least
        before = request.tokens
    for item, since in context:
        item.held = len(requests) - since
