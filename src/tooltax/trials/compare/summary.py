"""Sums up a comparison's runs. The three kinds of task are never averaged together."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tooltax.scoring import Estimate, paired_difference, paired_share_difference, wilson
from tooltax.trials.experiment import CostSummary, Registry
from tooltax.trials.runs import Run, was_sent
from tooltax.trials.tasks import KINDS, Kind, TaskSet

Verdict = Literal["better", "no worse", "worse", "too few runs to tell", "void"]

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
MARGIN = 0.1
"""How far the pass rate may be lower, at the end of its interval, and still be "no worse"."""
_REPEATS_TO_CALL_BROKEN = 3
_BY_CHANCE = 0.05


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
        return sum(not was_sent(call) for run in self.scored for call in run.calls)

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
        if self.observed < self.expected:
            reasons.append(f"only {self.observed} of {self.expected} runs could be scored.")
        return reasons


def _contrast(baseline: Cell, other: Cell, void: bool) -> Contrast:
    earlier = {(run.task, run.repeat): run for run in baseline.scored}
    by_task: dict[str, list[tuple[Run, Run]]] = {}
    for run in other.scored:
        if partner := earlier.get((run.task, run.repeat)):
            by_task.setdefault(run.task, []).append((partner, run))
    broken = _broken(by_task)
    pass_rate = paired_share_difference(_values(by_task.values(), "passed"))
    return Contrast(
        other.condition,
        baseline.condition,
        other.kind,
        sum(map(len, by_task.values())),
        pass_rate,
        {measure: paired_difference(_values(by_task.values(), measure)) for measure in MEASURES},
        broken,
        "void" if void else _verdict(pass_rate, bool(broken)),
    )


def _broken(by_task: dict[str, list[tuple[Run, Run]]]) -> list[str]:
    """Return the tasks that always passed before and never now, unless luck explains it.

    Where repeats disagree, a task does this by luck at worst once in 4 ** repeats.
    """
    unsteady = sum(len({(a.passed, b.passed) for a, b in pairs}) > 1 for pairs in by_task.values())
    return sorted(
        task
        for task, pairs in by_task.items()
        if len(pairs) >= _REPEATS_TO_CALL_BROKEN
        and unsteady * 0.25 ** len(pairs) <= _BY_CHANCE
        and all(a.passed and not b.passed for a, b in pairs)
    )


def _verdict(difference: Estimate | None, breaks_a_task: bool) -> Verdict:
    if difference and difference.low > 0:
        return "better"
    if breaks_a_task or (difference and difference.high < 0):
        return "worse"
    if difference is None:
        return "too few runs to tell"
    return "no worse" if difference.low >= -MARGIN else "too few runs to tell"


def _values(
    tasks: Iterable[list[tuple[Run, Run]]], measure: str
) -> list[list[tuple[float, float]]]:
    raw = ([(getattr(a, measure), getattr(b, measure)) for a, b in pairs] for pairs in tasks)
    return [[(float(a), float(b)) for a, b in pairs if None not in (a, b)] for pairs in raw]
