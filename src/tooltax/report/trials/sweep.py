"""Reports how many tools a model can handle."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from tooltax._util.text import one_line, plural
from tooltax.catalog import Json
from tooltax.report.document import (
    Bar,
    Chart,
    Charts,
    Command,
    Document,
    Fold,
    Heading,
    Part,
    Table,
    Text,
    Verbatim,
)
from tooltax.report.formats import percent, to_csv
from tooltax.report.trials.common import UNKNOWN, TrialReport, cost_parts, interval, number, some
from tooltax.trials import DRAFTED_QUESTIONS, CountResult, Sweep, SweepPlan, pruned_policy

_CONFUSIONS_SHOWN = 8
_REASONS = {
    "window": "At {tools} tools the prompt nears or passes the context window, before accuracy "
    "gives way: split the tools by domain, or defer them.",
    "descriptions": "Accuracy falls short at {tools} tools with no sign that the window is the "
    "limit: fix the descriptions of the tools that are confused.",
    "no calls": "Even at {tools} tools most answers call none: check that the model, and the "
    "endpoint's chat template, support tool calls.",
    "flat": "Accuracy stays flat up to {tools} tools while the prompt grows: the extra tools buy "
    "nothing for these questions, and are billed with every request.",
}


def report(
    sweep: Sweep, plan: SweepPlan, policy_text: str, folder: Path, command: Callable[..., str]
) -> TrialReport:
    """Make the report. `command` writes a command's words for the same model and sources."""
    files = {"results.csv": csv(sweep)}
    steps: list[Part] = []
    if pruned := pruned_policy(sweep, policy_text):
        files["pruned.toml"] = pruned
        again = ["--policy", str(folder / "pruned.toml"), "-o", f"{folder}-pruned"]
        again += ["--counts", ",".join(map(str, plan.counts))]
        if plan.catalog or plan.questions:
            again += ["--questions", str(plan.questions or folder / DRAFTED_QUESTIONS)]
        steps.append(Text("To sweep without the tools that never won:", "dim"))
        steps.append(Command(command("sweep", *again)))
    steps += [Text("Next, test whole tasks:", "dim"), Command(command("compare"))]
    return TrialReport(document(sweep), data(sweep), steps, files)


def document(sweep: Sweep) -> Document:
    title = f"How many tools can {one_line(sweep.cost.model, 80)} handle on {_catalog(sweep)}?"
    return Document(title, list(_parts(sweep)))


def csv(sweep: Sweep) -> str:
    rows = list(map(_row, sweep.counts))
    return to_csv(list(rows[0]), [list(row.values()) for row in rows])


def data(sweep: Sweep) -> Json:
    return asdict(sweep.cost) | {
        "catalog": _catalog(sweep),
        "registry": asdict(sweep.registry),
        "labels": sweep.labels,
        "target": sweep.target,
        "counts": [_row(count) | {"detail": count.detail} for count in sweep.counts],
        "recommended": sweep.best.tools if sweep.best else None,
        "failed_below": [count.tools for count in sweep.failed_below],
        "at_least": sweep.at_least,
        "recommendation": _recommendation(sweep),
        "rerun": _row(sweep.rerun) if sweep.rerun else None,
        "reproduced": sweep.reproduced,
        "reason": sweep.reason[0] if sweep.reason else None,
        "readme": _readme_line(sweep),
        "confusions": [confusion._asdict() for confusion in sweep.confusions],
        "never_win": sweep.never_win,
        "unanswered": sweep.unanswered,
        "uncovered": sweep.uncovered,
    }


def _parts(sweep: Sweep) -> Iterator[Part]:
    counts = sweep.counts
    yield Text(_recommendation(sweep), "bold")
    header = ("tools", "bytes", "tokens", "list ms", "right", "95% interval", "")
    yield Table(header, list(map(_cells, counts)), "rrrrrrl")
    yield Charts([_accuracy_chart(sweep)], in_text=True)
    tokens = [
        Bar(_label(count), count.prompt_tokens, number(count.prompt_tokens)) for count in counts
    ]
    yield Charts([Chart("prompt tokens", tokens)])
    if (rerun := sweep.rerun) and sweep.reproduced is not None:
        outcome = (
            "it reproduces" if sweep.reproduced else "it did NOT reproduce, so do not rely on it"
        )
        text = f"A new draw at {rerun.tools:,} tools scored {rerun.correct} of {rerun.total}"
        yield Text(f"{text}: {outcome}.", "" if sweep.reproduced else "yellow")
    elif rerun:
        yield Text(f"The new draw at {rerun.tools:,} tools did not finish.", "yellow")
    if sweep.reason:
        yield Text(_REASONS[sweep.reason[0]].format(tools=f"{sweep.reason[1].tools:,}"))
    for count in counts:
        if count.detail:
            scored = f"{count.total} of {count.expected} questions scored"
            yield Text(f"At {count.tools:,} tools, {scored}: {count.detail}", "yellow")
    if line := _readme_line(sweep):
        yield Text("For your README:", "dim")
        yield Verbatim(line)
    yield from _wrong_picks(sweep)
    yield Heading("This run")
    if sweep.labels:
        yield Text(f"The questions are {sweep.labels}.", "dim")
    if sweep.uncovered:
        yield Text(f"No scored question asked for {plural(sweep.uncovered, 'tool')}.", "dim")
    yield from cost_parts(sweep.cost)
    yield from (_questions(sweep, count) for count in counts if count.runs)


