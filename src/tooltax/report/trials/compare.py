"""Reports whether a change helped. Tools' results and the answers are shown only on request."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import NamedTuple

from tooltax._util.text import compact_json, one_line, plural
from tooltax.catalog import Json
from tooltax.report.document import (
    Bar,
    Chart,
    Charts,
    Document,
    Fold,
    Gap,
    Heading,
    Part,
    Style,
    Table,
    Text,
)
from tooltax.report.formats import dollars, percent
from tooltax.report.trials.common import UNKNOWN, TrialReport, cost_parts, number, some
from tooltax.report.trials.decision import WithRepeats, decision_data, headline, opening
from tooltax.scoring import Estimate
from tooltax.trials import MEASURES, Cell, Comparison, Contrast, Kind, Run


class _Measure(NamedTuple):
    label: str
    show: Callable[[float], str]


def _seconds(value: float) -> str:
    return number(value, 3 if abs(value) < 1 else 2 if abs(value) < 10 else 1)


_MEASURES = {
    "initial_input_tokens": _Measure("initial input tokens", number),
    "input_tokens": _Measure("total input tokens", number),
    "cache_read_tokens": _Measure("cache reads", number),
    "cost": _Measure("cost", dollars),
    "turns": _Measure("turns", lambda value: f"{round(value, 1):g}"),
    "provider_seconds": _Measure("provider time, s", _seconds),
    "tool_seconds": _Measure("tool time, s", _seconds),
    "total_seconds": _Measure("end to end, s", _seconds),
}
_WITHHELD_SHOWN = 4
_IN_DIFFERENCES = ("input_tokens", "cost", "turns", "total_seconds")
_SHARES = {"selection": "right tools", "arguments": "right arguments", "safety": "no unasked write"}
_STYLES: dict[str, Style] = {"better": "green", "no worse": "green", "worse": "red", "void": "red"}


def report(comparison: Comparison, results: bool, with_repeats: WithRepeats) -> TrialReport:
    adopted = comparison.decision.outcome == "adopt"
    return TrialReport(
        document(comparison, results, with_repeats),
        data(comparison, results, with_repeats),
        [Text("To keep it so in CI: --fail-on regression", "dim")] if adopted else [],
        screen=[
            *opening(comparison, with_repeats),
            Gap(),
            _overview(comparison),
            *_scope(comparison),
        ],
    )


def document(
    comparison: Comparison, results: bool, with_repeats: WithRepeats | None = None
) -> Document:
    parts = [
        *opening(comparison, with_repeats),
        _overview(comparison),
        *_parts(comparison, results),
    ]
    return Document(one_line(headline(comparison)), parts)


def data(comparison: Comparison, results: bool, with_repeats: WithRepeats | None = None) -> Json:
    return {
        **decision_data(comparison, with_repeats),
        **asdict(comparison.cost),
        "registry": asdict(comparison.registry),
        "void": comparison.void,
        "labels": comparison.tasks.labels,
        "repeats": comparison.repeats,
        "runs_expected": comparison.expected,
        "runs_observed": comparison.observed,
        "withheld": comparison.withheld,
        "conditions": [
            {
                "name": arm.name,
                "meaning": arm.meaning,
                "way": arm.way,
                "baseline": arm.baseline,
                "against_other_version": arm.versions,
                "capability_removed": arm.removed,
            }
            for arm in comparison.arms
        ],
        "kinds": {
            kind: {
                "conditions": list(map(_cell_data, _cells(comparison, kind))),
                "differences": list(map(_contrast_data, _contrasts(comparison, kind))),
            }
            for kind in comparison.kinds
        },
        "runs": [_run_data(run, results) for run in comparison.runs],
    }


def _parts(comparison: Comparison, results: bool) -> Iterator[Part]:
    for kind in comparison.kinds:
        cells = _cells(comparison, kind)
        tasks = sum(task.kind == kind for task in comparison.tasks.tasks)
        yield Heading(f"{kind.capitalize()}: {plural(tasks, 'task')}, medians of their runs")
        yield Charts(list(_charts(cells)))
        header = ("", *(cell.condition for cell in cells))
        yield Table(header, list(_rows(cells)), "l" + "r" * len(cells))
        for contrast in _contrasts(comparison, kind):
            yield from _contrast_parts(contrast)
        for cell in cells:
            runs = sorted(cell.runs, key=lambda run: (run.task, run.repeat))
            yield Fold(f"Each run of {cell.condition}", [_run_fold(run, results) for run in runs])
    yield Heading("This run")
    yield from _scope(comparison)
    registry = comparison.registry
    yield Text(
        "Verdicts are on the pass rate of these tasks. Differences are means over tasks, with 95% "
        f"intervals clustered by task. The digest of the tools' names is {registry.names[:8]}, and "
        f"that of their definitions {registry.definitions[:8]}.",
        "dim",
    )


def _overview(comparison: Comparison) -> Table:
    """Give each condition's passes by kind of task, and what its average run took."""
    rows = [
        [f"passed, {kind}", *(f"{c.passed}/{len(c.scored)}" for c in _cells(comparison, kind))]
        for kind in comparison.kinds
    ]
    for name in _IN_DIFFERENCES:
        means = [comparison.mean(arm.name, name) for arm in comparison.arms]
        if any(means):
            rows.append(
                [f"{_MEASURES[name].label} (mean)", *(_shown(name, mean) for mean in means)]
            )
    names = [arm.name for arm in comparison.arms]
    return Table(("", *names), rows, "l" + "r" * len(names))


