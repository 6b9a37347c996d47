"""The tiers that spare the most searches within a cap on all that the model is shown."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from tooltax.planning.figures import Bench
from tooltax.planning.tiers import Candidate, placed
from tooltax.policy import Policy
from tooltax.surface import listed_line

_EXACT_ROOM = 2**14


def within_budget(bench: Bench, policy: Policy, ranked: Sequence[Candidate], budget: int) -> Policy:
    """A tool is listed where it can be, since its line costs less than its definition.

    The prices of single tools do not add up exactly, so each choice is counted on its own
    surface, and made again with the room that this shows.
    """
    best, most, room = policy, 0, budget - bench.shown(bench.surface(policy)).total
    lined = {one.tool.key for one in ranked if one.listable}
    prices, tried = _prices(bench, policy, ranked, lined), set[int]()
    while room > 0 and room not in tried:
        picks = knapsack([one.calls for one in ranked], prices, room)
        listed = [ranked[at] for at in picks if ranked[at].tool.key in lined]
        eager = [ranked[at] for at in picks if ranked[at].tool.key not in lined]
        surface = bench.surface(placed(policy, eager, listed))
        if {one.tool.key for one in listed} - surface.listed.keys():
            # The descriptions are full, so any other tool can only be eager.
            lined &= surface.listed.keys()
            prices, tried = _prices(bench, policy, ranked, lined), set()
            continue
        tried.add(room)
        spare, spared = budget - bench.shown(surface).total, sum(ranked[at].calls for at in picks)
        if spare >= 0 and spared > most:
            best, most = surface.policy, spared
        room = sum(prices[at] for at in picks) + spare
    return best


def _prices(
    bench: Bench, policy: Policy, ranked: Sequence[Candidate], lined: set[str]
) -> list[int]:
    """Of each tool's line, or else of its definition as the gateway would trim and name it."""
    several = len(bench.catalog.servers) > 1
    lines = {
        one.tool.key: "\n" + listed_line(one.tool, one.tool.key if several else one.tool.name)
        for one in ranked
        if one.tool.key in lined
    }
    others = tuple(one.tool.key for one in ranked if one.tool.key not in lined)
    surface = bench.surface(replace(policy, mode="progressive", eager=others, listed=()))
    keys = {name: tool.key for name, tool in surface.shown.items()}
    whole = {keys[one["name"]]: one for one in surface.tools if one["name"] in keys}
    prices = dict(zip(lines, bench.meter.texts(list(lines.values())), strict=True))
    counts = bench.meter.counter.tools(whole.values())
    prices |= {key: count.total for key, count in zip(whole, counts, strict=True)}
    return [prices.get(one.tool.key, 0) for one in ranked]


def knapsack(values: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """The positions of the most valuable items that fit. A vast room is measured in steps."""
    if sum(weights) <= room:
        return list(range(len(weights)))
    import numpy as np

    step = ceil(room / _EXACT_ROOM)
    sizes, left = [max(ceil(weight / step), 1) for weight in weights], room // step
    best = np.zeros(left + 1, np.int64)
    taken = np.zeros((len(sizes), left + 1), bool)
    for at, (value, size) in enumerate(zip(values, sizes, strict=True)):
        if size <= left:
            with_it = best[:-size] + value
            taken[at, size:] = with_it > best[size:]
            best[size:] = np.maximum(with_it, best[size:])
    chosen = []
    for at in reversed(range(len(sizes))):
        if taken[at, left]:
            chosen.append(at)
            left -= sizes[at]
    return chosen[::-1]
