"""Sums up a comparison's runs, for each kind of task and as a whole."""

import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from tooltax.scoring import Estimate, wilson
from tooltax.trials.compare.contrast import (
    Verdict,
    broken_tasks,
    difference_in,
    paired,
    pass_rate_difference,
    verdict_on,
)
from tooltax.trials.compare.decision import Decision, Judge
from tooltax.trials.experiment import CostSummary, Registry
from tooltax.trials.runs import Run, was_sent
from tooltax.trials.tasks import KINDS, Kind, TaskSet

MEASURES = (
    "initial_input_tokens",
    "input_tokens",
    "cache_read_tokens",
    "cost",
    "turns",
    "provider_seconds",
    "tool_seconds",
    "total_seconds",
)


@dataclass(frozen=True)
class Arm:
    """A condition as the report names it."""

    name: str
    way: str
    baseline: str | None
    """The condition that it is set against."""
    removed: Sequence[str]
    """The native tools that another condition can reach and it cannot."""
    versions: bool
    """Whether its baseline is another version of the server."""
    meaning: str = ""


@dataclass(frozen=True)
class Cell:
    """One condition on one kind of task."""

    condition: str
    kind: Kind
    expected: int
    runs: Sequence[Run]

    @cached_property
    def scored(self) -> list[Run]:
        return [run for run in self.runs if run.status == "ok"]

    @property
    def passed(self) -> int:
        return sum(bool(run.passed) for run in self.scored)

    @property
    def pass_rate(self) -> Estimate | None:
        """Return the pass rate with an interval that takes the runs as independent."""
        return wilson(self.passed, len(self.scored)) if self.scored else None

    @property
    def failures(self) -> dict[str, int]:
        return dict(Counter(str(run.failure) for run in self.scored if run.failure))

    @property
    def unscored(self) -> dict[str, int]:
        return dict(Counter(str(run.status) for run in self.runs if run.status != "ok"))

    @property
    def redundant_calls(self) -> int:
        return sum(run.redundant_calls for run in self.scored)

    @property
    def rejected_calls(self) -> int:
        """Count the calls to no tool, to a denied one, or with invalid arguments."""
        return sum(not was_sent(call) for run in self.scored for call in run.attempts)

    def share(self, assertion: str) -> tuple[int, int]:
        """Return in how many runs an assertion held, and in how many it was checked."""
        results = Counter(run.assertions.get(assertion) for run in self.scored)
        return results["passed"], results["passed"] + results["failed"]

    def median(self, measure: str) -> float | None:
        values = [value for run in self.scored if (value := getattr(run, measure)) is not None]
        return statistics.median(values) if values else None


@dataclass(frozen=True)
class Contrast:
    """A condition minus its baseline, on one kind of task, paired by task and repeat."""

    condition: str
    baseline: str
    kind: Kind
    pairs: int
    pass_rate: Estimate | None
    differences: dict[str, Estimate | None]
    broken: Sequence[str]
    """Tasks that passed every time under the baseline and never here, hardly by luck."""
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """The result of `run_comparison`."""

    cost: CostSummary
    registry: Registry
    tasks: TaskSet
    repeats: int
    arms: Sequence[Arm]
    runs: Sequence[Run]
    withheld: Sequence[str]
    void: str | None
    """Why no conclusion may be drawn."""
    writers: Collection[str] = ()
    """The native tools that can change things."""

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind for kind in KINDS if any(task.kind == kind for task in self.tasks.tasks)]

    @property
    def expected(self) -> int:
        return len(self.tasks.tasks) * len(self.arms) * self.repeats

    @property
    def observed(self) -> int:
        return sum(run.status == "ok" for run in self.runs)

    def cell(self, condition: str, kind: Kind) -> Cell:
        expected = self.repeats * sum(task.kind == kind for task in self.tasks.tasks)
        runs = [run for run in self.runs if (run.condition, run.kind) == (condition, kind)]
        return Cell(condition, kind, expected, runs)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return [
            _contrast(self.cell(arm.baseline, kind), self.cell(arm.name, kind), bool(self.void))
            for kind in self.kinds
            for arm in self.arms
            if arm.baseline
        ]

    @cached_property
    def decisions(self) -> list[Decision]:
        """The decision on each condition that has a baseline."""
        return [self._decide(arm.name, arm.baseline) for arm in self.arms if arm.baseline]

    @cached_property
    def decision(self) -> Decision:
        """The decision on the last condition against the first."""
        return self._decide(self.arms[-1].name, self.arms[0].name)

    def mean(self, condition: str, measure: str) -> float | None:
        """Return the mean over a condition's scored runs, of every kind."""
        runs = (run for run in self.runs if run.condition == condition and run.status == "ok")
        values = [value for run in runs if (value := getattr(run, measure)) is not None]
        return statistics.fmean(values) if values else None

    def change_in(self, measure: str, decision: Decision) -> float | None:
        """Return the share by which the condition's total differs, over runs that both have."""
        measured = [run for run in self.runs if run.status == "ok" and getattr(run, measure)]
        pairing = paired(
            (run for run in measured if run.condition == decision.baseline),
            (run for run in measured if run.condition == decision.condition),
        )
        pairs = [pair for repeats in pairing.values() for pair in repeats]
        before: float = sum(getattr(old, measure) for old, _ in pairs)
        after: float = sum(getattr(new, measure) for _, new in pairs)
        return after / before - 1 if pairs else None

    @property
    def repeats_agree(self) -> bool:
        """Say whether there were repeats, and those of each task all ended alike."""
        ends = {(run.condition, run.task, run.passed) for run in self.runs}
        return len(self.runs) > len(ends) == len({end[:2] for end in ends})

    def _decide(self, condition: str, baseline: str) -> Decision:
        if self.void:
            reason = f"The comparison is void: {self.void}. Run it again in a new folder."
        elif condition == baseline:
            reason = "There is only one condition. Name two with --conditions."
        else:
            return Judge(self.tasks, self.repeats, self.runs, self.writers).decide(
                condition, baseline
            )
        return Decision(condition, baseline, "undecided", [reason])

    def regressions(self) -> list[str]:
        """Say why `--fail-on regression` fails. Runs that were not scored fail it too."""
        if self.void:
            return [f"the comparison is void: {self.void}."]
        reasons = []
        for contrast in self.contrasts:
            if contrast.verdict == "worse":
                reasons.append(
                    f"{contrast.condition} is worse than {contrast.baseline} "
                    f"on {contrast.kind} tasks."
                )
            if contrast.broken:
                reasons.append(f"{contrast.condition} breaks {', '.join(contrast.broken)}.")
        named = {
            contrast.condition
            for contrast in self.contrasts
            if contrast.verdict == "worse" or contrast.broken
        }
        reasons += (
            f"{decision.condition} is rejected. {decision.reasons[0]}"
            for decision in self.decisions
            if decision.outcome == "reject" and decision.condition not in named
        )
        if self.observed < self.expected:
            reasons.append(f"only {self.observed} of {self.expected} runs could be scored.")
        return reasons


def _contrast(baseline: Cell, other: Cell, void: bool) -> Contrast:
    pairing = paired(baseline.scored, other.scored)
    return Contrast(
        other.condition,
        baseline.condition,
        other.kind,
        sum(map(len, pairing.values())),
        pass_rate_difference(pairing),
        {measure: difference_in(measure, pairing) for measure in MEASURES},
        broken_tasks(pairing),
        "void" if void else verdict_on(pairing),
    )
