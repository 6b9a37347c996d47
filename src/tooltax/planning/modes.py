"""Plans each mode that suits the client and the model, and takes the one with the lowest bill."""

from dataclasses import dataclass, replace

from tooltax.errors import TooltaxError
from tooltax.planning.estimate import PlanEstimator
from tooltax.planning.tiers import TierPlanner
from tooltax.planning.user_edits import UserEdits
from tooltax.policy import Mode, Policy
from tooltax.results import CLIPPED_TO

_REASONS: dict[Mode, str] = {
    "static": "Showing less of the tools would save little or nothing.",
    "brief": "Tools are shortened, and the first call of one brings its whole definition.",
    "progressive": "The model calls what it sees, and searches for the rest.",
}
_SMALL_MODEL = (
    "A small model fails with tools that it must search for or guess at. To show it fewer, "
    "use `deny` or --split domain."
)
# A mode that shows the model more is kept unless another is cheaper by this share.
_MARGIN = 0.02
# Shortening is slow, so it is not tried on a catalog that is far above the progressive list.
_MOST_SHORTENED, _FEW_TOKENS = 8, 50_000


@dataclass(frozen=True)
class ModeChooser:
    estimator: PlanEstimator
    base: Policy
    """The guards and transforms, and the user's own tiers."""
    edits: UserEdits
    budget: int | None

    def best(self, *, transformed: bool) -> tuple[Policy, str]:
        """Return the policy and the reason for its mode."""
        modes, reason = self._open_modes(transformed)
        bills, leanest = self._bills(modes), self
        may_unclip = self.base.results == CLIPPED_TO and "results" not in self.edits.chosen
        if self.budget is not None and may_unclip:  # `read_result` takes its part of a budget.
            unclipped = replace(self.base, results="compact", tools=self.edits.own.tools)
            leanest = replace(self, base=unclipped)
            bills += leanest._bills(modes)
        if not bills:
            raise TooltaxError(leanest._too_small(min(modes, key=leanest._floor), reason))
        enough = (1 + _MARGIN) * min(bill for bill, _ in bills)
        policy = next(policy for bill, policy in bills if bill <= enough)
        return policy, reason or _REASONS[policy.mode]

    def _bills(self, modes: list[Mode]) -> list[tuple[float, Policy]]:
        """Plan and price each mode that fits the budget, in the order given."""
        estimator = self.estimator
        raw = estimator.meter.total(estimator.surface(self.base).reachable.tools)
        bills: list[tuple[float, Policy]] = []
        for mode in reversed(modes):
            if bills and raw > _MOST_SHORTENED * self._shown(bills[0][1]) + _FEW_TOKENS:
                break
            if self.budget is None or self._floor(mode) <= self.budget:
                policy = self._planned(mode)
                bills.append((estimator.served(estimator.surface(policy)).bill, policy))
        return bills[::-1]

    def _open_modes(self, transformed: bool) -> tuple[list[Mode], str]:
        """Return the modes to choose from, and the reason if there is only one."""
        estimator, profile = self.estimator, self.estimator.client.profile
        if "mode" in self.edits.chosen:
            return [self.base.mode], "You chose the mode."
        # The gateway may add `read_result`.
        if profile.max_tools and len(estimator.surface(self.base).reachable) >= profile.max_tools:
            return ["progressive"], f"{profile.title} takes at most {profile.max_tools} tools."
        if estimator.meter.model.is_small:
            return ["static"], _SMALL_MODEL
        if estimator.defers:
            if self.budget is None or self._floor("static") <= self.budget:
                return ["static"], f"{profile.title} defers tools by itself."
            return ["static", "progressive"], ""
        if transformed and self.budget is None:
            return ["static"], "A granularity shows only when its tools are listed."
        return ["static", "brief", "progressive"], ""

    def _floor(self, mode: Mode) -> int:
        return self._shown(self._bare(mode))

    def _shown(self, policy: Policy) -> int:
        return self.estimator.shown(self.estimator.surface(policy)).total

    def _too_small(self, mode: Mode, reason: str) -> str:
        floor = self._floor(mode)
        own = floor - self._shown(replace(self._bare(mode), eager=(), listed=(), named=()))
        what = "the meta-tools" if mode == "progressive" else f"the tools in {mode} mode"
        mine = f", {own:,} of them for your own `eager`, `listed` and `named`" if own > 0 else ""
        return (
            f"A budget of {self.budget:,} is too small: {what} and the instructions take "
            f"{floor:,} tokens of {self.estimator.meter.model.id}{mine}. "
            f"Give --budget {floor} or more. {reason}"
        ).rstrip()

    @property
    def _takes_marks(self) -> bool:
        deferral = self.estimator.client.profile.deferral
        return bool(deferral and deferral.always_load_meta and self.estimator.defers)

    def _bare(self, mode: Mode) -> Policy:
        """Return the base policy in this mode, with no tool placed by plan."""
        marks = self.base.always_load if "always_load" in self.edits.chosen else self._takes_marks
        return replace(self.base, mode=mode, always_load=marks)

    def _planned(self, mode: Mode) -> Policy:
        policy = self._bare(mode)
        marked = self._takes_marks and policy.always_load
        if marked or not (mode == "static" or self.estimator.defers):
            return TierPlanner(self.estimator, policy, self.edits).planned(self.budget)
        # Eager tools would be loaded or deferred like the rest. Names spare a second search.
        if mode == "progressive" and not (policy.named or self.edits.declined):
            named = replace(policy, named=("*",))
            if self.budget is None or self._shown(named) <= self.budget:
                return named
        return policy
