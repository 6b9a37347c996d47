"""Running every task under every condition."""

import random
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict, replace
from functools import partial
from uuid import uuid4

from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, digest
from tooltax.sources import Inventory, renamed
from tooltax.trials.compare.conditions import ComparePlan, check_names, condition
from tooltax.trials.compare.player import Player
from tooltax.trials.compare.stage import Stage
from tooltax.trials.compare.summary import Arm, Comparison
from tooltax.trials.compare.writes import ModelWrites, own_writes
from tooltax.trials.drafting import draft_tasks
from tooltax.trials.lab import Lab, Registry, Requests
from tooltax.trials.records import Run
from tooltax.trials.scheduling import Block, Job
from tooltax.trials.settings import Observer, Settings
from tooltax.trials.task_file import EXAMPLE_TASKS, read_tasks
from tooltax.trials.tasks import TaskSet

OTHER_VERSION = "@against"
_TOOLS_DRAFTED_FOR = 12
_TYPICAL_TURNS = 3


async def compare(
    plan: ComparePlan, settings: Settings, observer: Observer | None = None
) -> Comparison | None:
    """Resumes what is in the folder. None for a dry run, which stops after the estimate."""
    check_names(plan)
    async with Lab(settings, observer or Observer()) as lab, AsyncExitStack() as stack:
        stages: dict[str, Stage] = {}
        for suffix, inventory in _versions(plan).items():
            stages[suffix] = Stage(inventory.members, plan.timeout)
            stack.push_async_callback(stages[suffix].close)
            await stages[suffix].open()
        before = {suffix: Registry.of(stage.admitted()) for suffix, stage in stages.items()}
        known = Catalog.of(tool for stage in reversed(stages.values()) for tool in stage.admitted())
        allowed = frozenset(known.resolve(name).key for name in plan.allow)
        writes = ModelWrites.of(plan, stages.values(), allowed)
        for line in writes.notices():
            lab.notice(line)
        if (tasks := await _tasks(lab, plan, stages[""], known)) is None:
            return None
        if steps := own_writes(stages.values(), tasks):
            lab.notice(f"Setup and reset steps really call: {', '.join(map(one_line, steps))}.")
        players = []
        for name in plan.conditions:
            for suffix, stage in stages.items():
                own = condition(name, plan, stage.admitted(), tasks)
                player = Player(lab, stage, replace(own, name=name + suffix), allowed)
                await stack.enter_async_context(player.opened(tasks, plan.max_turns))
                players.append(player)
        blocks = _blocks(lab, players, tasks, plan.repeats)
        _announce(lab, players, tasks, plan.repeats)
        if settings.dry_run:
            return None
        binding = {
            "command": "compare",
            "conditions": [player.name for player in players],
            "repeats": plan.repeats,
            "max_turns": plan.max_turns,
            "allow": sorted(allowed),
            "tools": [registry.definitions for registry in before.values()],
            "tasks": digest(asdict(tasks)),
            "policies": digest([player.binding() for player in players]),
        }
        lab.begin(binding, blocks)
        # Runs that change a real server must go one at a time.
        await lab.run(*([block] for block in blocks), serial=bool(writes.sent or steps))
        for suffix, stage in stages.items():
            after = Run(f"registry/{uuid4().hex}", "registry", suffix)
            lab.ledger.add(Registry.of(await stage.listed_again()).stamp(after))
        runs = [run for run in lab.recorded(blocks) if run.purpose == "run"]
        arms = _arms(players, versions=len(stages))
        void = _changed(before, [*runs, *lab.ledger.latest.values()])
        return Comparison(
            lab.bill(), before[""], tasks, plan.repeats, arms, runs, writes.withheld, void
        )


