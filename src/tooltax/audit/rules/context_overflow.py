"""The definitions alone are larger than the model's context window."""

from collections.abc import Iterator

from tooltax.audit.findings import Finding
from tooltax.audit.rules.scope import Scope
from tooltax.audit.rules.wording import short

# An estimate can be this far out, and an error must be certain.
_ESTIMATE_MARGIN = 1.25


def check(scope: Scope) -> Iterator[Finding]:
    counter, prices = scope.context.counter, scope.context.prices
    model = short(counter.profile.id)
    window = prices.context_window if prices else None
    if not window:
        scope.survey.notes.append(f"Overflow was not checked: {model}'s context window is unknown.")
        return
    for setup in scope.setups:
        tokens = counter.overhead + scope.tokens(setup.loaded)
        if tokens > window:
            exact = bool(scope.context.live_tokens) or not counter.is_estimate
            certain = exact or tokens > window * _ESTIMATE_MARGIN
            yield scope.finding(
                "error" if certain else "warning",
                setup.name,
                f"{model} {'refuses' if certain else 'may refuse'} every request{setup.where}: "
                f"the tools are {tokens:,} tokens, and its window holds {window:,}.",
                "Defer tools behind a search, or drop servers.",
            )
