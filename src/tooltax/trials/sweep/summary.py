"""Sums up a sweep: each count's figures, the recommendation and its reason."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import tomlkit

from tooltax._util.text import unix_newlines
from tooltax.scoring import Confusion, Estimate, Pick, confusions, never_win, wilson
from tooltax.surface import Surface
from tooltax.trials.experiment import CostSummary, Registry
from tooltax.trials.runs import Run

CountStatus = Literal["ok", "partial", "overflow", "truncated", "refused", "error", "not run"]
Verdict = Literal["meets", "fails", "too few questions", "not measured"]
Reason = Literal["window", "descriptions", "no calls", "flat"]

_TOO_LONG: tuple[CountStatus, ...] = ("overflow", "truncated")
_NEAR_THE_WINDOW = 0.7
_TOKENS_JUMP = 1.5
_FLAT = 0.05


@dataclass(frozen=True)
class CountResult:
    """The figures for one number of tools."""

    tools: int
    definition_bytes: int | None
    prompt_tokens: int | None
    """The median that was billed."""
    list_ms: float | None
    correct: int
    total: int
    """Questions that were scored. A provider's error is not one."""
    expected: int
    status: CountStatus
    verdict: Verdict
    detail: str
    runs: Sequence[Run]
    scored: Sequence[Run]

    @property
    def accuracy(self) -> Estimate | None:
        return wilson(self.correct, self.total) if self.total else None


def count_of(
    tools: int, list_ms: float | None, runs: Sequence[Run], expected: int, target: float
) -> CountResult:
    # A slight cut shows only after a few runs, which were billed the same figure.
    cut = {run.initial_input_tokens for run in runs if run.status == "truncated"}
    scored = [run for run in runs if run.status == "ok" and run.initial_input_tokens not in cut]
    unscored = sorted(
        (run for run in runs if run.status != "ok"), key=lambda run: run.status not in _TOO_LONG
    )
    status: CountStatus = "ok" if len(scored) == expected else "partial" if scored else "not run"
    if unscored and (not scored or unscored[0].status in _TOO_LONG):
        status = unscored[0].status
    correct = sum(bool(run.passed) for run in scored)
    accuracy = wilson(correct, len(scored))
    verdict: Verdict = "too few questions" if scored else "not measured"
    if status in _TOO_LONG or accuracy.high < target:
        verdict = "fails"
    elif scored and accuracy.low >= target:
        verdict = "meets"
    return CountResult(
        tools,
        _median([run.definition_bytes for run in runs]),
        _median([run.initial_input_tokens for run in scored]),
        list_ms,
        correct,
        len(scored),
        expected,
        status,
        verdict,
        unscored[0].detail if unscored else "",
        runs,
        scored,
    )


def recommended(counts: Sequence[CountResult]) -> CountResult | None:
    """Return the largest count whose whole interval meets the target."""
    return next((count for count in reversed(counts) if count.verdict == "meets"), None)


@dataclass(frozen=True)
class Sweep:
    """The result of `run_sweep`."""

    cost: CostSummary
    surface: Surface
    registry: Registry
    target: float
    labels: str
    """Where the questions' labels came from, if they say."""
    counts: Sequence[CountResult]
    rerun: CountResult | None
    context_window: int | None

    @property
    def best(self) -> CountResult | None:
        return recommended(self.counts)

    @property
    def above(self) -> list[CountResult]:
        """Return the counts that are larger than the recommended one."""
        return [count for count in self.counts if not self.best or count.tools > self.best.tools]

    @property
    def failed_below(self) -> list[CountResult]:
        """Return the counts that failed although they are smaller than the recommended one."""
        largest = self.best.tools if self.best else 0
        return [
            count for count in self.counts if count.tools < largest and count.verdict == "fails"
        ]

    @property
    def at_least(self) -> bool:
        """Say whether the ceiling may be higher, since no larger count failed."""
        return self.best is not None and all(count.verdict != "fails" for count in self.above)

    @property
    def reproduced(self) -> bool | None:
        """Say whether a new draw scored the target. None if it was not run to its end."""
        if self.rerun is None or self.rerun.status != "ok":
            return None
        return self.rerun.correct / self.rerun.total >= self.target

    @cached_property
    def reason(self) -> tuple[Reason, CountResult] | None:
        """Return what sets the ceiling, and the count that shows it."""
        if failed := next((count for count in self.above if count.verdict == "fails"), None):
            near = (failed.prompt_tokens or 0) > _NEAR_THE_WINDOW * (self.context_window or 1e12)
            if near or failed.status in _TOO_LONG:
                return "window", failed
            silent = 2 * sum(not run.calls for run in failed.scored) > failed.total
            return "no calls" if silent and failed is self.counts[0] else "descriptions", failed
        measured = [count for count in self.counts if count.total and count.prompt_tokens]
        if not measured:
            return None
        first, last = measured[0], measured[-1]
        if (last.prompt_tokens or 0) > _NEAR_THE_WINDOW * (self.context_window or 1e12):
            return "window", last
        shares = [count.correct / count.total for count in measured]
        jumped = (last.prompt_tokens or 0) >= _TOKENS_JUMP * (first.prompt_tokens or 0)
        return ("flat", last) if jumped and max(shares) - min(shares) <= _FLAT else None

    @cached_property
    def confusions(self) -> list[Confusion]:
        return confusions(self._picks)

    @cached_property
    def never_win(self) -> list[str]:
        return never_win(self._picks)

    @property
    def unanswered(self) -> int:
        """Count the answers that called no tool."""
        return sum(picked is None for _, picked in self._picks)

    @property
    def uncovered(self) -> int:
        """Count the tools that no scored question asked for."""
        return self.registry.size - len({key for expected, _ in self._picks for key in expected})

    @cached_property
    def _picks(self) -> list[Pick]:
        return [
            (run.expected, run.calls[0].key or run.calls[0].name if run.calls else None)
            for count in (*self.counts, *filter(None, [self.rerun]))
            for run in count.scored
        ]


def _median(values: Sequence[int | None]) -> int | None:
    known = [value for value in values if value]
    return round(statistics.median(known)) if known else None


def pruned_policy(result: Sweep, base_text: str = "") -> str | None:
    """Return the sweep's policy with the tools that never won in `deny`, if there are any.

    A merged or split tool is left in: what lost was the transform, and not the native tool.
    """
    surface = result.surface
    losers = [key for key in result.never_win if surface.catalog.get(key)]
    # Where no answer was right, the fault is not that of the tools which were asked for.
    any_right = any(count.correct for count in result.counts)
    if not (losers and any_right) or len(losers) == len(surface.reachable):
        return None
    document = tomlkit.parse(unix_newlines(base_text) or "format = 1\n")
    deny = tomlkit.array()
    deny.extend(dict.fromkeys([*surface.policy.deny, *losers]))
    document["deny"] = deny.multiline(True)
    heading = "# `deny` has the tools that never won in a sweep. This removes capability.\n"
    return heading + tomlkit.dumps(document)