def _versions(plan: ComparePlan) -> dict[str, Inventory]:
    """The baseline first. Two lone servers are versions of one, whatever their names."""
    if plan.against is None:
        return {"": plan.inventory}
    other = plan.against
    if len(other.members) == len(plan.inventory.members) == 1:
        name = plan.inventory.members[0].name
        members = [renamed(one, name) for one in other.saved]
        other = replace(other, members=(*members, *(replace(s, name=name) for s in other.live)))
    return {OTHER_VERSION: other, "": plan.inventory}


async def _tasks(lab: Lab, plan: ComparePlan, stage: Stage, known: Catalog) -> TaskSet | None:
    if plan.tasks:
        return read_tasks(plan.tasks, known)
    if len(stage.examples) == len(stage.catalog.servers):
        names = dict.fromkeys(stage.examples.values())
        sets = {name: read_tasks(EXAMPLE_TASKS / f"{name}.toml", known) for name in names}
        tasks = tuple(
            replace(task, id=f"{name}/{task.id}") if len(sets) > 1 else task
            for name, own in sets.items()
            for task in own.tasks
        )
        return replace(next(iter(sets.values())), tasks=tasks)
    tools = stage.admitted().tools
    sample = random.Random(lab.settings.seed).sample(tools, min(len(tools), _TOOLS_DRAFTED_FOR))
    runs = len(sample) * len(plan.conditions) * plan.repeats * (2 if plan.against else 1)
    then = Requests(runs * _TYPICAL_TURNS, lab.token_estimate(known)(tools))
    path = await draft_tasks(lab, sample, [then])
    return read_tasks(path, known) if path else None


def _blocks(lab: Lab, players: Sequence[Player], tasks: TaskSet, repeats: int) -> list[Block]:
    """Conditions take turns, and each repeat has another go first, so that drift hits them all."""
    blocks = []
    for repeat in range(repeats):
        chance = random.Random(f"{lab.settings.seed} {repeat}")
        order = chance.sample(tasks.tasks, len(tasks.tasks))
        first = repeat % len(players)
        for player in (*players[first:], *players[:first]):
            name = f"warm-up/{player.name}/{repeat}"
            warm_up = partial(player.warm_up, name, order[-1])
            jobs = [Job(name, warm_up, lab.dollars(player.tokens))]
            for task in order:
                name = f"run/{player.name}/{repeat}/{task.id}"
                estimate = lab.dollars(player.tokens, player.turns(task))
                jobs.append(Job(name, partial(player.play, name, task, repeat), estimate))
            if all(lab.ledger.done(job.id) for job in jobs[1:]):
                del jobs[0]
            blocks.append(Block(jobs))
    return blocks


def _announce(lab: Lab, players: Sequence[Player], tasks: TaskSet, repeats: int) -> None:
    lab.announce(
        f"{plural(len(players) * len(tasks.tasks) * repeats, 'run')} "
        f"({plural(len(tasks.tasks), 'task')}, {plural(len(players), 'condition')}, "
        f"{plural(repeats, 'repeat')})",
        [Requests(repeats * (1 + sum(map(p.turns, tasks.tasks))), p.tokens) for p in players],
    )


def _arms(players: Sequence[Player], versions: int) -> list[Arm]:
    everything = {key for player in players for key in player.reachable}
    arms = []
    for place, player in enumerate(players):
        baseline = players[place - place % versions if versions > 1 else 0]
        removed = sorted(everything - player.reachable)
        if versions > 1:  # What only the new version has was not removed from the old.
            removed = sorted(baseline.reachable - player.reachable)
        against = None if baseline is player else baseline.name
        arms.append(Arm(player.name, player.way, against, removed, versions > 1))
    return arms


def _changed(before: dict[str, Registry], runs: Sequence[Run]) -> str | None:
    for run in runs:
        if run.purpose in ("run", "registry"):
            was = before.get(OTHER_VERSION if run.condition.endswith(OTHER_VERSION) else "")
            if was and (now := Registry.seen_by(run)) != was:
                what = "names" if now.names != was.names else "definitions"
                return f"the tools' {what} changed while it ran"
    return None
