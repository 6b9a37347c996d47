"""The definitions alone are more than the model takes as input."""

from collections.abc import Iterator

from tooltax.audit.findings import Finding
from tooltax.audit.rules.scope import Scope
from tooltax.audit.rules.wording import short

# An estimate can be this far out, and an error must be certain.
_ESTIMATE_MARGIN = 1.25


def check(scope: Scope) -> Iterator[Finding]:
    context = scope.context
    for setup in scope.setups:
        own = (
            context.meter.for_default(setup.source.model)
            if context.meter and setup.source
            else None
        )
        counter, prices = (own or context).counter, (own or context).prices
        model = short(counter.profile.id)
        if not (prices and prices.context_window):
            note = f"Overflow was not checked: {model}'s context window is unknown."
            if note not in scope.survey.notes:
                scope.survey.notes.append(note)
            continue
        limit = counter.profile.input_limit(prices.context_window)
        tokens = counter.overhead + (own.total if own else scope.tokens)(setup.loaded)
        if tokens > limit:
            exact = bool(context.live_tokens) or not counter.is_estimate
            certain = exact or tokens > limit * _ESTIMATE_MARGIN
            room = "window holds" if limit == prices.context_window else "input limit is"
            yield scope.finding(
                "error" if certain else "warning",
                setup.name,
                f"{model} {'refuses' if certain else 'may refuse'} every request{setup.where}: "
                f"the tools are {tokens:,} tokens, and its {room} {limit:,}.",
                "Defer tools behind a search, or drop servers.",
            )
