"""Single runs in a report. What tools returned, and answers that may quote it, only on request."""

from collections.abc import Iterator

from tooltax._util.text import compact_json, one_line
from tooltax.catalog import Json
from tooltax.report.terminal import Style
from tooltax.report.trials.document import Fold, Part, Table, Text, number
from tooltax.trials import Run


def run_data(run: Run, results: bool) -> Json:
    data = run.as_json()
    if not results:
        del data["answer"], data["state"]
        for call in data["calls"]:
            del call["result"]
    return data


def run_fold(run: Run, results: bool) -> Fold:
    outcome = "passed" if run.passed else f"failed: {run.failure}" if run.failure else run.status
    title = f"{run.task}, repeat {run.repeat + 1}: {outcome}"
    style: Style = "green" if run.passed else "red" if run.failure else "yellow"
    return Fold(title, list(_run_parts(run, results)), style)


def _run_parts(run: Run, results: bool) -> Iterator[Part]:
    yield Text(run.prompt, "bold")
    if run.detail:
        yield Text(run.detail, "red")
    steps = [
        (one.after_calls, "prefetch" if one.prefetch else "search", one.query, ", ".join(one.found))
        for one in run.discovery
    ]
    for place, call in enumerate(run.as_json()["calls"]):
        outcome = f"{call['outcome']}: {call['result']}" if results else call["outcome"]
        steps.append(
            (place, call["tool"] or call["name"], compact_json(call["arguments"]), outcome)
        )
    in_order = sorted(steps, key=lambda step: step[0])
    rows = [[one_line(cell, 2100) for cell in step[1:]] for step in in_order]
    yield Table(("step", "with", "outcome"), rows, "lll")
    if results:
        yield from (Text(f"State: {state}") for state in run.state)
        yield Text(f"Answer: {run.answer}")
    assertions = ", ".join(f"{name} {result}" for name, result in run.assertions.items())
    yield Text(
        f"Turns {run.turns}, input tokens {number(run.input_tokens)}, "
        f"{run.total_seconds:.2f} s. {assertions}",
        "dim",
    )
