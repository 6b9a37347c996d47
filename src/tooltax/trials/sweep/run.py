"""Asks a sweep's questions. Only the first call of each answer counts, and none is made."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from tooltax._util.text import plural
from tooltax.catalog import Catalog, digest
from tooltax.errors import TooltaxError
from tooltax.hosts import AsyncHost
from tooltax.policy import Policy
from tooltax.runtime import Backend
from tooltax.trials.agent import RunLimits
from tooltax.trials.experiment import Experiment, Observer, PlannedRequests, Registry, TrialSettings
from tooltax.trials.runs import Purpose, Run
from tooltax.trials.scheduling import Block, Job
from tooltax.trials.sweep.questions import (
    CountPlan,
    Question,
    QuestionSet,
    SweepPlan,
    ToolList,
    prepare_questions,
)
from tooltax.trials.sweep.summary import CountResult, Sweep, count_of, recommended

_EVERYTHING = Policy(access="read-write", mode="static")


async def run_sweep(
    plan: SweepPlan, settings: TrialSettings, observer: Observer | None = None
) -> Sweep | None:
    """Run or resume a sweep. A dry run stops after the estimate, and returns None."""
    async with (
        Experiment(settings, observer or Observer()) as experiment,
        AsyncExitStack() as hosts,
    ):
        if (question_set := await prepare_questions(experiment, plan)) is None:
            return None
        runners = [
            _CountRunner(experiment, hosts, question_set, level, "run")
            for level in question_set.levels
        ]
        lists = [tool_list for runner in runners for tool_list in runner.tool_lists]
        blocks = [block for runner in runners for block in runner.blocks]
        experiment.announce(
            f"{plural(sum(len(listed.questions) for listed in lists), 'run')} at "
            + plural(len(runners), "count")
            + (", and one count again," if plan.rerun else ""),
            [
                PlannedRequests(len(tool_list.questions), question_set.tokens(tool_list.tools))
                for tool_list in (*lists, *(runners[-1].tool_lists if plan.rerun else ()))
            ],
        )
        if settings.dry_run:
            return None
        registry = Registry.of(question_set.catalog)
        asked = [
            [[tool.key for tool in listed.tools], [vars(question) for question in listed.questions]]
            for listed in lists
        ]
        fingerprint = {
            "command": "sweep",
            "counts": [level.tools for level in question_set.levels],
            "questions_per_count": question_set.per_count,
            "distractors": plan.distractors,
            "tools": registry.definitions,
            "questions": digest(asked),
        }
        experiment.begin(fingerprint, blocks)
        await experiment.run(blocks)
        counts = [runner.result(plan.target) for runner in runners]
        rerun = None
        if plan.rerun and (best := recommended(counts)):
            again = _CountRunner(
                experiment, hosts, question_set, question_set.levels[counts.index(best)], "rerun"
            )
            await experiment.run(again.blocks)
            rerun = again.result(plan.target)
        window = experiment.prices.context_window if experiment.prices else None
        return Sweep(
            experiment.cost(),
            question_set.surface,
            registry,
            plan.target,
            question_set.labels,
            counts,
            rerun,
            window,
        )


class _CountRunner:
    """Asks all the questions of one count."""

    def __init__(
        self,
        experiment: Experiment,
        hosts: AsyncExitStack,
        question_set: QuestionSet,
        level: CountPlan,
        purpose: Purpose,
    ) -> None:
        self._experiment = experiment
        self._stack = hosts
        self._question_set = question_set
        self._level = level
        self._purpose = purpose
        self._registry = Registry.of(question_set.catalog)
        self._hosts: dict[int, AsyncHost] = {}
        self.tool_lists = level.tool_lists(purpose == "rerun")
        self.blocks = [self._block(*numbered) for numbered in enumerate(self.tool_lists)]
        self._too_long = any(map(_too_long, experiment.recorded(self.blocks)))

    def result(self, target: float) -> CountResult:
        expected = sum(len(tool_list.questions) for tool_list in self.tool_lists)
        runs = self._experiment.recorded(self.blocks)
        return count_of(self._level.tools, self._level.list_ms, runs, expected, target)

    def _block(self, number: int, tool_list: ToolList) -> Block:
        estimate = self._experiment.dollars(self._question_set.tokens(tool_list.tools))
        jobs = []
        for place, question in enumerate(tool_list.questions):
            name = f"{self._purpose}/{self._level.tools}/{number}/{place}"
            jobs.append(Job(name, partial(self._ask, name, number, question), estimate))
        return Block(jobs, lambda: self._too_long)

    async def _ask(self, name: str, tool_list: int, question: Question) -> Run:
        run = Run(name, self._purpose, str(self._level.tools), prompt=question.query)
        run.expected = list(question.expected)
        self._registry.stamp(run)
        try:
            host = await self._host(tool_list)
        except TooltaxError as refusal:  # More tools than the API takes.
            run.status, run.detail = "refused", str(refusal)
            return run
        await self._experiment.agent.converse(host, run, RunLimits())
        run.calls = [replace(call, outcome=None, result=None) for call in run.calls]
        self._too_long |= _too_long(run)
        if run.status == "ok":
            run.passed = bool(run.calls) and run.calls[0].key in question.expected
            run.failure = None if run.passed else "selection"
        return run

    async def _host(self, tool_list: int) -> AsyncHost:
        """Return a list's host. It is made by the block's first job, which runs alone."""
        if tool_list not in self._hosts:
            tools = self.tool_lists[tool_list].tools
            # Every server stays, so that names have the same form in every list.
            servers = tuple(
                replace(server, tools=tuple(tool for tool in tools if tool.server == server.name))
                for server in self._question_set.catalog.servers
                if server.tools
            )
            host = self._experiment.host(Backend(Catalog(servers)), _EVERYTHING, "static")
            self._hosts[tool_list] = await self._stack.enter_async_context(host)
        return self._hosts[tool_list]


def _too_long(run: Run) -> bool:
    return run.status in ("overflow", "truncated")
