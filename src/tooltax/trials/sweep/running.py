"""Asking a sweep's questions. Only the first call of each answer counts, and none is made."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from tooltax._util.text import plural
from tooltax.catalog import Catalog, digest
from tooltax.errors import TooltaxError
from tooltax.hosts import AsyncHost
from tooltax.policy import Policy
from tooltax.runtime import Backend
from tooltax.trials.lab import Lab, Registry, Requests
from tooltax.trials.loop import Limits
from tooltax.trials.records import Purpose, Run
from tooltax.trials.scheduling import Block, Job
from tooltax.trials.settings import Observer, Settings
from tooltax.trials.sweep.lists import Question, Sheet
from tooltax.trials.sweep.summary import Count, Sweep, count_of, recommended
from tooltax.trials.sweep.syllabus import Level, SweepPlan, Syllabus, syllabus

_EVERYTHING = Policy(access="read-write", mode="static")


async def sweep(
    plan: SweepPlan, settings: Settings, observer: Observer | None = None
) -> Sweep | None:
    """Resumes what is in the folder. None for a dry run, which stops after the estimate."""
    async with Lab(settings, observer or Observer()) as lab, AsyncExitStack() as hosts:
        if (course := await syllabus(lab, plan)) is None:
            return None
        sittings = [_Sitting(lab, hosts, course, level, "run") for level in course.levels]
        papers = [sheet for sitting in sittings for sheet in sitting.sheets]
        blocks = [block for sitting in sittings for block in sitting.blocks]
        lab.announce(
            f"{plural(sum(len(s.questions) for s in papers), 'run')} at "
            + plural(len(sittings), "count")
            + (", and one count again," if plan.rerun else ""),
            [
                Requests(len(sheet.questions), course.tokens(sheet.tools))
                for sheet in (*papers, *(sittings[-1].sheets if plan.rerun else ()))
            ],
        )
        if settings.dry_run:
            return None
        registry = Registry.of(course.catalog)
        asked = [[[t.key for t in s.tools], [vars(q) for q in s.questions]] for s in papers]
        binding = {
            "command": "sweep",
            "counts": [level.tools for level in course.levels],
            "questions_per_count": course.per_count,
            "distractors": plan.distractors,
            "tools": registry.definitions,
            "questions": digest(asked),
        }
        lab.begin(binding, blocks)
        await lab.run(blocks)
        counts = [sitting.result(plan.target) for sitting in sittings]
        rerun = None
        if plan.rerun and (best := recommended(counts)):
            again = _Sitting(lab, hosts, course, course.levels[counts.index(best)], "rerun")
            await lab.run(again.blocks)
            rerun = again.result(plan.target)
        window = lab.prices.context_window if lab.prices else None
        return Sweep(
            lab.bill(), course.surface, registry, plan.target, course.labels, counts, rerun, window
        )


class _Sitting:
    """All the questions of one count."""

    def __init__(
        self, lab: Lab, hosts: AsyncExitStack, course: Syllabus, level: Level, purpose: Purpose
    ) -> None:
        self._lab = lab
        self._stack = hosts
        self._course = course
        self._level = level
        self._purpose = purpose
        self._registry = Registry.of(course.catalog)
        self._hosts: dict[int, AsyncHost] = {}
        self.sheets = level.sheets(purpose == "rerun")
        self.blocks = [self._block(*numbered) for numbered in enumerate(self.sheets)]
        self._too_long = any(map(_too_long, lab.recorded(self.blocks)))

    def result(self, target: float) -> Count:
        expected = sum(len(sheet.questions) for sheet in self.sheets)
        runs = self._lab.recorded(self.blocks)
        return count_of(self._level.tools, self._level.list_ms, runs, expected, target)

    def _block(self, number: int, sheet: Sheet) -> Block:
        estimate = self._lab.dollars(self._course.tokens(sheet.tools))
        jobs = []
        for place, question in enumerate(sheet.questions):
            name = f"{self._purpose}/{self._level.tools}/{number}/{place}"
            jobs.append(Job(name, partial(self._ask, name, number, question), estimate))
        return Block(jobs, lambda: self._too_long)

    async def _ask(self, name: str, sheet: int, question: Question) -> Run:
        run = Run(name, self._purpose, str(self._level.tools), prompt=question.query)
        run.expected = list(question.expected)
        self._registry.stamp(run)
        try:
            host = await self._host(sheet)
        except TooltaxError as refusal:  # More tools than the API takes.
            run.status, run.detail = "refused", str(refusal)
            return run
        await self._lab.agent.converse(host, run, Limits())
        run.calls = [replace(call, outcome="not made", result="") for call in run.calls]
        self._too_long |= _too_long(run)
        if run.status == "ok":
            run.passed = bool(run.calls) and run.calls[0].tool in question.expected
            run.failure = None if run.passed else "selection"
        return run

    async def _host(self, sheet: int) -> AsyncHost:
        """Made by a block's first job, which runs alone."""
        if sheet not in self._hosts:
            tools = self.sheets[sheet].tools
            # Every server stays, so that names have the same form in every list.
            servers = tuple(
                replace(server, tools=tuple(t for t in tools if t.server == server.name))
                for server in self._course.catalog.servers
                if server.tools
            )
            host = self._lab.host(Backend(Catalog(servers)), _EVERYTHING, "static")
            self._hosts[sheet] = await self._stack.enter_async_context(host)
        return self._hosts[sheet]


def _too_long(run: Run) -> bool:
    return run.status in ("overflow", "truncated")
