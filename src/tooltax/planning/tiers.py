"""Which tools are eager and which are listed. Only observed frequency ranks them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import ceil

from tooltax.catalog import Tool
from tooltax.planning.figures import Bench
from tooltax.policy import Policy
from tooltax.surface import Surface, one_line_suffices

_LEAST_EAGER, _MOST_EAGER = 3, 5
_EAGER_SHARE = 0.05
_MOST_LISTED = 20
_LISTED_SHARE = 0.005


@dataclass(frozen=True)
class Candidate:
    """A tool as the model can reach it, after recuts."""

    tool: Tool
    calls: int
    listable: bool


def calls_by_key(bench: Bench, surface: Surface) -> dict[str, int]:
    """A merged tool has its members' calls. The parts of a split share those of the whole."""
    natives = {tool.key: surface.natives(tool) for tool in surface.reachable}
    parts = Counter(native.key for own in natives.values() for native in own)
    return {
        key: sum(ceil(bench.usage.calls.get(one.key, 0) / parts[one.key]) for one in own)
        for key, own in natives.items()
    }


def candidates(bench: Bench, policy: Policy, declined: Collection[str] = ()) -> list[Candidate]:
    """The called tools that the policy has not placed yet, the most used first."""
    surface = bench.surface(policy)
    tiers = bench.surface(replace(policy, mode="progressive"))
    taken = {*declined, *tiers.listed, *(tool.key for tool in tiers.shown.values())}
    calls = calls_by_key(bench, surface)
    found = [
        Candidate(tool, calls[tool.key], policy.mode == "progressive" and one_line_suffices(tool))
        for tool in surface.reachable
        if calls[tool.key] and tool.key not in taken
    ]
    return sorted(found, key=lambda one: (-one.calls, one.tool.key))


def by_frequency(bench: Bench, policy: Policy, ranked: Sequence[Candidate]) -> Policy:
    """The three to five most used are eager, and the next are listed."""
    total = bench.usage.total
    frequent = sum(one.calls >= _EAGER_SHARE * total for one in ranked)
    eager = min(max(frequent, _LEAST_EAGER), _MOST_EAGER)
    listed = [one for one in ranked[eager:] if one.listable and one.calls >= _LISTED_SHARE * total]
    crowded = placed(policy, ranked[:eager], listed[:_MOST_LISTED])
    lines = bench.surface(crowded).listed
    return placed(policy, ranked[:eager], [one for one in listed if one.tool.key in lines])


def placed(policy: Policy, eager: Sequence[Candidate], listed: Sequence[Candidate]) -> Policy:
    return replace(
        policy,
        eager=(*policy.eager, *(one.tool.key for one in eager)),
        listed=(*policy.listed, *(one.tool.key for one in listed)),
    )
