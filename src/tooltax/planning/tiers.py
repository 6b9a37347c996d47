"""Puts each tool in the tier that adds least to a session's bill, within any budget."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from tooltax.catalog import Tool
from tooltax.planning.estimate import PlanEstimator, Tier
from tooltax.planning.forecast import Use
from tooltax.planning.user_edits import UserEdits
from tooltax.policy import Policy
from tooltax.surface import ExposedTool, Surface, listed_line, one_line_suffices

# The user also waits for each turn. So, with usage, turns count for more than their price
# until this share of calls needs none.
_WITHOUT_EXTRA_TURN = 0.91
_TURN_WEIGHTS = (1, 2, 4, 6, 8)
# Chat Completions takes no more tools. Part of any limit is left for the client's own.
_MOST_TOOLS, _EAGER_SHARE = 128, 0.75

Placement = dict[str, Tier]


@dataclass(frozen=True)
class TierPlanner:
    estimator: PlanEstimator
    policy: Policy
    """The mode, the guards and transforms, and the user's own tiers."""
    edits: UserEdits

    def planned(self, budget: int | None) -> Policy:
        for weight in _TURN_WEIGHTS:
            best = self._cheapest(weight)
            if not self.estimator.usage.total or self._no_extra_turn(best) >= _WITHOUT_EXTRA_TURN:
                break
        if budget is None or self._tokens(best) <= budget:
            return self._with(best)
        steps = self._steps(best)
        fitting = bisect_right(
            range(1, len(steps) + 1), budget, key=lambda count: self._tokens(dict(steps[:count]))
        )
        return self._with(dict(steps[:fitting]))

    @cached_property
    def _surface(self) -> Surface:
        return self.estimator.surface(self.policy)

    @cached_property
    def _uses(self) -> dict[str, Use]:
        return self.estimator.uses(self._surface)

    @cached_property
    def _tools(self) -> dict[str, ExposedTool]:
        """The tools that the user has neither placed nor declined, the likeliest first."""
        surface, lookup = self._surface, self._surface.lookup
        taken = {*self.edits.declined, *self.policy.named, *surface.mode.eager, *surface.listed}
        tools = [tool for tool in lookup.all() if tool.allowed and tool.tool.key not in taken]
        tools.sort(key=lambda exposed: -self._uses[exposed.tool.key].chance)
        return {exposed.tool.key: exposed for exposed in tools}

    @cached_property
    def _sizes(self) -> dict[str, dict[Tier, int]]:
        """Count what each tool takes up front, in each tier that is open to it."""
        meter, mode = self.estimator.meter, self._surface.mode
        tools = [exposed.tool for exposed in self._tools.values()]
        whole = {
            tool.key: count.total for tool, count in zip(tools, meter.tools(tools), strict=True)
        }
        if self.policy.mode == "static":
            return {key: {"hidden": 0, "eager": size} for key, size in whole.items()}
        if self.policy.mode == "brief":  # A brief definition is guarded just as a line is.
            short = {
                key: mode.brief[name] for key in whole if (name := mode.names[key]) in mode.brief
            }
            counts = zip(short, meter.counter.tools(short.values()), strict=True)
            return {key: {"listed": count.total, "eager": whole[key]} for key, count in counts}
        declined = self._matching(*self.edits.declined)
        names = meter.texts([f" {tool.name}" for tool in tools])
        return {
            tool.key: dict(self._tiers_of(tool, whole[tool.key], name, tool.key in declined))
            for tool, name in zip(tools, names, strict=True)
        }

    def _tiers_of(
        self, tool: Tool, whole: int, name: int, unnamed: bool
    ) -> Iterator[tuple[Tier, int]]:
        usage, exposed = self.estimator.usage, self._tools[tool.key]
        # Only a history can show that a tool is rare enough to hide.
        known = tool.server in usage.covered and usage.total
        if tool.key not in self._surface.mode.named and (known or unnamed):
            yield "hidden", 0
        if not unnamed:
            yield "named", whole if exposed.stays_whole else name
        if self._past_calls.get(tool.key) and not exposed.stays_whole and one_line_suffices(tool):
            yield "listed", self.estimator.meter.texts([f"\n{listed_line(tool, tool.key)}"])[0]
        yield "eager", whole

    @cached_property
    def _past_calls(self) -> dict[str, int]:
        return calls_by_key(self.estimator, self._surface)

    def _price(self, key: str, tier: Tier, weight: float = 1) -> float:
        exposed, chance = self._tools[key], self._uses[key].chance
        extra = self.estimator.first_use(exposed.tool, tier, writes=not exposed.read_only)
        return self.estimator.prices.price(
            up_front=self._sizes[key].get(tier, 0),
            later=chance * extra.tokens,
            turns=chance * extra.turns * weight,
        )

    def _cheapest(self, weight: float) -> Placement:
        def cheapest(key: str, *closed: Tier) -> Tier:
            tiers = (tier for tier in self._sizes[key] if tier not in closed)
            return min(tiers, key=lambda tier: self._price(key, tier, weight))

        best = {key: cheapest(key) for key in self._sizes}
        if not self.estimator.usage.total:
            # An earlier plan may have had usage, as on a colleague's machine.
            saved = self.edits.saved
            best |= {key: "listed" for key in saved.listed if key in best}
            best |= {key: "eager" for key in saved.eager if key in best}
        if self.policy.mode != "progressive":
            return best
        # The call tools' descriptions have room for only so many lines.
        lines = self.estimator.surface(self._with(best)).listed
        crowded = (key for key, tier in best.items() if tier == "listed" and key not in lines)
        best |= {key: cheapest(key, "listed") for key in crowded}
        limit = self.estimator.client.profile.max_tools or _MOST_TOOLS
        room = max(int(_EAGER_SHARE * limit) - len(self._surface.mode.eager), 0)
        eager = [key for key, tier in best.items() if tier == "eager"]
        return best | {key: cheapest(key, "eager", "listed") for key in eager[room:]}

    def _steps(self, best: Placement) -> list[tuple[str, Tier]]:
        """Order the steps to the best placement: names, and then what saves most for its size."""
        shown = [key for key, tier in best.items() if tier != "hidden"]

        def saving_per_token(key: str) -> float:
            low, size = next(iter(self._sizes[key])), self._sizes[key].get(best[key])
            return (self._price(key, low) - self._price(key, best[key])) / (size or 1)

        raised = sorted(
            (k for k in shown if best[k] != "named"), key=saving_per_token, reverse=True
        )
        named = [key for key in shown if "named" in self._sizes[key]]
        # A tool that cannot be shortened takes far more than a name, so it waits.
        named.sort(key=lambda key: self._tools[key].stays_whole)
        return [*((key, "named") for key in named), *((key, best[key]) for key in raised)]

    def _with(self, placement: Mapping[str, Tier]) -> Policy:
        def keys(wanted: Tier) -> list[str]:
            return [key for key in self._tools if placement.get(key) == wanted]

        policy = replace(self.policy, eager=(*self.policy.eager, *keys("eager")))
        if policy.mode != "progressive":
            return policy
        mode = self._surface.mode
        shown = {key for key, tier in placement.items() if tier != "hidden"}
        shown |= {*mode.eager, *mode.named, *self._surface.listed}
        left, patterns = set(keys("named")) - mode.named.keys(), []
        # A pattern keeps the file short, and also names the tools that a server adds later.
        for pattern, matches in self._patterns.items():
            if len(matches & left) > 1 and matches <= shown and pattern not in self.edits.declined:
                patterns.append(pattern)
                left -= matches
        named = (*policy.named, *patterns, *sorted(left))
        return replace(policy, listed=(*policy.listed, *keys("listed")), named=named)

    @cached_property
    def _patterns(self) -> dict[str, set[str]]:
        servers = (f"{server.name}__*" for server in self._surface.reachable.servers)
        return {pattern: self._matching(pattern) for pattern in ("*", *servers)}

    def _matching(self, *entries: str) -> set[str]:
        found = (tool for entry in entries for tool in self._surface.lookup.matching(entry))
        return {exposed.tool.key for exposed in found if exposed.allowed}

    def _tokens(self, placement: Placement) -> int:
        return self.estimator.shown(self.estimator.surface(self._with(placement))).total

    def _no_extra_turn(self, placement: Placement) -> float:
        return self.estimator.served(self.estimator.surface(self._with(placement))).no_extra_turn


def calls_by_key(estimator: PlanEstimator, surface: Surface) -> dict[str, int]:
    """Count the past calls of the native tools behind each reachable tool."""
    calls = estimator.usage.calls
    return {
        tool.key: sum(calls.get(native.key, 0) for native in surface.natives(tool))
        for tool in surface.reachable
    }
