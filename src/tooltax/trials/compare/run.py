"""Runs every task under every condition."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Self
from uuid import uuid4

from tooltax._util.text import first_few, one_line, plural
from tooltax.catalog import Catalog, digest
from tooltax.sources import Inventory, renamed
from tooltax.surface import Surface
from tooltax.trials.compare.condition_runner import ConditionRunner
from tooltax.trials.compare.conditions import ComparePlan, check_names, condition
from tooltax.trials.compare.decision import default_repeats
from tooltax.trials.compare.environment import TaskEnvironment
from tooltax.trials.compare.summary import Arm, Comparison
from tooltax.trials.drafting import draft_tasks
from tooltax.trials.experiment import Experiment, Observer, PlannedRequests, Registry, TrialSettings
from tooltax.trials.runs import Run, RunStore
from tooltax.trials.scheduling import Block, Job
from tooltax.trials.tasks import EXAMPLE_TASKS, TaskSet, read_tasks

OTHER_VERSION = "@against"
_TOOLS_DRAFTED_FOR = 12
_TYPICAL_TURNS = 3

_WITHHELD_SHOWN = 30


async def run_comparison(
    plan: ComparePlan, settings: TrialSettings, observer: Observer | None = None
) -> Comparison | None:
    """Run or resume a comparison. A dry run stops after the estimate, and returns None."""
    check_names(plan)
    async with (
        Experiment(settings, observer or Observer()) as experiment,
        AsyncExitStack() as stack,
    ):
        environments: dict[str, TaskEnvironment] = {}
        for suffix, inventory in _versions(plan).items():
            environments[suffix] = TaskEnvironment(inventory.members, plan.timeout)
            stack.push_async_callback(environments[suffix].pool.close)
            await environments[suffix].open()
        before = {
            suffix: Registry.of(environment.admitted())
            for suffix, environment in environments.items()
        }
        known = Catalog.of(
            tool
            for environment in reversed(environments.values())
            for tool in environment.admitted()
        )
        allowed = frozenset(known.resolve(name).key for name in plan.allow)
        writes = ModelWrites.of(plan, environments.values(), allowed)
        for line in writes.notices():
            experiment.notice(line)
        if (tasks := await _tasks(experiment, plan, environments[""], known)) is None:
            return None
        if steps := own_writes(environments.values(), tasks):
            experiment.notice(
                f"Setup and reset steps really call: {', '.join(map(one_line, steps))}."
            )
        runners = []
        for name in plan.conditions:
            for suffix, environment in environments.items():
                own = condition(name, plan, environment.admitted(), tasks)
                runner = ConditionRunner(
                    experiment, environment, replace(own, name=name + suffix), allowed
                )
                await stack.enter_async_context(runner.opened(tasks, plan.max_turns))
                runners.append(runner)
        repeats = _repeats(plan, experiment.store, len(tasks.tasks))
        blocks = _blocks(experiment, runners, tasks, repeats)
        _announce(experiment, runners, tasks, repeats)
        if settings.dry_run:
            return None
        fingerprint = {
            "command": "compare",
            "conditions": [runner.name for runner in runners],
            "max_turns": plan.max_turns,
            "allow": sorted(allowed),
            "tools": [registry.definitions for registry in before.values()],
            "tasks": digest(asdict(tasks)),
            "policies": digest([runner.fingerprint() for runner in runners]),
        }
        experiment.begin(fingerprint, blocks, changeable={"repeats": repeats})
        # Runs that change a real server must go one at a time.
        await experiment.run(*([block] for block in blocks), serial=bool(writes.sent or steps))
        for suffix, environment in environments.items():
            after = Run(f"registry/{uuid4().hex}", "registry", suffix)
            experiment.store.add(Registry.of(await environment.listed_again()).stamp(after))
        runs = [run for run in experiment.recorded(blocks) if run.purpose == "run"]
        arms = _arms(runners, versions=len(environments))
        void = _changed(before, [*runs, *experiment.store.latest.values()])
        writers = {key for runner in runners for key in runner.writers}
        return Comparison(
            experiment.cost(),
            before[""],
            tasks,
            repeats,
            arms,
            runs,
            sorted({*writes.withheld, *writes.saved}),
            void,
            writers,
        )


def _repeats(plan: ComparePlan, store: RunStore, tasks: int) -> int:
    """Return how often to run each task. No run that the folder holds is ever left out."""
    stored = (store.earlier or {}).get("repeats")
    wanted = plan.repeats or (stored if isinstance(stored, int) else default_repeats(tasks))
    made = (run.repeat + 1 for run in store.latest.values() if store.scored(run.id))
    return max([wanted, *made])


def _versions(plan: ComparePlan) -> dict[str, Inventory]:
    """Return the servers to test, the baseline first. Two lone servers get one name."""
    if plan.against is None:
        return {"": plan.inventory}
    other = plan.against
    if len(other.members) == len(plan.inventory.members) == 1:
        name = plan.inventory.members[0].name
        members = [renamed(server, name) for server in other.saved]
        other = replace(
            other, members=(*members, *(replace(spec, name=name) for spec in other.live))
        )
    return {OTHER_VERSION: other, "": plan.inventory}


async def _tasks(
    experiment: Experiment, plan: ComparePlan, environment: TaskEnvironment, known: Catalog
) -> TaskSet | None:
    if plan.tasks:
        return read_tasks(plan.tasks, known)
    if len(environment.examples) == len(environment.catalog.servers):
        names = dict.fromkeys(environment.examples.values())
        sets = {name: read_tasks(EXAMPLE_TASKS / f"{name}.toml", known) for name in names}
        tasks = tuple(
            replace(task, id=f"{name}/{task.id}") if len(sets) > 1 else task
            for name, own in sets.items()
            for task in own.tasks
        )
        return replace(next(iter(sets.values())), tasks=tasks)
    tools = environment.admitted().tools
    sample = random.Random(experiment.settings.seed).sample(
        tools, min(len(tools), _TOOLS_DRAFTED_FOR)
    )
    repeats = _repeats(plan, experiment.store, len(sample))
    runs = len(sample) * len(plan.conditions) * repeats * (2 if plan.against else 1)
    then = PlannedRequests(runs * _TYPICAL_TURNS, experiment.token_estimate(known)(tools))
    path = await draft_tasks(experiment, sample, [then])
    return read_tasks(path, known) if path else None


def _blocks(
    experiment: Experiment, runners: Sequence[ConditionRunner], tasks: TaskSet, repeats: int
) -> list[Block]:
    """Order the runs so that conditions take turns, and a slow spell hits them all alike."""
    blocks = []
    for repeat in range(repeats):
        rng = random.Random(f"{experiment.settings.seed} {repeat}")
        order = rng.sample(tasks.tasks, len(tasks.tasks))
        first = repeat % len(runners)
        for runner in (*runners[first:], *runners[:first]):
            name = f"warm-up/{runner.name}/{repeat}"
            warm_up = partial(runner.warm_up, name, order[-1])
            jobs = [Job(name, warm_up, experiment.dollars(runner.tokens))]
            for task in order:
                name = f"run/{runner.name}/{repeat}/{task.id}"
                estimate = experiment.dollars(runner.tokens, runner.turns(task))
                jobs.append(Job(name, partial(runner.run_task, name, task, repeat), estimate))
            if all(experiment.store.done(job.id) for job in jobs[1:]):
                del jobs[0]
            blocks.append(Block(jobs))
    return blocks


def _announce(
    experiment: Experiment, runners: Sequence[ConditionRunner], tasks: TaskSet, repeats: int
) -> None:
    experiment.announce(
        f"{plural(len(runners) * len(tasks.tasks) * repeats, 'run')} "
        f"({plural(len(tasks.tasks), 'task')}, {plural(len(runners), 'condition')}, "
        f"{plural(repeats, 'repeat')})",
        [
            PlannedRequests(repeats * (1 + sum(map(runner.turns, tasks.tasks))), runner.tokens)
            for runner in runners
        ],
    )


def _arms(runners: Sequence[ConditionRunner], versions: int) -> list[Arm]:
    everything = {key for runner in runners for key in runner.reachable}
    arms = []
    for place, runner in enumerate(runners):
        baseline = runners[place - place % versions if versions > 1 else 0]
        removed = sorted(everything - runner.reachable)
        if versions > 1:  # What only the new version has was not removed from the old.
            removed = sorted(baseline.reachable - runner.reachable)
        against = None if baseline is runner else baseline.name
        arms.append(Arm(runner.name, runner.way, against, removed, versions > 1, runner.meaning))
    return arms


def _changed(before: dict[str, Registry], runs: Sequence[Run]) -> str | None:
    for run in runs:
        if run.purpose in ("run", "registry"):
            was = before.get(OTHER_VERSION if run.condition.endswith(OTHER_VERSION) else "")
            if was and (now := Registry.seen_by(run)) != was:
                what = "names" if now.names != was.names else "definitions"
                return f"the tools' {what} changed while it ran"
    return None


@dataclass(frozen=True)
class ModelWrites:
    """The writing tools that the model can reach: those withheld, and those really sent."""

    withheld: list[str]
    sent: list[str]
    saved: list[str]
    """The tools of saved lists, which have no server to call."""

    @classmethod
    def of(
        cls, plan: ComparePlan, environments: Iterable[TaskEnvironment], allowed: Collection[str]
    ) -> Self:
        real: set[str] = set()
        saved: set[str] = set()
        for environment in environments:
            catalog = environment.admitted()
            for name in plan.conditions:
                surface = Surface(catalog, condition(name, plan, catalog, TaskSet(())).policy)
                for tool in surface.natives():
                    if tool.server not in environment.pool.live:
                        saved.add(tool.key)
                    elif environment.is_real(tool.key) and not surface.decide(tool, {}).read_only:
                        real.add(tool.key)
        return cls(
            sorted(real.difference(allowed)), sorted(real.intersection(allowed)), sorted(saved)
        )

    def notices(self) -> Iterator[str]:
        if self.saved:
            tools = plural(len(self.saved), "tool")
            yield f"A saved list has no server, so calls to its {tools} get a canned result."
        if self.withheld:
            names = first_few(list(map(one_line, self.withheld)), _WITHHELD_SHOWN)
            yield (
                f"Withheld, with a canned result: {names}.\n"
                "To have one really called, on data that you can lose: --allow NAME."
            )
        if self.sent:
            yield f"The model may really call: {', '.join(map(one_line, self.sent))}."


def own_writes(environments: Iterable[TaskEnvironment], tasks: TaskSet) -> list[str]:
    """Return the tools on real servers that `setup` and `reset` call."""
    steps = {step.tool for task in tasks.tasks for step in (*task.setup, *task.reset)}
    return sorted(
        {key for environment in environments for key in steps if environment.is_real(key)}
    )
