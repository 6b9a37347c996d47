"""One condition at work: its host, and its runs."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import asdict, replace

from tooltax.catalog import Catalog, Json, Tool
from tooltax.cost import count_request
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.runtime import Withholding
from tooltax.trials.compare.conditions import Condition
from tooltax.trials.compare.stage import Stage
from tooltax.trials.faults import RunFault
from tooltax.trials.judging import Evidence, judge
from tooltax.trials.lab import Lab, Registry
from tooltax.trials.loop import FEWEST_TOKENS, Limits
from tooltax.trials.records import Run
from tooltax.trials.tasks import Step, Task, TaskSet

_TOKENS_OF_RESULTS = 400


class Player:
    def __init__(
        self, lab: Lab, stage: Stage, condition: Condition, allowed: Collection[str]
    ) -> None:
        self.name = condition.name
        self._lab = lab
        self._stage = stage
        self._condition = condition
        self._allowed = allowed
        self._registry: tuple[Catalog, Registry] | None = None
        backend = Withholding(stage, self._may_write)
        try:
            self._host = lab.host(
                backend, condition.policy, condition.way, prefetch=condition.prefetch
            )
        except TooltaxError as error:
            raise TooltaxError(f"The condition {self.name} cannot be run: {error}") from error

    @asynccontextmanager
    async def opened(self, tasks: TaskSet, max_turns: int) -> AsyncIterator[None]:
        async with self._host as host:
            surface = host.toolbox.surface
            self.way = host.way
            self.reachable = {tool.key for tool in surface.natives()}
            self._writers = {t.key for t in surface.catalog if not surface.decide(t, {}).read_only}
            shown = (*surface.shown.values(), *map(surface.reachable.resolve, surface.listed))
            visible = set(surface.native_keys(shown))
            self._visible = None if host.way == "static" else visible
            self._limits = Limits(max_turns, system=tasks.system)
            self._check_tasks(tasks)
            chat = host.conversation()
            await chat.ask(tasks.tasks[0].prompt)
            self.tokens = count_request(chat.request(), api=host.api).tokens + _TOKENS_OF_RESULTS
            yield

    def binding(self) -> Json:
        """Without the policy's defaults, which a later release may add to."""
        usual = asdict(Policy())
        policy = {k: v for k, v in asdict(self._condition.policy).items() if v != usual[k]}
        return asdict(self._condition) | {"way": self.way, "policy": policy}

    def turns(self, task: Task) -> int:
        """How many it takes a model that makes no mistake."""
        hidden = self._visible is not None and not self._visible.issuperset(task.targets)
        return min(len(task.calls) + hidden + 1, self._limits.turns)

    async def warm_up(self, name: str, task: Task) -> Run:
        """One short request, so that no scored run pays for a cold cache."""
        run = Run(name, "warm-up", self.name, prompt=task.prompt)
        limits = replace(self._limits, turns=1, max_tokens=FEWEST_TOKENS, act=False)
        await self._lab.agent.converse(self._host, run, limits)
        return run

    async def play(self, name: str, task: Task, repeat: int) -> Run:
        run = Run(name, "run", self.name, task.id, task.kind, repeat, task.prompt)
        run.expected = [call.tool for call in task.calls]
        try:
            async with self._stage.scene(task):
                await self._lab.agent.converse(self._host, run, self._limits)
                if run.status == "ok":
                    await self._judge(run, task)
        except RunFault as fault:
            run.status, run.detail = fault.status, str(fault)
            run.passed = run.failure = None
        if self._registry is None or self._registry[0] is not self._stage.catalog:
            self._registry = self._stage.catalog, Registry.of(self._stage.admitted())
        return self._registry[1].stamp(run)

    async def _judge(self, run: Run, task: Task) -> None:
        for call in run.calls:
            if call.outcome in ("lost", "unavailable"):
                raise RunFault("error", f"{call.tool} got no answer from its server")
        steps = (*task.calls, *(check.call for check in task.checks))
        canned = any(call.outcome == "withheld" for call in run.calls)
        checked = bool(task.checks) and not canned and all(map(self._reaches_server, steps))
        fault = await self._stage.state_fault(task, run) if checked else None
        judge(run, task, Evidence(self._visible, self._writers, fault, checked))

    def _reaches_server(self, step: Step) -> bool:
        tool = self._stage.catalog.get(step.tool)
        if tool is None or tool.server not in self._stage.upstreams:
            return False
        return self._may_write(tool) or self._reads(tool, step)

    def _reads(self, tool: Tool, step: Step) -> bool:
        return self._host.toolbox.surface.decide(tool, step.arguments).read_only

    def _may_write(self, tool: Tool) -> bool:
        return tool.server in self._stage.examples or tool.key in self._allowed

    def _check_tasks(self, tasks: TaskSet) -> None:
        for task in tasks.tasks:
            for check in task.checks:
                tool = self._stage.catalog.get(key := check.call.tool)
                if tool and key not in self._allowed and not self._reads(tool, check.call):
                    raise TooltaxError(
                        f"task {task.id}: its check calls {key}, which is not declared read-only. "
                        "Check with another tool, or name it in the policy's `read_only`."
                    )
