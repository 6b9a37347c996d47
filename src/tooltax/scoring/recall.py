"""Scores how well rankings find the labelled tools, and what is picked in their place."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from tooltax.catalog import Catalog
from tooltax.errors import TooltaxError
from tooltax.scoring.intervals import Estimate, bootstrap, wilson
from tooltax.scoring.labels import LabelledQuery, read_queries
from tooltax.search import Index, PlainBm25

Pick = tuple[Sequence[str], str | None]
"""The tools that would have been right, and the one that was picked, if any."""

RANK_DEPTH = 20
"""How many hits a ranking should hold. A tool further down counts as not found."""
_SHOWN = 5


class Confusion(NamedTuple):
    expected: str
    picked: str
    times: int


def confusions(picks: Iterable[Pick]) -> list[Confusion]:
    """Count wrong picks against the first expected tool, the most frequent first."""
    counts = Counter(
        (expected[0], picked)
        for expected, picked in picks
        if expected and picked is not None and picked not in expected
    )
    found = (Confusion(*pair, times) for pair, times in counts.items())
    return sorted(found, key=lambda confusion: (-confusion.times, confusion))


def never_win(picks: Iterable[Pick]) -> list[str]:
    """Return the tools that were expected where a pick went wrong, and never rightly picked."""
    lost: set[str] = set()
    won: set[str | None] = set()
    for expected, picked in picks:
        if picked in expected:
            won.add(picked)
        else:
            lost.update(expected)
    return sorted(lost - won)


@dataclass(frozen=True)
class RankedQuery:
    labelled: LabelledQuery
    ranking: Sequence[str]
    """Keys, best first."""

    @property
    def rank(self) -> int | None:
        """Return the place of the first right tool, from 1."""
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
    misses: list[RankedQuery]
    """The queries whose first hit is wrong, the worst first."""
    confusions: list[Confusion]
    never_win: list[str]
    uncovered: list[str]
    """The tools that no query expects."""
    ranker: Literal["hybrid", "keyword", "no-encoder"] = "hybrid"
    notice: str | None = None
    """Why the encoder was not used."""


def measure_recall(
    catalog: Catalog,
    queries: Path,
    *,
    learn: Path | None = None,
    open_index: Callable[[Catalog], Index] | None = Index,
) -> Recall:
    """Search for each labelled query, after learning others. With no index, use plain BM25."""
    labelled = read_queries(queries, catalog)
    examples = read_queries(learn, catalog) if learn else []
    if open_index is None:
        plain = PlainBm25(catalog)
        ranked = (RankedQuery(asked, plain.rank(asked.query, RANK_DEPTH)) for asked in labelled)
        return replace(score_recall(ranked, catalog), ranker="keyword")
    index = open_index(catalog)
    index.learn((example.query, key) for example in examples for key in example.expected)
    ranked = (
        RankedQuery(asked, [hit.tool.key for hit in index.search(asked.query, RANK_DEPTH)])
        for asked in labelled
    )
    recall = score_recall(ranked, catalog)
    return replace(recall, ranker="no-encoder", notice=index.notice) if index.notice else recall


def score_recall(outcomes: Iterable[RankedQuery], catalog: Catalog) -> Recall:
    given = list(outcomes)
    scored = [outcome for outcome in given if outcome.labelled.expected]
    if not scored:
        raise TooltaxError("No query expects a tool. Name at least one in `expected`.")
    picks = [
        (outcome.labelled.expected, outcome.ranking[0] if outcome.ranking else None)
        for outcome in scored
    ]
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


def _reciprocal_rank(outcome: RankedQuery) -> float:
    return 1 / outcome.rank if outcome.rank else 0.0


def _steps_found(outcome: RankedQuery) -> list[float]:
    top = set(outcome.ranking[:_SHOWN])
    return [float(not top.isdisjoint(group)) for group in outcome.labelled.groups]
