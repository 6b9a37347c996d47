"""Chooses between static and progressive mode, places the tiers, and gives the reason."""

from dataclasses import dataclass, replace

from tooltax._util.text import plural
from tooltax.analysis import FEW_TOKENS, FEW_TOOLS
from tooltax.errors import TooltaxError
from tooltax.planning import tiers
from tooltax.planning.estimate import PlanEstimator
from tooltax.planning.tiers import within_budget
from tooltax.planning.user_edits import UserEdits
from tooltax.policy import Mode, Policy

_SEARCHES = "The model searches for the tools that it does not see."
# Slimming a catalog is slow, and never shrinks it this many times.
_MOST_SLIMMED = 8


@dataclass(frozen=True)
class ModeChooser:
    estimator: PlanEstimator
    base: Policy
    """The guards and transforms, and the user's own tiers."""
    edits: UserEdits
    budget: int | None

    def best(self, *, transformed: bool) -> tuple[Policy, str]:
        """Return the policy and the reason for its mode."""
        mode, reason = self._required_mode() or (
            self._cheaper_mode(transformed)
            if self.budget is None
            else self._mode_within(self.budget)
        )
        if self.budget is not None and self._floor(mode) > self.budget:
            raise TooltaxError(self._too_small(mode))
        return self._planned(mode), reason

    def _required_mode(self) -> tuple[Mode, str] | None:
        if "mode" in self.edits.chosen:
            return self.base.mode, "You chose the mode."
        profile = self.estimator.setup.profile if self.estimator.setup else None
        tools = self.estimator.surface(self.base).reachable
        if profile and profile.max_tools and len(tools) > profile.max_tools:
            return "progressive", f"{profile.title} takes at most {profile.max_tools} tools."
        return None

    def _cheaper_mode(self, transformed: bool) -> tuple[Mode, str]:
        estimator, tools = self.estimator, self.estimator.surface(self.base).reachable.tools
        if estimator.setup and estimator.defers:
            return "static", f"{estimator.setup.profile.title} defers tools by itself."
        if transformed:
            return "static", "A granularity shows only when its tools are listed."
        if len(tools) < FEW_TOOLS and estimator.meter.total(tools) < FEW_TOKENS:
            return "static", f"A search is not worth it for {plural(len(tools), 'tool')}."
        progressive = estimator.surface(self._planned("progressive"))
        if self._static_fits(
            estimator.shown(progressive).total + estimator.served(progressive).search_tokens
        ):
            return "static", "Listing every tool costs no more than one search."
        return "progressive", _SEARCHES

    def _mode_within(self, budget: int) -> tuple[Mode, str]:
        setup = self.estimator.setup
        if setup and self.estimator.defers:
            if self._floor("static") <= max(budget, self._floor("progressive")):
                return "static", f"{setup.profile.title} defers tools by itself."
            return "progressive", f"What {setup.profile.title} loads of deferred tools is too much."
        if self._static_fits(max(budget, self._floor("progressive"))):
            return "static", "Listing every tool fits the budget."
        return "progressive", _SEARCHES

    def _static_fits(self, limit: int) -> bool:
        tools = self.estimator.surface(self.base).reachable.tools
        near = self.estimator.meter.total(tools) < _MOST_SLIMMED * limit
        return near and self._floor("static") <= limit

    def _floor(self, mode: Mode) -> int:
        return self._shown(self._bare(mode))

    def _shown(self, policy: Policy) -> int:
        return self.estimator.shown(self.estimator.surface(policy)).total

    def _too_small(self, mode: Mode) -> str:
        floor = self._floor(mode)
        own = floor - self._shown(replace(self._bare(mode), eager=(), listed=()))
        what = "the meta-tools" if mode == "progressive" else "the tools in static mode"
        mine = f", {own:,} of them for your own `eager` and `listed` entries" if own > 0 else ""
        return (
            f"A budget of {self.budget:,} is too small: {what} and the instructions take "
            f"{floor:,} tokens of {self.estimator.meter.model.id}{mine}. "
            f"Give --budget {floor} or more."
        )

    @property
    def _takes_marks(self) -> bool:
        deferral = self.estimator.setup.profile.deferral if self.estimator.setup else None
        return bool(deferral and deferral.always_load_meta and self.estimator.defers)

    def _bare(self, mode: Mode) -> Policy:
        """Return the base policy in this mode, with no tool placed by plan."""
        marks = self.base.always_load if "always_load" in self.edits.chosen else self._takes_marks
        return replace(self.base, mode=mode, always_load=marks)

    def _planned(self, mode: Mode) -> Policy:
        policy = self._bare(mode)
        marked = self._takes_marks and policy.always_load
        # Nothing is gained where every tool is loaded, or eager ones are deferred like the rest.
        if not marked and (mode == "static" or self.estimator.defers):
            return policy
        if not self.estimator.usage.total:
            return self._as_before(policy)
        ranked = tiers.candidates(self.estimator, policy, self.edits.declined)
        if self.budget is None:
            return tiers.by_frequency(self.estimator, policy, ranked)
        return within_budget(self.estimator, policy, ranked, self.budget)

    def _as_before(self, policy: Policy) -> Policy:
        """Keep an earlier plan's tiers where there is no usage, as on a colleague's machine."""
        saved = self.edits.saved
        earlier = [
            key
            for key in (*saved.eager, *saved.listed)
            if key not in (*policy.eager, *policy.listed)
        ]
        for key in earlier:
            more = (
                replace(policy, eager=(*policy.eager, key))
                if key in saved.eager
                else replace(policy, listed=(*policy.listed, key))
            )
            if self.budget is None or self._shown(more) <= self.budget:
                policy = more
        return policy
