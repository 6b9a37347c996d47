"""The conditions of a comparison: each is a policy and a way of showing its tools."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooltax.catalog import Catalog
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.hosts import Way
from tooltax.policy import Access, Policy
from tooltax.sources import Inventory
from tooltax.surface import Surface
from tooltax.trials.tasks import TaskSet

GranularityPolicy = Callable[[Catalog, str, Policy], Policy]

NAMED = ("static", "progressive", "hybrid", "provider")
_EAGER, _LISTED = 5, 20


@dataclass(frozen=True)
class ComparePlan:
    """What to compare: the servers, the conditions and the tasks."""

    inventory: Inventory
    conditions: tuple[str, ...] = ("static", "progressive", "hybrid")
    tasks: Path | None = None
    """None for an example's own tasks, or else drafted ones."""
    against: Inventory | None = None
    """Another version of the servers, which is then the baseline."""
    policy: Policy = field(default_factory=lambda: Policy(access="read-write"))
    """What the named conditions start from."""
    access: Access | None = None
    way: Way | None = None
    """For progressive conditions. By default the best for the model."""
    allow: tuple[str, ...] = ()
    """Tools whose calls are really made, although they can change things."""
    repeats: int = 5
    max_turns: int = 8
    timeout: float = DEFAULT_TIMEOUT
    granularity_policy: GranularityPolicy | None = None
    """Gives the policy of a granularity."""


@dataclass(frozen=True)
class Condition:
    name: str
    policy: Policy
    way: Way | None
    prefetch: bool = False


def check_names(plan: ComparePlan) -> None:
    """Refuse unknown conditions before any server starts."""
    if len(set(plan.conditions)) < len(plan.conditions):
        raise TooltaxError("--conditions names one twice. Name each once.")
    if not plan.conditions:
        raise TooltaxError("--conditions is empty. Give some, such as static,progressive.")
    for name in plan.conditions:
        if name in NAMED or _is_granularity(name):
            continue
        if not (name.lower().endswith(".toml") or Path(name).is_file()):
            raise TooltaxError(
                f"--conditions: {name[:80]!r} is unknown.{did_you_mean(name, NAMED)} Use "
                f"{', '.join(NAMED)}, a policy file, or a granularity: primitive, 4, 2 or 1."
            )
        Policy.load(name)


def condition(name: str, plan: ComparePlan, catalog: Catalog, tasks: TaskSet) -> Condition:
    """Return the policy and the way of loading tools that a condition's name stands for."""
    base = plan.policy.with_flags(access=plan.access)
    deferring = base.with_flags(mode="progressive")
    match name:
        case "static":
            return Condition(name, base, "static")
        case "progressive":
            return Condition(name, replace(deferring, eager=(), listed=(), named=()), plan.way)
        case "provider":
            return Condition(name, replace(deferring, listed=(), named=()), "provider")
        case "hybrid":
            return Condition(name, _tiered(deferring, catalog, tasks), plan.way, prefetch=True)
    if _is_granularity(name) and plan.granularity_policy:
        return Condition(name, plan.granularity_policy(catalog, name, base), "static")
    policy = Policy.load(name).with_flags(access=plan.access)
    return Condition(name, policy, "static" if policy.mode == "static" else plan.way)


def _is_granularity(name: str) -> bool:
    return name == "primitive" or name.isdecimal()


def _tiered(policy: Policy, catalog: Catalog, tasks: TaskSet) -> Policy:
    """Give the policy tiers from the common tasks' tools, unless it has its own."""
    if policy.eager or policy.listed or policy.named:
        return policy
    surface = Surface(catalog, policy)
    reached_as = {
        native.key: tool.key for tool in surface.reachable for native in surface.natives(tool)
    }
    uses = Counter(
        reached_as[key]
        for task in tasks.tasks
        if task.kind == "common"
        for key in task.targets
        if key in reached_as
    )
    ranked = tuple(key for key, _ in uses.most_common())
    return replace(policy, eager=ranked[:_EAGER], listed=ranked[_EAGER : _EAGER + _LISTED])
