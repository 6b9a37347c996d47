"""Plans a policy from a catalog, its usage and its client, with the figures before and after."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from tooltax.catalog import Catalog, Tool
from tooltax.cost import Meter
from tooltax.planning.estimate import PlanEstimator, PlanMetrics
from tooltax.planning.granularity import Granularity, policy_at_granularity
from tooltax.planning.modes import ModeChooser
from tooltax.planning.policy_writer import policy_text
from tooltax.planning.read_write_hints import Guess, guesses
from tooltax.planning.tiers import calls_by_key
from tooltax.planning.user_edits import UserEdits
from tooltax.policy import Access, Mode, Override, Policy
from tooltax.results import CLIPPED_TO, ResultsSetting
from tooltax.sessions import CallCounts, read_usage
from tooltax.surface import Surface, app_only

# A smaller share of the bill is not worth another process between the client and its servers.
_WORTHWHILE = 0.05


@dataclass(frozen=True)
class PlanOptions:
    """What the user asks for. What is None is left to the file, and then to plan."""

    access: Access | None = None
    """A new plan is read-write: it keeps every capability."""
    mode: Mode | None = None
    budget: int | None = None
    """The most tokens that the model is shown, the provider's hidden prompt aside."""
    granularity: Granularity | None = None
    deny: tuple[str, ...] = ()
    """Added to the file's, like `confirm`."""
    confirm: tuple[str, ...] = ()
    only: tuple[str, ...] | None = None
    """Becomes `allow`, unless the file has one."""


@dataclass(frozen=True)
class Plan:
    """A proposed policy, and what it would change."""

    policy: Policy
    text: str
    """The policy as commented TOML."""
    reason: str
    """One sentence on why this mode."""
    estimator: PlanEstimator = field(repr=False)
    surface: Surface = field(repr=False)
    options: PlanOptions = field(repr=False)
    edits: UserEdits = field(repr=False)
    guesses: tuple[Guess, ...] = field(repr=False)

    @cached_property
    def before(self) -> PlanMetrics:
        return self.estimator.current()

    @cached_property
    def after(self) -> PlanMetrics:
        return self.estimator.served(self.surface)

    @cached_property
    def _direct_tokens(self) -> int:
        return self.estimator.direct().tokens

    @cached_property
    def removed(self) -> tuple[Tool, ...]:
        """Return the native tools that can no longer be called."""
        kept = {tool.key for tool in self.surface.natives()}
        return tuple(
            tool for tool in self.estimator.catalog if tool.key not in kept and not app_only(tool)
        )

    @cached_property
    def saved_by_removal(self) -> int:
        """Count what the client would save by losing those tools, with no gateway."""
        return (
            self._direct_tokens - self.estimator.direct(self.removed).tokens if self.removed else 0
        )

    @property
    def saved_by_deferral(self) -> int:
        """Count the rest of the saving, which loses no tool. It may be negative."""
        return self._direct_tokens - self.after.tokens - self.saved_by_removal

    @property
    def worthwhile(self) -> bool:
        """Say whether the plan takes enough off the bill to be worth serving."""
        return self.after.bill < (1 - _WORTHWHILE) * self.before.bill

    @property
    def notices(self) -> list[str]:
        """Name the entries that match nothing, and the transforms that cannot be made."""
        return self.estimator.surface(replace(self.policy, access="read-write")).notices

    @cached_property
    def transform_tokens(self) -> tuple[int, int] | None:
        """Count all the allowed tools without the merges and splits, and with them."""
        if not (self.policy.merge or self.policy.split):
            return None
        cut = replace(self.policy, mode="static")
        whole, transformed = (
            self.estimator.meter.counter.total(self.estimator.surface(policy).tools)
            for policy in (replace(cut, merge={}, split={}), cut)
        )
        return whole, transformed


def make_plan(
    catalog: Catalog, *, model: str | None = None, usage: CallCounts | None = None, **options: Any
) -> Plan:
    """Plan a policy for a client that loads every tool. Nothing is written.

    `options` are the fields of `PlanOptions`, such as `budget`. By default, `usage` is read from
    the gateway's log and the clients' histories.
    """
    usage = read_usage(catalog) if usage is None else usage
    return plan_policy(PlanEstimator.of(catalog, Meter(model), usage), PlanOptions(**options))


def plan_policy(
    estimator: PlanEstimator,
    options: PlanOptions,
    edits: UserEdits | None = None,
) -> Plan:
    """Plan a policy for the estimator's tools and client.

    `edits` are those in the file that the plan will replace.
    """
    edits = edits or UserEdits()
    if options.mode:
        edits = replace(edits, chosen=edits.chosen | {"mode"})
    base = _transformed(estimator, _with_options(edits.own, options), options, edits)
    base = base if "results" in edits.chosen else _with_results(estimator, base, edits)
    same_transforms = (base.merge, base.split) == (edits.own.merge, edits.own.split)
    transformed = bool(options.granularity) or not same_transforms
    policy, reason = ModeChooser(estimator, base, edits, options.budget).best(
        transformed=transformed
    )
    surface = estimator.surface(policy)
    proposed = guesses(estimator.surface(replace(base, access="read-write", merge={}, split={})))
    return Plan(
        policy,
        policy_text(policy, edits, calls_by_key(estimator, surface), proposed),
        reason,
        estimator,
        surface,
        options,
        edits,
        tuple(proposed),
    )


def _with_results(estimator: PlanEstimator, policy: Policy, edits: UserEdits) -> Policy:
    """Clip results, except those of a tool for which reading back would cost more than it saves."""
    if estimator.client.profile.display.shows == "script" or estimator.meter.model.is_small:
        return replace(policy, results="raw")

    def price(key: str, setting: ResultsSetting) -> float:
        extra = estimator.forecast.result(key, setting)
        return estimator.prices.price(later=extra.tokens, turns=extra.turns)

    keys = (tool.key for tool in estimator.surface(policy).natives())
    unclipped = {
        key: Override(results="compact")
        for key in keys
        if price(key, "compact") < price(key, CLIPPED_TO) and f"[tools.{key}]" not in edits.declined
    }
    return replace(policy, results=CLIPPED_TO, tools={**unclipped, **policy.tools})


def _with_options(own: Policy, options: PlanOptions) -> Policy:
    return replace(
        own.with_flags(access=options.access, mode=options.mode),
        allow=options.only if own.allow is None else own.allow,
        deny=_with(own.deny, options.deny),
        confirm=_with(own.confirm, options.confirm),
    )


def _with(entries: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    return (*entries, *(entry for entry in dict.fromkeys(more) if entry not in entries))


def _transformed(
    estimator: PlanEstimator, base: Policy, options: PlanOptions, edits: UserEdits
) -> Policy:
    if options.granularity is None:
        return replace(base, merge=edits.saved.merge, split=edits.saved.split)
    cut = policy_at_granularity(estimator.catalog, options.granularity, base)
    if not (edits.saved.merge or edits.saved.split):
        return cut  # With every table deleted, asking again starts afresh.
    return replace(
        cut,
        merge={key: table for key, table in cut.merge.items() if f"[{key}]" not in edits.declined},
        split={key: table for key, table in cut.split.items() if f"[{key}]" not in edits.declined},
    )
