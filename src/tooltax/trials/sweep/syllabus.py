"""What a sweep asks at each count: on the shards example, or on the user's catalog."""

import asyncio
import itertools
import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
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
from tooltax.trials.lab import Lab, Requests
from tooltax.trials.sweep.lists import Neighbours, Question, Sheet, covering, sheets

_FEWEST_QUESTIONS = 40
_MOST_WITHOUT_A_PRICE = 200
_LISTINGS_TIMED = 5


@dataclass(frozen=True)
class SweepPlan:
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
class Level:
    """One count. `sheets(0)` is the measurement, and `sheets(1)` a new draw for the rerun."""

    tools: int
    sheets: Callable[[int], list[Sheet]]
    list_ms: float | None = None


@dataclass(frozen=True)
class Syllabus:
    catalog: Catalog
    """All the tools that any list may hold, as the policy cuts them."""
    levels: list[Level]
    tokens: Callable[[Sequence[Tool]], int]
    """An estimate of one request with these tools."""
    per_count: int | None
    labels: str
    surface: Surface


async def syllabus(lab: Lab, plan: SweepPlan) -> Syllabus | None:
    """None for a dry run that would first have to draft questions."""
    if plan.catalog is None and plan.questions is None:
        return await _on_shards(lab, plan)
    source = plan.catalog
    if source is None:
        source = Catalog(tuple(await _list_shards(plan.counts[-1:])))
    surface = _surface(source, plan.policy)
    catalog = surface.reachable
    tokens = lab.token_estimate(catalog)
    counts = [*(count for count in plan.counts if count < len(catalog)), len(catalog)]
    limit = plan.per_count or _affordable(lab, plan, len(catalog), counts, tokens(catalog.tools))
    path = plan.questions
    if path is None:
        tools = random.Random(lab.settings.seed).sample(catalog.tools, min(limit, len(catalog)))
        sizes = [tokens(catalog.tools) * count // len(catalog) for count in counts]
        then = [Requests(limit, size) for size in sizes + sizes[-1:] * plan.rerun]
        if (path := await draft_questions(lab, tools, math.ceil(limit / len(tools)), then)) is None:
            return None
    known, labels = _read_questions(lab, path, surface)
    asked = covering(known, limit, random.Random(lab.settings.seed))
    neighbours = _neighbours(lab, catalog) if plan.distractors == "nearest" and counts[1:] else None

    def level(count: int) -> Level:
        def draw(round_: int) -> list[Sheet]:
            chance = random.Random(f"{lab.settings.seed} {count} {round_}")
            questions = covering(known, limit, chance) if round_ else asked
            return list(sheets(catalog.tools, questions, count, chance, neighbours))

        # Servers are listed side by side, and only ever in full.
        times = [server.list_ms for server in catalog.servers if server.tools]
        whole = count == len(catalog) and None not in times
        return Level(count, draw, max(filter(None, times), default=None) if whole else None)

    return Syllabus(catalog, list(map(level, counts)), tokens, limit, labels, surface)


async def _on_shards(lab: Lab, plan: SweepPlan) -> Syllabus:
    if lab.settings.dry_run:  # Nothing is timed, and each list is the start of the longest.
        (longest,) = await _list_shards(plan.counts[-1:])
        servers = [replace(longest, tools=longest.tools[:count]) for count in plan.counts]
    else:
        servers = await _list_shards(plan.counts)
    surface = _surface(Catalog((servers[-1],)), plan.policy)
    catalog = surface.reachable
    tokens = lab.token_estimate(catalog)
    largest = len(catalog)
    limit = plan.per_count or _affordable(lab, plan, largest, plan.counts, tokens(catalog.tools))

    def level(server: Server) -> Level:
        tools = tuple(filter(None, (catalog.get(tool.key) for tool in server.tools)))
        keys = {tool.name: tool.key for tool in tools}
        wanted = plan.per_count or min(max(len(tools), _enough_for(plan.target)), limit)

        def draw(round_: int) -> list[Sheet]:
            size = len(server.tools)
            made = shard_questions(size, wanted * size // len(tools) + size, seed + round_)
            usable = [Question(query, (keys[name],)) for query, name in made if name in keys]
            return [Sheet(tools, tuple(usable[:wanted]))]

        return Level(len(tools), draw, server.list_ms)

    seed = 2 * lab.settings.seed
    levels = {one.tools: one for one in map(level, reversed(servers)) if one.tools}
    return Syllabus(catalog, [*reversed(levels.values())], tokens, limit, "generated", surface)


async def _list_shards(counts: Sequence[int]) -> list[Server]:
    """A real server for each count. They start side by side, and are timed one at a time."""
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
        return replace(listings[0], list_ms=statistics.median(s.list_ms or 0 for s in listings))

    return await asyncio.gather(*map(timed, counts))


def _surface(catalog: Catalog, policy: Policy) -> Surface:
    """No call is ever made, so every tool that the policy does not deny is listed."""
    surface = Surface(catalog, policy.with_flags(access="read-write", mode="static"))
    if not len(surface.reachable):
        raise TooltaxError("There is no tool to ask about. Check the sources and --policy.")
    return surface


@cache
def _enough_for(target: float) -> int:
    """With fewer questions, not even a perfect score could meet the target."""
    return next(n for n in itertools.count(_FEWEST_QUESTIONS) if wilson(n, n).low >= target)


def _affordable(lab: Lab, plan: SweepPlan, tools: int, counts: Sequence[int], tokens: int) -> int:
    """How many questions a count: one for every tool, where the budget allows."""
    if earlier := (lab.ledger.earlier or {}).get("questions_per_count"):
        return int(earlier)  # A larger budget is no reason to refuse to resume.
    one_each = sum(lab.dollars(tokens * count // tools) for count in (*counts, counts[-1]))
    most = int(lab.max_cost / one_each) if lab.max_cost and one_each else _MOST_WITHOUT_A_PRICE
    return max(min(tools, most), _enough_for(plan.target))


def _read_questions(lab: Lab, path: Path, surface: Surface) -> tuple[list[Question], str]:
    """A label may name a native tool that the policy has merged, split, renamed or denied."""
    offers: dict[str, list[str]] = {}
    for tool in surface.reachable:
        for key in dict.fromkeys([tool.key, *(one.key for one in surface.natives(tool))]):
            offers.setdefault(key, []).append(tool.key)
    labelled = read_queries(path, Catalog.of([*surface.catalog, *surface.reachable]))
    questions = [
        Question(one.query, tuple(key for name in one.expected for key in offers.get(name, ())))
        for one in labelled
    ]
    usable = list(dict.fromkeys(question for question in questions if question.expected))
    if not usable:
        raise TooltaxError(f"{path}: no question expects a tool that the policy allows.")
    if left_out := len(questions) - len(usable):
        lab.notice(f"Left out: {plural(left_out, 'question')} repeated, or with no allowed tool.")
    marks = {str(one.extra["labels"]) for one in labelled if "labels" in one.extra}
    return usable, ", ".join(sorted(marks))


def _neighbours(lab: Lab, catalog: Catalog) -> Neighbours:
    from tooltax.search import ToolSpace

    space = ToolSpace(catalog)
    if space.notice:
        lab.notice(space.notice)
    return space.neighbours
