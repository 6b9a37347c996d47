"""Compares how well labelled requests find their tools, before and after a change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltax.catalog import Catalog, Tool
from tooltax.diff.pairing import Pair
from tooltax.scoring import (
    RANK_DEPTH,
    LabelledQuery,
    RankedQuery,
    Recall,
    read_queries,
    score_recall,
)
from tooltax.search import Index

_SHOWN = 5


@dataclass(frozen=True)
class RecallChange:
    old: Recall
    new: Recall
    lost: tuple[tuple[str, Tool], ...]
    """Each request whose tool has left the top five, with that tool as it was."""
    notice: str | None
    """Why the encoder was not used."""


def compare_recall(
    old: Catalog, new: Catalog, pairs: Sequence[Pair], queries: Path
) -> RecallChange:
    """Search both sides. A label may name a tool as either side does, and follows a rename."""
    by_key = {tool.key: pair for pair in pairs for tool in (pair.old, pair.new) if tool}
    renamed_or_gone = [
        pair.old for pair in pairs if pair.old and not (pair.new and pair.new.name == pair.old.name)
    ]
    labelled = read_queries(queries, Catalog.of([*new, *renamed_or_gone]))

    def ranked(catalog: Catalog, side: str) -> tuple[list[RankedQuery], str | None]:
        def own(asked: LabelledQuery) -> LabelledQuery:
            # A tool that this side lacks keeps its key, and so is never found.
            tools = ((getattr(by_key[key], side), key) for key in asked.expected)
            keys = tuple(tool.key if tool else key for tool, key in tools)
            return replace(asked, expected=keys, groups=())

        index = Index(catalog, semantic="lazy")
        return [
            RankedQuery(own(asked), [hit.tool.key for hit in index.search(asked.query, RANK_DEPTH)])
            for asked in labelled
        ], index.notice

    (before, _), (after, notice) = ranked(old, "old"), ranked(new, "new")
    old_tools = {tool.key: tool for tool in old}
    lost = tuple(
        (was.labelled.query, old_tools[was.ranking[was.rank - 1]])
        for was, now in zip(before, after, strict=True)
        if was.rank and was.within(_SHOWN) and not now.within(_SHOWN)
    )
    return RecallChange(score_recall(before, old), score_recall(after, new), lost, notice)
