"""Chooses the eager and the listed tools by their past calls, within a budget if there is one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import ceil

from tooltax.catalog import Tool
from tooltax.planning.estimate import PlanEstimator
from tooltax.policy import Policy
from tooltax.surface import Surface, listed_line, one_line_suffices

_LEAST_EAGER, _MOST_EAGER = 3, 5
_EAGER_SHARE = 0.05
_MOST_LISTED = 20
_LISTED_SHARE = 0.005

_EXACT_ROOM = 2**14


@dataclass(frozen=True)
class Candidate:
    """A tool as the model can reach it, after transforms, with its past calls."""

    tool: Tool
    calls: int
    listable: bool


def calls_by_key(estimator: PlanEstimator, surface: Surface) -> dict[str, int]:
    """Count past calls: a merged tool has its members', and a split's parts share theirs."""
    natives = {tool.key: surface.natives(tool) for tool in surface.reachable}
    parts = Counter(native.key for own in natives.values() for native in own)
    return {
        key: sum(
            ceil(estimator.usage.calls.get(native.key, 0) / parts[native.key]) for native in own
        )
        for key, own in natives.items()
    }


def candidates(
    estimator: PlanEstimator, policy: Policy, declined: Collection[str] = ()
) -> list[Candidate]:
    """Return the called tools that the policy has not placed yet, the most used first."""
    surface = estimator.surface(policy)
    tiers = estimator.surface(replace(policy, mode="progressive"))
    taken = {*declined, *tiers.listed, *(tool.key for tool in tiers.shown.values())}
    calls = calls_by_key(estimator, surface)
    found = [
        Candidate(tool, calls[tool.key], policy.mode == "progressive" and one_line_suffices(tool))
        for tool in surface.reachable
        if calls[tool.key] and tool.key not in taken
    ]
    return sorted(found, key=lambda choice: (-choice.calls, choice.tool.key))


def by_frequency(estimator: PlanEstimator, policy: Policy, ranked: Sequence[Candidate]) -> Policy:
    """Make the three to five most used tools eager, and list the next ones."""
    total = estimator.usage.total
    frequent = sum(choice.calls >= _EAGER_SHARE * total for choice in ranked)
    eager = min(max(frequent, _LEAST_EAGER), _MOST_EAGER)
    listed = [
        choice
        for choice in ranked[eager:]
        if choice.listable and choice.calls >= _LISTED_SHARE * total
    ]
    crowded = with_tiers(policy, ranked[:eager], listed[:_MOST_LISTED])
    lines = estimator.surface(crowded).listed
    return with_tiers(
        policy, ranked[:eager], [choice for choice in listed if choice.tool.key in lines]
    )


def with_tiers(policy: Policy, eager: Sequence[Candidate], listed: Sequence[Candidate]) -> Policy:
    return replace(
        policy,
        eager=(*policy.eager, *(choice.tool.key for choice in eager)),
        listed=(*policy.listed, *(choice.tool.key for choice in listed)),
    )


def within_budget(
    estimator: PlanEstimator, policy: Policy, ranked: Sequence[Candidate], budget: int
) -> Policy:
    """Choose the tiers that spare the most searches within a budget of tokens.

    A tool is listed where it can be, since its line costs less than its definition.

    The prices of single tools do not add up exactly, so each choice is counted on its own surface,
    and made again with the room that this shows.
    """
    best, most, room = policy, 0, budget - estimator.shown(estimator.surface(policy)).total
    lined = {choice.tool.key for choice in ranked if choice.listable}
    prices, tried = _prices(estimator, policy, ranked, lined), set[int]()
    while room > 0 and room not in tried:
        picks = knapsack([choice.calls for choice in ranked], prices, room)
        listed = [ranked[index] for index in picks if ranked[index].tool.key in lined]
        eager = [ranked[index] for index in picks if ranked[index].tool.key not in lined]
        surface = estimator.surface(with_tiers(policy, eager, listed))
        if {choice.tool.key for choice in listed} - surface.listed.keys():
            # The descriptions are full, so any other tool can only be eager.
            lined &= surface.listed.keys()
            prices, tried = _prices(estimator, policy, ranked, lined), set()
            continue
        tried.add(room)
        spare, spared = (
            budget - estimator.shown(surface).total,
            sum(ranked[index].calls for index in picks),
        )
        if spare >= 0 and spared > most:
            best, most = surface.policy, spared
        room = sum(prices[index] for index in picks) + spare
    return best


def _prices(
    estimator: PlanEstimator, policy: Policy, ranked: Sequence[Candidate], lined: set[str]
) -> list[int]:
    """Count each tool's line, or else its definition as the gateway would slim and name it."""
    several = len(estimator.catalog.servers) > 1
    lines = {
        choice.tool.key: "\n"
        + listed_line(choice.tool, choice.tool.key if several else choice.tool.name)
        for choice in ranked
        if choice.tool.key in lined
    }
    others = tuple(choice.tool.key for choice in ranked if choice.tool.key not in lined)
    surface = estimator.surface(replace(policy, mode="progressive", eager=others, listed=()))
    keys = {name: tool.key for name, tool in surface.shown.items()}
    whole = {keys[shown["name"]]: shown for shown in surface.tools if shown["name"] in keys}
    prices = dict(zip(lines, estimator.meter.texts(list(lines.values())), strict=True))
    counts = estimator.meter.counter.tools(whole.values())
    prices |= {key: count.total for key, count in zip(whole, counts, strict=True)}
    return [prices.get(choice.tool.key, 0) for choice in ranked]


def knapsack(values: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """Return the positions of the most valuable items that fit. A large room is rounded."""
    if sum(weights) <= room:
        return list(range(len(weights)))
    import numpy as np

    step = ceil(room / _EXACT_ROOM)
    sizes, left = [max(ceil(weight / step), 1) for weight in weights], room // step
    best = np.zeros(left + 1, np.int64)
    taken = np.zeros((len(sizes), left + 1), bool)
    for index, (value, size) in enumerate(zip(values, sizes, strict=True)):
        if size <= left:
            with_it = best[:-size] + value
            taken[index, size:] = with_it > best[size:]
            best[size:] = np.maximum(with_it, best[size:])
    chosen = []
    for index in reversed(range(len(sizes))):
        if taken[index, left]:
            chosen.append(index)
            left -= sizes[index]
    return chosen[::-1]