def _cells(comparison: Comparison, kind: Kind) -> list[Cell]:
    return [comparison.cell(arm.name, kind) for arm in comparison.arms]


def _contrasts(comparison: Comparison, kind: Kind) -> list[Contrast]:
    return [contrast for contrast in comparison.contrasts if contrast.kind == kind]


def _plain(estimate: Estimate | None) -> Json | None:
    return estimate._asdict() if estimate else None


def _cell_data(cell: Cell) -> Json:
    shares = {name: cell.share(name) for name in (*_SHARES, "discovery", "order", "state")}
    return {
        "condition": cell.condition,
        "runs_expected": cell.expected,
        "runs_observed": len(cell.scored),
        "unscored": cell.unscored,
        "passed": cell.passed,
        "pass_rate": _plain(cell.pass_rate),
        "failures": cell.failures,
        "assertions": {name: {"passed": a, "checked": b} for name, (a, b) in shares.items()},
        "redundant_calls": cell.redundant_calls,
        "rejected_calls": cell.rejected_calls,
        "medians": {measure: cell.median(measure) for measure in MEASURES},
    }


def _contrast_data(contrast: Contrast) -> Json:
    differences = {name: _plain(value) for name, value in contrast.differences.items()}
    return asdict(contrast) | {"pass_rate": _plain(contrast.pass_rate), "differences": differences}


def _scope(comparison: Comparison) -> Iterator[Part]:
    yield Text(
        f"{comparison.observed:,} of {plural(comparison.expected, 'expected run')} observed, with "
        f"{one_line(comparison.cost.model, 80)} on {plural(comparison.registry.size, 'tool')}.",
        "" if comparison.observed == comparison.expected else "yellow",
    )
    if names := some(comparison.withheld, _WITHHELD_SHOWN):
        yield Text(f"Withheld, so their state is not checked: {names}.", "dim")
    yield from _unscored(comparison)
    if comparison.tasks.labels:
        yield Text(f"The tasks are {comparison.tasks.labels}.", "dim")
    yield from cost_parts(comparison.cost)


def _shown(measure: str, value: float | None) -> str:
    return UNKNOWN if value is None else _MEASURES[measure].show(value)


def _rows(cells: list[Cell]) -> Iterator[list[str]]:
    yield ["runs observed", *(f"{len(cell.scored)}/{cell.expected}" for cell in cells)]
    yield ["passed", *(f"{cell.passed}/{len(cell.scored)}" for cell in cells)]
    for failure in sorted({name for cell in cells for name in cell.failures}):
        yield [f"failed on {failure}", *(str(cell.failures.get(failure, 0)) for cell in cells)]
    for name, label in (_SHARES | {"state": "right end state"}).items():
        shares = [cell.share(name) for cell in cells]
        if cells[0].kind != "no-tool" or name == "safety":
            yield [label, *(f"{held}/{of}" if of else "not checked" for held, of in shares)]
    yield ["redundant calls, in all", *(str(cell.redundant_calls) for cell in cells)]
    if any(cell.rejected_calls for cell in cells):
        yield ["rejected calls, in all", *(str(cell.rejected_calls) for cell in cells)]
    for name, measure in _MEASURES.items():
        medians = [cell.median(name) for cell in cells]
        if any(medians):
            yield [measure.label, *(_shown(name, median) for median in medians)]


