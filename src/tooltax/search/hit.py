"""Describes a tool that a search found, and how confident the search is."""

import math
from dataclasses import dataclass

from tooltax.catalog import Tool

CONFIDENT = 0.5
"""The confidence from which a hit is worth handing to a model unasked, in any catalog."""

_CONFIDENT_SCORE = 0.47
_SCORE_SPREAD = 0.2


@dataclass(frozen=True)
class Hit:
    tool: Tool
    score: float
    """Never higher than that of the hit before."""
    confidence: float
    """From 0 to 1, and comparable across queries and catalogs: see `CONFIDENT`."""
    exact: bool = False
    """Whether the query holds this tool's name."""


def confidence_of(score: float) -> float:
    """Map a score to a confidence. Scores are on one scale for all queries."""
    return (1 + math.tanh((score - _CONFIDENT_SCORE) / _SCORE_SPREAD / 2)) / 2
