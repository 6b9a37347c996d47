"""Splits each request's input into the prefix, the results and the conversation."""

from tooltax.sessions.model import Session

_TOKENS_PER_BYTE = 0.3


def attribute(session: Session) -> None:
    """Set `tokens` in every item, and `tokens`, `prefix` and `results` in every request."""
    held = 0
    for request in session.requests:
        if request.usage:
            request.tokens = request.usage.input
        if request.restart:
            held = 0
        for item in request.items:
            item.tokens = item.tokens or round(item.size * _TOKENS_PER_BYTE)
            if item.tool:
                held += item.tokens
        request.prefix = min(request.prefix or session.requests[0].tokens, request.tokens)
        request.results = min(held, request.tokens - request.prefix)
