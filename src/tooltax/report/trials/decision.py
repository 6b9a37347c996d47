"""Words the decision with which a comparison's report opens."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from tooltax._util.text import one_line, plural
from tooltax.catalog import Json
from tooltax.report.document import Command, Heading, Part, Style, Text
from tooltax.report.formats import percent
from tooltax.report.trials.common import some
from tooltax.trials import Comparison, Decision

WithRepeats = Callable[[int], str]
"""Writes the command that made the report, with a number of repeats."""

_LABELS: dict[str, tuple[str, Style]] = {
    "adopt": ("no harm found", "green"),
    "reject": ("do not adopt", "red"),
    "undecided": ("undecided", "yellow"),
}
_LEAST_SAVING = 0.01


def headline(comparison: Comparison) -> str:
    decision = comparison.decision
    name = decision.condition
    if decision.outcome == "reject":
        return f"Do not adopt {name}"
    if decision.outcome == "undecided":
        return f"Undecided on {name}" + (": run more" if decision.repeats else "")
    change = _change(comparison, decision)
    is_better = decision.pass_rate is not None and decision.pass_rate.low > 0
    if change and change[1] > -_LEAST_SAVING and not is_better:
        effect = (
            "saves nothing" if change[1] < _LEAST_SAVING else f"costs {percent(change[1])} more"
        )
        return f"You can adopt {name}, but it {effect} here"
    return f"Adopt {name}"


def opening(comparison: Comparison, with_repeats: WithRepeats | None) -> Iterator[Part]:
    """Give the decision's reasons and next step, and then a line on each condition."""
    decision = comparison.decision
    yield from (Text(reason, _LABELS[decision.outcome][1]) for reason in decision.reasons)
    if bill := _bill(comparison, decision):
        yield Text(bill)
    for arm in comparison.arms:
        if arm.removed:
            yield Text(f"{arm.name}: capability removed: {some(arm.removed)}.", "yellow")
    if command := _next_command(decision, with_repeats):
        yield Text("This keeps the runs so far, and adds more:")
        yield Command(command)
    elif decision.outcome == "adopt" and comparison.repeats_agree:
        tasks = plural(len(comparison.tasks.tasks), "task")
        yield Text(f"Repeats all ended alike, so this holds for these {tasks} only.", "dim")
    yield Heading("Conditions")
    yield from _conditions(comparison)
    if any(arm.versions for arm in comparison.arms):
        yield Text("This compares two versions of a server: @against is the other.", "yellow")


def decision_data(comparison: Comparison, with_repeats: WithRepeats | None) -> Json:
    decision = comparison.decision
    return {
        "decision": decision.outcome,
        "decision_reasons": decision.reasons,
        "next_command": _next_command(decision, with_repeats),
        "decisions": [
            asdict(other) | {"pass_rate": other.pass_rate and other.pass_rate._asdict()}
            for other in comparison.decisions
        ],
    }


def _next_command(decision: Decision, with_repeats: WithRepeats | None) -> str | None:
    return with_repeats(decision.repeats) if with_repeats and decision.repeats else None


def _conditions(comparison: Comparison) -> Iterator[Part]:
    decisions = {decision.condition: decision for decision in comparison.decisions}
    for arm in comparison.arms:
        if (decision := decisions.get(arm.name)) is None:
            yield Text(f"{arm.name} (baseline): {arm.meaning}", hanging=2)
        else:
            label, style = _LABELS[decision.outcome]
            yield Text(f"{arm.name} ({label}): {arm.meaning}", style, hanging=2)


def _change(comparison: Comparison, decision: Decision) -> tuple[str, float] | None:
    """Return how whole runs differ in dollars, or in input tokens for a model without a price."""
    if comparison.void or decision.condition == decision.baseline:
        return None
    for measure in ("cost", "input_tokens"):
        if (share := comparison.change_in(measure, decision)) is not None:
            return measure, share
    return None


def _bill(comparison: Comparison, decision: Decision) -> str:
    if not (change := _change(comparison, decision)):
        return ""
    measure, share = change
    if abs(share) < _LEAST_SAVING:
        amount = "cost about as much as" if measure == "cost" else "took about as many tokens as"
    elif measure == "cost":
        amount = f"cost {percent(abs(share))} {'more' if share > 0 else 'less'} than"
    else:
        amount = f"took {percent(abs(share))} {'more' if share > 0 else 'fewer'} input tokens than"
    return f"On {one_line(comparison.cost.model, 80)} it {amount} {decision.baseline}."
