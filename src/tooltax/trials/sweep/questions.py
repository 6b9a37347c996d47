"""Chooses the questions of a sweep, and the tools that are listed with each."""

import asyncio
import itertools
import math
import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal

from tooltax._util.text import plural
from tooltax.catalog import Catalog, Command, Server, Tool
from tooltax.connect import connect
from tooltax.errors import TooltaxError
from tooltax.examples import shard_questions
from tooltax.policy import Policy
from tooltax.scoring import read_queries, wilson
from tooltax.sources import example_spec
from tooltax.surface import Surface
from tooltax.trials.drafting import draft_questions
from tooltax.trials.experiment import Experiment, PlannedRequests

Neighbours = Callable[[Tool, int], list[Tool]]

_FEWEST_QUESTIONS = 40
_MOST_WITHOUT_A_PRICE = 200
_LISTINGS_TIMED = 5


@dataclass(frozen=True)
class Question:
    query: str
    expected: tuple[str, ...]
    """Keys, any one of which is right. The first is always in the list."""


@dataclass(frozen=True)
class ToolList:
    """Questions that share one list of tools, and so one cached prefix."""

    tools: tuple[Tool, ...]
    questions: tuple[Question, ...]


def tool_lists(
    tools: Sequence[Tool],
    questions: Sequence[Question],
    count: int,
    rng: random.Random,
    neighbours: Neighbours | None,
) -> Iterator[ToolList]:
    """Build lists of `count` tools. At most half are asked about; the rest are distractors."""
    if count >= len(tools):
        yield ToolList(tuple(tools), tuple(questions))
        return
    by_key = {tool.key: tool for tool in tools}
    by_target: dict[str, list[Question]] = {}
    for question in questions:
        by_target.setdefault(question.expected[0], []).append(question)
    targets = rng.sample(list(by_target), len(by_target))
    step = max(count // 2, 1)
    for start in range(0, len(targets), step):
        asked = [by_key[key] for key in targets[start : start + step]]
        if neighbours:
            ranks = zip_longest(*(neighbours(tool, count) for tool in asked))
            others = [tool for rank in ranks for tool in rank if tool]
        else:
            others = rng.sample(tools, count)
        listed = list({tool.key: tool for tool in chain(asked, others)}.values())[:count]
        yield ToolList(
            tuple(listed), tuple(question for tool in asked for question in by_target[tool.key])
        )


def covering(questions: Sequence[Question], limit: int, rng: random.Random) -> list[Question]:
    """Pick up to `limit` questions, asking about each tool before any is asked about again."""
    by_target: dict[str, list[Question]] = {}
    for question in rng.sample(questions, len(questions)):
        by_target.setdefault(question.expected[0], []).append(question)
    return [question for rank in zip_longest(*by_target.values()) for question in rank if question][
        :limit
    ]


@dataclass(frozen=True)
class SweepPlan:
    """What to sweep: the tools, the counts and the questions."""

    catalog: Catalog | None = None
    """None for the shards example."""
    counts: tuple[int, ...] = (5, 10, 25, 50, 100)
    questions: Path | None = None
    per_count: int | None = None
    distractors: Literal["nearest", "random"] = "nearest"
    target: float = 0.9
    policy: Policy = field(default_factory=Policy)
    rerun: bool = True


@dataclass(frozen=True)
class CountPlan:
    """One count. `tool_lists(0)` is the measurement, and `tool_lists(1)` the rerun's draw."""

    tools: int
    tool_lists: Callable[[int], list[ToolList]]
    list_ms: float | None = None


@dataclass(frozen=True)
class QuestionSet:
    """All that a sweep asks."""

    catalog: Catalog
    """All the tools that any list may hold, after the policy's transforms."""
    levels: list[CountPlan]
    tokens: Callable[[Sequence[Tool]], int]
    """An estimate of one request with these tools."""
    per_count: int | None
    labels: str
    surface: Surface


async def prepare_questions(experiment: Experiment, plan: SweepPlan) -> QuestionSet | None:
    """Read, draft or generate the questions. None for a dry run that would have to draft."""
    if plan.catalog is None and plan.questions is None:
        return await _on_shards(experiment, plan)
    source = plan.catalog
    if source is None:
        source = Catalog(tuple(await _list_shards(plan.counts[-1:])))
    surface = _surface(source, plan.policy)
    catalog = surface.reachable
    tokens = experiment.token_estimate(catalog)
    counts = [*(count for count in plan.counts if count < len(catalog)), len(catalog)]
    limit = plan.per_count or _affordable(
        experiment, plan, len(catalog), counts, tokens(catalog.tools)
    )
    path = plan.questions
    if path is None:
        tools = random.Random(experiment.settings.seed).sample(
            catalog.tools, min(limit, len(catalog))
        )
        sizes = [tokens(catalog.tools) * count // len(catalog) for count in counts]
        if plan.rerun:
            sizes.append(sizes[-1])
        then = [PlannedRequests(limit, size) for size in sizes]
        if (
            path := await draft_questions(experiment, tools, math.ceil(limit / len(tools)), then)
        ) is None:
            return None
    known, labels = _read_questions(experiment, path, surface)
    asked = covering(known, limit, random.Random(experiment.settings.seed))
    neighbours = (
        _neighbours(experiment, catalog) if plan.distractors == "nearest" and counts[1:] else None
    )

    def level(count: int) -> CountPlan:
        def draw(round_: int) -> list[ToolList]:
            rng = random.Random(f"{experiment.settings.seed} {count} {round_}")
            questions = covering(known, limit, rng) if round_ else asked
            return list(tool_lists(catalog.tools, questions, count, rng, neighbours))

        # Servers are listed side by side, and only ever in full.
        times = [server.list_ms for server in catalog.servers if server.tools]
        whole = count == len(catalog) and None not in times
        return CountPlan(count, draw, max(filter(None, times), default=None) if whole else None)

    return QuestionSet(catalog, list(map(level, counts)), tokens, limit, labels, surface)


async def _on_shards(experiment: Experiment, plan: SweepPlan) -> QuestionSet:
    if experiment.settings.dry_run:  # Nothing is timed, and each list is the start of the longest.
        (longest,) = await _list_shards(plan.counts[-1:])
        servers = [replace(longest, tools=longest.tools[:count]) for count in plan.counts]
    else:
        servers = await _list_shards(plan.counts)
    surface = _surface(Catalog((servers[-1],)), plan.policy)
    catalog = surface.reachable
    tokens = experiment.token_estimate(catalog)
    largest = len(catalog)
    limit = plan.per_count or _affordable(
        experiment, plan, largest, plan.counts, tokens(catalog.tools)
    )

    def level(server: Server) -> CountPlan:
        tools = tuple(filter(None, (catalog.get(tool.key) for tool in server.tools)))
        keys = {tool.name: tool.key for tool in tools}
        wanted = plan.per_count or min(max(len(tools), _enough_for(plan.target)), limit)

        def draw(round_: int) -> list[ToolList]:
            size = len(server.tools)
            made = shard_questions(size, wanted * size // len(tools) + size, seed + round_)
            usable = [Question(query, (keys[name],)) for query, name in made if name in keys]
            return [ToolList(tools, tuple(usable[:wanted]))]

        return CountPlan(len(tools), draw, server.list_ms)

    seed = 2 * experiment.settings.seed
    levels = {planned.tools: planned for planned in map(level, reversed(servers)) if planned.tools}
    return QuestionSet(catalog, [*reversed(levels.values())], tokens, limit, "generated", surface)


async def _list_shards(counts: Sequence[int]) -> list[Server]:
    """Start a shards server for each count, and time their listings one at a time."""
    spec = example_spec("example:shards")
    launch = spec.launch
    assert isinstance(launch, Command)
    started, turn = asyncio.Barrier(len(counts)), asyncio.Lock()

    async def timed(count: int) -> Server:
        own = replace(spec, launch=replace(launch, env={"TOOL_COUNT": str(count)}))
        async with connect(own, timeout=120) as connection:
            await started.wait()
            async with turn:
                listings = [await connection.list_tools() for _ in range(_LISTINGS_TIMED)]
            await started.wait()
        return replace(
            listings[0], list_ms=statistics.median(listing.list_ms or 0 for listing in listings)
        )

    return await asyncio.gather(*map(timed, counts))


def _surface(catalog: Catalog, policy: Policy) -> Surface:
    """List every tool that the policy does not deny, since no call is ever made."""
    surface = Surface(catalog, policy.with_flags(access="read-write", mode="static"))
    if not len(surface.reachable):
        raise TooltaxError("There is no tool to ask about. Check the sources and --policy.")
    return surface


@cache
def _enough_for(target: float) -> int:
    """Return the fewest questions with which a perfect score meets the target."""
    return next(n for n in itertools.count(_FEWEST_QUESTIONS) if wilson(n, n).low >= target)


def _affordable(
    experiment: Experiment, plan: SweepPlan, tools: int, counts: Sequence[int], tokens: int
) -> int:
    """Choose the questions per count: one for every tool, where the budget allows."""
    if earlier := (experiment.store.earlier or {}).get("questions_per_count"):
        return int(earlier)  # A larger budget is no reason to refuse to resume.
    per_question = sum(
        experiment.dollars(tokens * count // tools) for count in (*counts, counts[-1])
    )
    most = (
        int(experiment.max_cost / per_question)
        if experiment.max_cost and per_question
        else _MOST_WITHOUT_A_PRICE
    )
    return max(min(tools, most), _enough_for(plan.target))


def _read_questions(
    experiment: Experiment, path: Path, surface: Surface
) -> tuple[list[Question], str]:
    """Read questions whose labels may name tools that the policy transforms or denies."""
    reached_as: dict[str, list[str]] = {}
    for tool in surface.reachable:
        for key in dict.fromkeys([tool.key, *(native.key for native in surface.natives(tool))]):
            reached_as.setdefault(key, []).append(tool.key)
    labelled = read_queries(path, Catalog.of([*surface.catalog, *surface.reachable]))
    questions = [
        Question(
            record.query, tuple(key for name in record.expected for key in reached_as.get(name, ()))
        )
        for record in labelled
    ]
    usable = list(dict.fromkeys(question for question in questions if question.expected))
    if not usable:
        raise TooltaxError(f"{path}: no question expects a tool that the policy allows.")
    if left_out := len(questions) - len(usable):
        experiment.notice(
            f"Left out: {plural(left_out, 'question')} repeated, or with no allowed tool."
        )
    marks = {str(record.extra["labels"]) for record in labelled if "labels" in record.extra}
    return usable, ", ".join(sorted(marks))


def _neighbours(experiment: Experiment, catalog: Catalog) -> Neighbours:
    from tooltax.search import ToolSpace

    space = ToolSpace(catalog)
    if space.notice:
        experiment.notice(space.notice)
    return space.neighbours
