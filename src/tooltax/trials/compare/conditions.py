"""The conditions of a comparison: each is a policy and a way of showing its tools."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooltax._util.text import plural
from tooltax.catalog import Catalog
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.hosts import Way
from tooltax.planning import policy_at_granularity
from tooltax.policy import Access, Policy
from tooltax.results import ResultsSetting, parse_setting
from tooltax.sources import Inventory
from tooltax.surface import Surface
from tooltax.trials.tasks import TaskSet

_MEANINGS = {
    "static": "Every tool is listed whole.",
    "brief": "Every tool is listed short, and a first write gets the whole definition.",
    "named": "Only the tools' names are listed, with a search tool.",
    "progressive": "Only a search tool is listed.",
    "hybrid": "The common tools and a search tool are listed, and others are prefetched.",
    "provider": "The provider's own tool search finds the tools.",
    "compact": "As static, with results compacted.",
}
_RESULTS = "results="
_EAGER, _LISTED = 5, 20


@dataclass(frozen=True)
class ComparePlan:
    """What to compare: the servers, the conditions and the tasks."""

    inventory: Inventory
    conditions: tuple[str, ...] = ("static", "progressive", "hybrid")
    """The first is the baseline, and the decision is about the last."""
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
    repeats: int | None = None
    """None for as many as the folder was given before, or else enough for a decision."""
    max_turns: int = 8
    timeout: float = DEFAULT_TIMEOUT


@dataclass(frozen=True)
class Condition:
    name: str
    meaning: str
    """A sentence that says what the model gets."""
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
        if name in _MEANINGS or _is_granularity(name):
            continue
        if name.startswith(_RESULTS):
            parse_setting(name.removeprefix(_RESULTS))
        elif name.lower().endswith(".toml") or Path(name).is_file():
            Policy.load(name)
        else:
            raise TooltaxError(
                f"--conditions: {name[:80]!r} is unknown.{did_you_mean(name, _MEANINGS)} Use "
                f"{', '.join(_MEANINGS)}, {_RESULTS}TOKENS, a policy file, or a granularity: "
                "primitive, 4, 2 or 1."
            )


def condition(name: str, plan: ComparePlan, catalog: Catalog, tasks: TaskSet) -> Condition:
    """Return the policy and the way of loading tools that a condition's name stands for."""
    base = plan.policy.with_flags(access=plan.access)
    if name in _MEANINGS:
        policy, way = _built_in(name, base, plan.way)
        if name == "hybrid":
            policy = _tiered(policy, catalog, tasks)
        return Condition(name, _MEANINGS[name], policy, way, prefetch=name == "hybrid")
    if name.startswith(_RESULTS):
        setting = parse_setting(name.removeprefix(_RESULTS))
        policy = base.with_flags(results=setting)
        return Condition(name, _results_meaning(setting), policy, "static")
    if _is_granularity(name):
        meaning = "Each operation is a tool of its own."
        if name != "primitive":
            meaning = f"Each server's operations are merged into {plural(int(name), 'tool')}."
        return Condition(name, meaning, policy_at_granularity(catalog, name, base), "static")
    policy = Policy.load(name).with_flags(access=plan.access)
    way = plan.way if policy.mode == "progressive" else policy.mode
    return Condition(name, f"The policy in this file, in {policy.mode} mode.", policy, way)


def _built_in(name: str, base: Policy, way: Way | None) -> tuple[Policy, Way | None]:
    deferring = base.with_flags(mode="progressive")
    match name:
        case "static":
            return base, "static"
        case "brief":
            return base, "brief"
        case "compact":
            return base.with_flags(results="compact"), "static"
        case "named":
            return replace(deferring, eager=(), listed=(), named=("*",)), way
        case "progressive":
            return replace(deferring, eager=(), listed=(), named=()), way
        case "provider":
            return replace(deferring, listed=(), named=()), "provider"
    return deferring, way


def _results_meaning(setting: ResultsSetting) -> str:
    if isinstance(setting, int):
        return f"As static, with results clipped to {setting:,} tokens."
    return _MEANINGS["static" if setting == "raw" else "compact"]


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
