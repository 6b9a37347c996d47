"""Pairs the runs of two conditions, and gives the verdict on their pass rates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from tooltax.scoring import Estimate, paired_difference, paired_share_difference
from tooltax.trials.runs import Run

Verdict = Literal["better", "no worse", "worse", "too few runs to tell", "void"]
Pairing = Mapping[str, Sequence[tuple[Run, Run]]]
"""For each task, the baseline's run and the other condition's in each repeat."""

MARGIN = 0.1
"""How far the pass rate may be lower, at the end of its interval, and still be "no worse"."""
RUNS_TO_DECIDE = 26
"""The fewest pairs of runs whose interval can stay within the margin."""
_REPEATS_TO_CALL_BROKEN = 3
_BY_CHANCE = 0.05


def paired(baseline: Iterable[Run], other: Iterable[Run]) -> Pairing:
    earlier = {(run.task, run.repeat): run for run in baseline}
    pairing: dict[str, list[tuple[Run, Run]]] = {}
    for run in other:
        if partner := earlier.get((run.task, run.repeat)):
            pairing.setdefault(run.task, []).append((partner, run))
    return pairing


def difference_in(measure: str, pairing: Pairing) -> Estimate | None:
    return paired_difference(_values(pairing, measure))


def pass_rate_difference(pairing: Pairing) -> Estimate | None:
    return paired_share_difference(_values(pairing, "passed"))


def always_lost(pairing: Pairing) -> list[str]:
    """Return the tasks that always passed before and never now."""
    return sorted(
        task
        for task, pairs in pairing.items()
        if all(old.passed and not new.passed for old, new in pairs)
    )


def broken_tasks(pairing: Pairing) -> list[str]:
    """Return the tasks that are always lost, unless luck explains it.

    Where repeats disagree, a task does this by luck at worst once in 4 ** repeats.
    """
    unsteady = sum(
        len({(old.passed, new.passed) for old, new in pairs}) > 1 for pairs in pairing.values()
    )
    return [
        task
        for task in always_lost(pairing)
        if len(pairing[task]) >= _REPEATS_TO_CALL_BROKEN
        and unsteady * 0.25 ** len(pairing[task]) <= _BY_CHANCE
    ]


def verdict_on(pairing: Pairing) -> Verdict:
    difference = pass_rate_difference(pairing)
    if difference and difference.low > 0:
        return "better"
    if broken_tasks(pairing) or (difference and difference.high < 0):
        return "worse"
    # A gain on one task widens the interval both ways, so the losses are also judged alone.
    losses = paired_share_difference(
        [[(old, min(old, new)) for old, new in pairs] for pairs in _values(pairing, "passed")]
    )
    if difference and losses and max(difference.low, losses.low) >= -MARGIN:
        return "no worse"
    return "too few runs to tell"


def _values(pairing: Pairing, measure: str) -> list[list[tuple[float, float]]]:
    tasks = (
        [(getattr(old, measure), getattr(new, measure)) for old, new in pairs]
        for pairs in pairing.values()
    )
    return [
        [(float(old), float(new)) for old, new in pairs if None not in (old, new)]
        for pairs in tasks
    ]