def _charts(cells: list[Cell]) -> Iterator[Chart]:
    rates = [(cell.condition, cell.pass_rate) for cell in cells]
    bars = [
        Bar(name, rate.value, percent(rate.value), rate) if rate else Bar(name, None, UNKNOWN)
        for name, rate in rates
    ]
    yield Chart("passed", bars, top=1)
    for name in ("input_tokens", "total_seconds"):
        medians = [(cell.condition, cell.median(name)) for cell in cells]
        bars = [Bar(label, value, _shown(name, value)) for label, value in medians]
        yield Chart(_MEASURES[name].label, bars)


def _signed(value: float, show: Callable[[float], str]) -> str:
    text = show(round(abs(value), 4))
    return text if text == show(0) else f"{'-' if value < 0 else '+'}{text}"


def _difference(label: str, estimate: Estimate, show: Callable[[float], str]) -> list[str]:
    value, low, high = (_signed(figure, show) for figure in estimate)
    return [label, value, f"{low} to {high}"]


def _on_tokens(contrast: Contrast) -> str:
    """Say how the tokens differ, which is often clear long before the pass rate is."""
    tokens = contrast.differences["input_tokens"]
    if contrast.verdict == "void" or not tokens or tokens.low <= 0 <= tokens.high:
        return ""
    return f" It takes {'more' if tokens.value > 0 else 'fewer'} input tokens."


def _contrast_parts(contrast: Contrast) -> Iterator[Part]:
    broken = f" It breaks {some(contrast.broken)} every time." if contrast.broken else ""
    # One kind of task seldom has the runs for a verdict of its own, and the decision needs none.
    verdict = f": {contrast.verdict}" if contrast.verdict in _STYLES else ""
    text = f"{contrast.condition} against {contrast.baseline}{verdict}.{broken}"
    if verdict or contrast.pass_rate:
        yield Text(text + _on_tokens(contrast), _STYLES.get(contrast.verdict, ""))
    rows = [
        _difference(_MEASURES[name].label, estimate, _MEASURES[name].show)
        for name in _IN_DIFFERENCES
        if (estimate := contrast.differences[name])
    ]
    if contrast.pass_rate:
        points = _difference("passed, points", contrast.pass_rate, lambda v: number(100 * v))
        yield Table(("", "difference", "95% interval"), [points, *rows], "lrr")


def _unscored(comparison: Comparison) -> Iterator[Part]:
    unscored: dict[tuple[str, str], list[str]] = {}
    for run in comparison.runs:
        if run.status != "ok":
            unscored.setdefault((run.condition, run.status), []).append(run.detail)
    for (condition, status), details in unscored.items():
        count = plural(len(details), "run")
        yield Text(f"{condition}: {count} not scored ({status}): {details[0]}", "yellow")


def _run_data(run: Run, results: bool) -> Json:
    data = run.as_json()
    if not results:
        del data["answer"], data["state"]
        for call in data["calls"]:
            del call["result"]
    return data


def _run_fold(run: Run, results: bool) -> Fold:
    outcome = "passed" if run.passed else f"failed: {run.failure}" if run.failure else run.status
    title = f"{run.task}, repeat {run.repeat + 1}: {outcome}"
    style: Style = "green" if run.passed else "red" if run.failure else "yellow"
    return Fold(title, list(_run_parts(run, results)), style)


def _run_parts(run: Run, results: bool) -> Iterator[Part]:
    yield Text(run.prompt, "bold")
    if run.detail:
        yield Text(run.detail, "red")
    steps = [
        (
            search.after_calls,
            "prefetch" if search.prefetch else "search",
            search.query,
            ", ".join(search.found),
        )
        for search in run.discovery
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