def _row(count: CountResult) -> Json:
    accuracy = count.accuracy
    return {
        "tools": count.tools,
        "definition_bytes": count.definition_bytes,
        "prompt_tokens": count.prompt_tokens,
        "list_ms": count.list_ms,
        "correct": count.correct if accuracy else None,
        "total": count.total if accuracy else None,
        "accuracy_pct": accuracy and 100 * count.correct / count.total,
        "status": count.status,
        "accuracy_low_pct": accuracy and 100 * accuracy.low,
        "accuracy_high_pct": accuracy and 100 * accuracy.high,
        "questions": count.expected,
        "verdict": count.verdict,
    }


def _cells(count: CountResult) -> list[str]:
    return [
        number(count.tools),
        number(count.definition_bytes),
        number(count.prompt_tokens),
        number(count.list_ms, 1),
        f"{count.correct}/{count.total}" if count.total else UNKNOWN,
        interval(count.accuracy),
        count.verdict if count.status == "ok" else count.status,
    ]


def _label(count: CountResult) -> str:
    return plural(count.tools, "tool")


def _accuracy_chart(sweep: Sweep) -> Chart:
    bars = [
        Bar(_label(count), share.value, percent(share.value), share)
        if (share := count.accuracy)
        else Bar(_label(count), None, count.status)
        for count in sweep.counts
    ]
    return Chart("accuracy", bars, 1, sweep.target)


def _catalog(sweep: Sweep) -> str:
    return some([server.name for server in sweep.surface.catalog.servers if server.tools], 3)


def _ceiling(sweep: Sweep) -> str:
    assert sweep.best
    return f"{'at least' if sweep.at_least else 'up to'} {plural(sweep.best.tools, 'tool')}"


def _recommendation(sweep: Sweep) -> str:
    target = percent(sweep.target)
    unclear = [f"{count.tools:,}" for count in sweep.above if count.verdict == "too few questions"]
    doubt = unclear and f"at {', '.join(unclear)} tools, where the interval includes {target}"
    if sweep.best:
        more = f" Too few questions to tell {doubt}." if doubt else ""
        if failed := ", ".join(f"{count.tools:,}" for count in sweep.failed_below):
            return (
                f"{plural(sweep.best.tools, 'tool')} met {target} accuracy, but {failed} "
                f"failed it. Read the wrong picks before you rely on any count.{more}"
            )
        return f"Recommended: {_ceiling(sweep)}, for {target} accuracy.{more}"
    if doubt:
        advice = "Ask more, with --per-count or a longer --questions file."
        return f"No recommendation: too few questions {doubt}. {advice}"
    if any(count.verdict == "fails" for count in sweep.counts):
        return f"No count meets {target} accuracy."
    return "No recommendation: nothing could be measured."


def _readme_line(sweep: Sweep) -> str | None:
    if not (best := sweep.best) or sweep.reproduced is False or sweep.failed_below:
        return None
    return one_line(
        f"{sweep.cost.model} handles {_ceiling(sweep)} of {_catalog(sweep)}: {best.correct} of "
        f"{best.total} right (95% interval {interval(best.accuracy)}), by `tooltax sweep`."
    )


def _name(sweep: Sweep, key: str) -> str:
    catalog = sweep.surface.reachable
    tool = catalog.get(key)
    return tool.name if tool and len(catalog.servers) == 1 else key


def _wrong_picks(sweep: Sweep) -> Iterator[Part]:
    if sweep.confusions:
        yield Heading("Most often confused")
        rows = [
            (_name(sweep, expected), _name(sweep, picked), str(times))
            for expected, picked, times in sweep.confusions[:_CONFUSIONS_SHOWN]
        ]
        yield Table(("expected", "picked", "times"), rows, "llr")
    if sweep.unanswered:
        yield Text(f"{plural(sweep.unanswered, 'answer')} called no tool.")
    if sweep.never_win:
        yield Heading(f"Asked for, but never picked ({len(sweep.never_win):,})")
        yield Text(some([_name(sweep, key) for key in sweep.never_win]))


def _questions(sweep: Sweep, count: CountResult) -> Fold:
    rows = [
        (
            "right" if run.passed else "wrong" if run.status == "ok" else run.status,
            run.prompt,
            _name(sweep, run.expected[0]),
            ", ".join(_name(sweep, call.key or call.name) for call in run.calls),
        )
        for run in sorted(count.runs, key=lambda run: bool(run.passed))
    ]
    table = Table(("", "question", "expected", "picked"), rows, "llll")
    return Fold(f"Every question at {_label(count)}", [table])
