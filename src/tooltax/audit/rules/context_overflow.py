"""The definitions alone are more than the model takes as input."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.wording import short_name

# An estimate can be this far out, and an error must be certain.
_ESTIMATE_MARGIN = 1.25


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        meter = context.meter.for_default(group.source.model) if group.source else context.meter
        model, window = short_name(meter.model.id), meter.context_window
        if not window:
            context.note(f"Overflow was not checked: {model}'s context window is unknown.")
            continue
        limit = meter.model.input_limit(window)
        tokens = meter.request(group.loaded)
        if tokens > limit:
            certain = not meter.is_estimate or tokens > limit * _ESTIMATE_MARGIN
            room = "window holds" if limit == window else "input limit is"
            yield context.finding(
                "error" if certain else "warning",
                group.name,
                f"{model} {'refuses' if certain else 'may refuse'} every request{group.in_client}: "
                f"the tools are {tokens:,} tokens, and its {room} {limit:,}.",
                "Defer tools behind a search, or drop servers.",
            )
