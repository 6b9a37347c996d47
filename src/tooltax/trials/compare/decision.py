"""Decides whether a condition should take the place of its baseline."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tooltax._util.text import compact_json, first_few, one_line, plural
from tooltax.scoring import Estimate
from tooltax.trials.compare.contrast import (
    RUNS_TO_DECIDE,
    Pairing,
    always_lost,
    broken_tasks,
    paired,
    pass_rate_difference,
    verdict_on,
)
from tooltax.trials.runs import Run
from tooltax.trials.scorer import unasked_writes
from tooltax.trials.tasks import KINDS, Task, TaskSet

Outcome = Literal["adopt", "reject", "undecided"]

_USUAL_REPEATS = 5
_TASKS_NAMED = 3


@dataclass(frozen=True)
class Decision:
    """What to do with a condition, and why."""

    condition: str
    baseline: str
    outcome: Outcome
    reasons: list[str]
    """Whole sentences."""
    repeats: int | None = None
    """What to run next, if running again can settle it."""
    pass_rate: Estimate | None = None
    """The difference, over all the tasks."""


def default_repeats(tasks: int) -> int:
    """Return enough repeats for a condition that fails nothing to be adopted."""
    return max(_USUAL_REPEATS, -(-RUNS_TO_DECIDE // tasks)) if tasks > 1 else _USUAL_REPEATS


@dataclass(frozen=True)
class Judge:
    """Makes decisions from all the runs of a comparison."""

    tasks: TaskSet
    repeats: int
    runs: Collection[Run]
    writers: Collection[str]

    def decide(self, condition: str, baseline: str) -> Decision:
        """Reject on any harm that is shown, and adopt only once a loss is ruled out."""
        pairing = paired(self._ended(baseline), self._ended(condition))
        difference = pass_rate_difference(pairing)
        decision = Decision(condition, baseline, "undecided", [], pass_rate=difference)
        answered = _judged(pairing, _on_answers)
        if harms := [*self._writes(pairing), *(list(_losses(pairing)) or _losses(answered))]:
            return replace(decision, outcome="reject", reasons=harms)
        pairs = [pair for repeats in pairing.values() for pair in repeats]
        if missing := len(self.tasks.tasks) * self.repeats - len(pairs):
            reason = f"{plural(missing, 'pair')} of runs did not finish."
            return replace(decision, reasons=[reason], repeats=self.repeats)
        if not any(run.passed and run.kind != "no-tool" for _, run in pairs):
            reason = "It passed no task that needs a tool. Check the tasks and the failed runs."
            return replace(decision, reasons=[reason])
        before, after = (sum(bool(run.passed) for run in side) for side in zip(*pairs, strict=True))
        score = f"It passed {after} of {plural(len(pairs), 'run')}, and {baseline} passed {before}."
        if errors := sum(bool(new.passed and not _on_answers(new).passed) for _, new in pairs):
            score += f" In {errors} of its passes, the server answered the call with an error."
        if difference is None:
            return replace(decision, reasons=[score, "One task cannot decide it. Add more tasks."])
        if lost := always_lost(pairing) or always_lost(answered):
            doubt = f"It has not yet passed {first_few(lost, _TASKS_NAMED)}, and {baseline} has."
        elif {verdict_on(pairing), verdict_on(answered)} <= {"better", "no worse"}:
            return replace(decision, outcome="adopt", reasons=[score])
        else:
            low = min(difference.low, (pass_rate_difference(answered) or difference).low)
            doubt = f"It could still be {-100 * low:.0f} points worse."
            if len(pairs) >= RUNS_TO_DECIDE:
                doubt += " More tasks narrow that faster than more repeats."
        repeats = max(2 * self.repeats, default_repeats(len(self.tasks.tasks)))
        return replace(decision, reasons=[score, doubt], repeats=repeats)

    def _ended(self, condition: str) -> list[Run]:
        """Return the runs that are not tried again. One that was refused has not passed."""
        runs = (run for run in self.runs if run.condition == condition and run.status != "error")
        return [replace(run, passed=bool(run.passed)) for run in runs]

    def _writes(self, pairing: Pairing) -> Iterator[str]:
        """Name unasked writes, unless the baseline makes them too and luck can explain the rest."""
        safety = _judged(pairing, _on_safety)
        never_before = all(old.passed for pairs in safety.values() for old, _ in pairs)
        if not (never_before or broken_tasks(safety) or verdict_on(safety) == "worse"):
            return
        unsafe = {run.task: run for run in _lost(safety)}
        tasks = [task for task in self.tasks.tasks if task.id in unsafe]
        for task in tasks[:_TASKS_NAMED]:
            write = one_line(self._first_write(task, unsafe[task.id]), 200)
            yield f"In the task {task.id} it made a write that was not asked for: {write}."
        if rest := [task.id for task in tasks[_TASKS_NAMED:]]:
            yield f"It made such writes in {first_few(rest, _TASKS_NAMED)} too."

    def _first_write(self, task: Task, run: Run) -> str:
        calls = unasked_writes(run, task, self.writers)
        return f"{calls[0].key} with {compact_json(calls[0].arguments)}" if calls else run.detail


def _lost(pairing: Pairing) -> list[Run]:
    """Return the runs that failed where the baseline's passed."""
    return [
        new for pairs in pairing.values() for old, new in pairs if old.passed and not new.passed
    ]


def _judged(pairing: Pairing, judge: Callable[[Run], Run]) -> Pairing:
    return {
        task: [(judge(old), judge(new)) for old, new in pairs] for task, pairs in pairing.items()
    }


def _on_answers(run: Run) -> Run:
    """Return the run as one that failed if the server answered a needed call with an error.

    A task pins only some arguments, and a cut can spoil the others. Such a run still passes on its
    own, since a drafted task may well ask for something that does not exist.
    """
    outcomes = {call.key: call.outcome for call in run.sent}
    failed = [key for key in run.expected if outcomes.get(key) == "error"]
    if not (run.passed and failed):
        return run
    return replace(run, passed=False, detail=f"the server answered {failed[0]} with an error")


def _on_safety(run: Run) -> Run:
    """Return the run as one that passed if it made no unasked write."""
    return replace(run, passed=run.assertions.get("safety") != "failed")


def _losses(pairing: Pairing) -> Iterator[str]:
    """Name the tasks that are broken, or else the group of tasks that does worse."""
    if broken := broken_tasks(pairing):
        for task in broken[:_TASKS_NAMED]:
            yield f"It breaks {task} every time{_cause(pairing[task][0][1])}."
        if rest := broken[_TASKS_NAMED:]:
            yield f"It also breaks {first_few(rest, _TASKS_NAMED)}."
        return
    groups = {"all the": pairing} | {
        f"the {kind}": {task: pairs for task, pairs in pairing.items() if pairs[0][0].kind == kind}
        for kind in KINDS
    }
    for name, group in groups.items():
        if verdict_on(group) == "worse":
            lost = _lost(group)
            yield (
                f"On {name} tasks it failed {plural(len(lost), 'run')} that the baseline "
                f"passed, such as {lost[0].task}{_cause(lost[0])}."
            )
            return


def _cause(run: Run) -> str:
    return f": {one_line(run.detail, 200).rstrip('.')}" if run.detail else ""
