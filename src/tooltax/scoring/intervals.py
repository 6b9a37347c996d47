"""Computes 95% intervals: for shares, for means, and for the difference of paired runs."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

Z_95 = 1.959963984540054
_RESAMPLES = 2_000

Pairs = Sequence[Sequence[tuple[float, float]]]
"""For each task, the (baseline, other) values of its repeats."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(successes: int, total: int) -> Estimate:
    """Return a share with its Wilson score interval, which is 0 to 1 with no trials."""
    if total == 0:
        return Estimate(0.0, 0.0, 1.0)
    share, weight = successes / total, Z_95**2 / total
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight)
    low = centre - margin if successes else 0.0
    high = centre + margin if successes < total else 1.0
    return Estimate(share, low, high)


def bootstrap(clusters: Sequence[Sequence[float]]) -> Estimate:
    """Return the mean of all the values, with a seeded percentile interval.

    Whole clusters are resampled, such as the repeats of one task; give independent values as
    clusters of one. At least one value is needed, and with one cluster the interval has no width.
    """
    import numpy as np

    filled = [cluster for cluster in clusters if len(cluster)]
    values = np.concatenate(filled, dtype=float)
    sizes = [len(cluster) for cluster in filled]
    cluster_of = np.repeat(np.arange(len(filled)), sizes)
    generator = np.random.default_rng(0)
    estimates = []
    for _ in range(_RESAMPLES):
        drawn = generator.integers(len(filled), size=len(filled))
        copies = np.bincount(drawn, minlength=len(filled))
        estimates.append(np.mean(np.repeat(values, copies[cluster_of])))
    low, high = np.percentile(estimates, [2.5, 97.5])
    return Estimate(float(np.mean(values)), float(low), float(high))


def paired_difference(tasks: Pairs) -> Estimate | None:
    """Return the mean of other minus baseline, with Student's interval over the tasks.

    Repeats of one task are alike, so a task counts once. None for fewer than two tasks.
    """
    means = [statistics.fmean(new - old for old, new in pairs) for pairs in tasks if pairs]
    if len(means) < 2:
        return None
    mean = statistics.fmean(means)
    margin = t_critical(len(means) - 1) * statistics.stdev(means) / math.sqrt(len(means))
    return Estimate(mean, mean - margin, mean + margin)


def paired_share_difference(tasks: Pairs) -> Estimate | None:
    """Return `paired_difference` for values of 0 and 1.

    Tasks that all agree would give it no width, however few the runs. So it is never narrower than
    Bonett and Price's interval for paired shares, which takes the runs as independent.
    """
    clustered = paired_difference(tasks)
    if clustered is None:
        return None
    differences = [new - old for pairs in tasks for old, new in pairs]
    total = len(differences) + 2
    gained, lost = (differences.count(1) + 1) / total, (differences.count(-1) + 1) / total
    margin = Z_95 * math.sqrt((gained + lost - (gained - lost) ** 2) / total)
    low = min(clustered.low, gained - lost - margin)
    high = max(clustered.high, gained - lost + margin)
    return Estimate(clustered.value, max(low, -1.0), min(high, 1.0))


def t_critical(freedom: int) -> float:
    """Find the two-sided 95% point of Student's t, by bisection on atan(t / √freedom)."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_within(middle, freedom) < 0.95 else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _t_within(angle: float, freedom: int) -> float:
    """Return the chance that abs(T) is under t (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
    odd = freedom % 2
    cosine = math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
