"""From a catalog, its usage and its client to a policy, with the figures before and after."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from tooltax.catalog import Catalog, Tool
from tooltax.clients import ClientSetup
from tooltax.cost import Meter
from tooltax.planning import tiers
from tooltax.planning.document import policy_text
from tooltax.planning.edits import Edits
from tooltax.planning.figures import Bench, Figures
from tooltax.planning.granularity import Granularity, recut_policy
from tooltax.planning.guesses import Guess, guesses
from tooltax.planning.modes import Chooser
from tooltax.policy import Access, Mode, Policy
from tooltax.sessions import Tally
from tooltax.surface import Surface, app_only

# A smaller saving is not worth another process between the client and its servers.
_WORTHWHILE = 0.1


@dataclass(frozen=True)
class Wishes:
    """What is None is left to the file, and then to plan."""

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
    policy: Policy
    text: str
    """The policy as commented TOML."""
    reason: str
    """One sentence on why this mode."""
    bench: Bench = field(repr=False)
    surface: Surface = field(repr=False)
    wishes: Wishes = field(repr=False)
    edits: Edits = field(repr=False)
    guesses: tuple[Guess, ...] = field(repr=False)
    installed: Policy | None = field(repr=False)

    @cached_property
    def before(self) -> Figures:
        """Under `installed`, if there is one; else with no gateway."""
        bench = self.bench
        return bench.served(bench.surface(self.installed)) if self.installed else bench.direct()

    @cached_property
    def after(self) -> Figures:
        return self.bench.served(self.surface)

    @cached_property
    def _direct_tokens(self) -> int:
        return (self.bench.direct() if self.installed else self.before).tokens

    @cached_property
    def removed(self) -> tuple[Tool, ...]:
        """The native tools that can no longer be called."""
        kept = {tool.key for tool in self.surface.natives()}
        return tuple(
            tool for tool in self.bench.catalog if tool.key not in kept and not app_only(tool)
        )

    @cached_property
    def saved_by_removal(self) -> int:
        """What the client would save by losing those tools, with no gateway."""
        return self._direct_tokens - self.bench.direct(self.removed).tokens if self.removed else 0

    @property
    def saved_by_deferral(self) -> int:
        """The rest, which loses nothing: deferring, trimming and recutting. It may be negative."""
        return self._direct_tokens - self.after.tokens - self.saved_by_removal

    @property
    def worthwhile(self) -> bool:
        """If not, the best plan is to change nothing: it saves few tokens and no search."""
        fewer_tokens = self.after.tokens < (1 - _WORTHWHILE) * self.before.tokens
        return fewer_tokens or (self.after.no_search or 0) > (self.before.no_search or 0)

    @property
    def notices(self) -> list[str]:
        """Entries that match nothing, and recuts that cannot be made."""
        return self.bench.surface(replace(self.policy, access="read-write")).notices

    @cached_property
    def recut_tokens(self) -> tuple[int, int] | None:
        """All the allowed tools when loaded whole: without the merges and splits, and with them."""
        if not (self.policy.merge or self.policy.split):
            return None
        cut = replace(self.policy, mode="static")
        whole, recut = (
            self.bench.meter.counter.total(self.bench.surface(policy).tools)
            for policy in (replace(cut, merge={}, split={}), cut)
        )
        return whole, recut


def make_plan(
    catalog: Catalog,
    meter: Meter,
    usage: Tally | None = None,
    *,
    setup: ClientSetup | None = None,
    wishes: Wishes | None = None,
    edits: Edits | None = None,
    installed: Policy | None = None,
) -> Plan:
    """The plan for one client's part of `catalog`; with no setup, for one that loads every tool.

    `usage` comes from `read_usage(catalog, setups)`. `edits` is `read_edits(text, origin)` of the
    file that the plan will replace. `installed` is the policy of a gateway that serves these
    tools already. Nothing is written.
    """
    wishes, edits = wishes or Wishes(), edits or Edits()
    catalog = setup.own(catalog) if setup else catalog
    meter = meter.for_default(setup.model) if setup else meter
    bench = Bench(catalog, meter, (usage or Tally()).of(catalog), setup)
    if wishes.mode:
        edits = replace(edits, chosen=edits.chosen | {"mode"})
    base = _recut(bench, _wished(edits.own, wishes), wishes, edits)
    recut = bool(wishes.granularity) or (base.merge, base.split) != (
        edits.own.merge,
        edits.own.split,
    )
    policy, reason = Chooser(bench, base, edits, wishes.budget).best(recut=recut)
    surface = bench.surface(policy)
    proposed = guesses(bench.surface(replace(base, access="read-write", merge={}, split={})))
    return Plan(
        policy,
        policy_text(policy, edits, tiers.calls_by_key(bench, surface), proposed),
        reason,
        bench,
        surface,
        wishes,
        edits,
        tuple(proposed),
        installed,
    )


def _wished(own: Policy, wishes: Wishes) -> Policy:
    return replace(
        own.with_flags(access=wishes.access, mode=wishes.mode),
        allow=wishes.only if own.allow is None else own.allow,
        deny=_with(own.deny, wishes.deny),
        confirm=_with(own.confirm, wishes.confirm),
    )


def _with(entries: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    return (*entries, *(one for one in dict.fromkeys(more) if one not in entries))


def _recut(bench: Bench, base: Policy, wishes: Wishes, edits: Edits) -> Policy:
    if wishes.granularity is None:
        return replace(base, merge=edits.saved.merge, split=edits.saved.split)
    cut = recut_policy(bench.catalog, wishes.granularity, base)
    if not (edits.saved.merge or edits.saved.split):
        return cut  # With every table deleted, asking again starts afresh.
    return replace(
        cut,
        merge={key: one for key, one in cut.merge.items() if f"[{key}]" not in edits.declined},
        split={key: one for key, one in cut.split.items() if f"[{key}]" not in edits.declined},
    )
