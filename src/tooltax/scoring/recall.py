"""How well rankings find the labelled tools."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tooltax.catalog import Catalog
from tooltax.errors import TooltaxError
from tooltax.scoring.confusion import Confusion, confusions, never_win
from tooltax.scoring.intervals import Estimate, bootstrap, wilson
from tooltax.scoring.labels import LabelledQuery

RANK_DEPTH = 20
"""How many hits a ranking should hold. A tool further down counts as not found."""
_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    labelled: LabelledQuery
    ranking: Sequence[str]
    """Keys, best first."""

    @property
    def rank(self) -> int | None:
        """The place of the first right tool, from 1."""
        places = enumerate(self.ranking, start=1)
        return next((place for place, key in places if key in self.labelled.expected), None)

    def within(self, places: int) -> bool:
        return (self.rank or places + 1) <= places


@dataclass(frozen=True)
class Recall:
    queries: int
    """How many were scored: those that expect a tool."""
    unscored: int
    hit_at_1: Estimate
    hit_at_5: Estimate
    mrr: Estimate
    steps_at_5: Estimate | None
    """Of the steps of the queries with `groups`, the share with a tool among the top five."""
    misses: list[Outcome]
    """The queries whose first hit is wrong, the worst first."""
    confusions: list[Confusion]
    never_win: list[str]
    uncovered: list[str]
    """The tools that no query expects."""


def score_recall(outcomes: Iterable[Outcome], catalog: Catalog) -> Recall:
    given = list(outcomes)
    scored = [outcome for outcome in given if outcome.labelled.expected]
    if not scored:
        raise TooltaxError("No query expects a tool. Name at least one in `expected`.")
    picks = [(o.labelled.expected, o.ranking[0] if o.ranking else None) for o in scored]
    steps = [_steps_found(outcome) for outcome in scored if outcome.labelled.groups]
    covered = {key for outcome in scored for key in outcome.labelled.expected}
    misses = [outcome for outcome in scored if not outcome.within(1)]
    return Recall(
        queries=len(scored),
        unscored=len(given) - len(scored),
        hit_at_1=wilson(len(scored) - len(misses), len(scored)),
        hit_at_5=wilson(sum(outcome.within(_SHOWN) for outcome in scored), len(scored)),
        mrr=bootstrap([[_reciprocal_rank(outcome)] for outcome in scored]),
        steps_at_5=bootstrap(steps) if steps else None,
        misses=sorted(misses, key=_reciprocal_rank),
        confusions=confusions(picks),
        never_win=never_win(picks),
        uncovered=sorted({tool.key for tool in catalog} - covered),
    )


def _reciprocal_rank(outcome: Outcome) -> float:
    return 1 / outcome.rank if outcome.rank else 0.0


def _steps_found(outcome: Outcome) -> list[float]:
    top = set(outcome.ranking[:_SHOWN])
    return [float(not top.isdisjoint(group)) for group in outcome.labelled.groups]
