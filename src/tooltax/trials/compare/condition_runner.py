"""Runs tasks under one condition of a comparison."""

from collections.abc import AsyncIterator, Collection, Hashable
from contextlib import asynccontextmanager
from dataclasses import asdict, replace

from tooltax.catalog import Catalog, Json, Tool
from tooltax.cost import count_request
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.trials.agent import FEWEST_TOKENS, RunLimits
from tooltax.trials.compare.conditions import Condition
from tooltax.trials.compare.environment import TaskEnvironment
from tooltax.trials.experiment import Experiment, Registry
from tooltax.trials.runs import Run, RunError
from tooltax.trials.scorer import Evidence, score
from tooltax.trials.tasks import Step, Task, TaskSet

_TOKENS_OF_RESULTS = 400
# The policy's optional fields in format 1, whose stored digests include them even when unset.
_ALWAYS_DIGESTED = frozenset(
    {
        "allow",
        "by",
        "description",
        "enum",
        "format",
        "maximum",
        "minimum",
        "model",
        "name",
        "pattern",
    }
)


class ConditionRunner:
    def __init__(
        self,
        experiment: Experiment,
        environment: TaskEnvironment,
        condition: Condition,
        allowed: Collection[str],
    ) -> None:
        self.name = condition.name
        self._experiment = experiment
        self._environment = environment
        self._condition = condition
        self._allowed = allowed
        self._registry: tuple[Catalog, Registry] | None = None
        backend = environment.backend(self._may_write)
        try:
            self._host = experiment.host(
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
            self.writers = {
                tool.key for tool in surface.catalog if not surface.decide(tool, {}).read_only
            }
            in_part = map(surface.reachable.resolve, (*surface.listed, *surface.named))
            visible = set(surface.native_keys((*surface.shown.values(), *in_part)))
            self._visible = visible if surface.mode.searches else None
            self._shortened = set(
                surface.native_keys(
                    exposed.tool
                    for exposed in surface.lookup.all()
                    if surface.mode.shortens(exposed)
                )
            )
            self._limits = RunLimits(max_turns, system=tasks.system)
            self._check_tasks(tasks)
            chat = host.conversation()
            await chat.ask(tasks.tasks[0].prompt)
            self.tokens = count_request(chat.request(), api=host.api).tokens + _TOKENS_OF_RESULTS
            yield

    def fingerprint(self) -> Json:
        """Describe the condition without the policy's defaults, which releases add to."""
        usual, own = (
            asdict(policy, dict_factory=_set_fields)
            for policy in (Policy(), self._condition.policy)
        )
        policy = {name: value for name, value in own.items() if value != usual.get(name)}
        prefetch = self._condition.prefetch
        return {"name": self.name, "policy": policy, "way": self.way, "prefetch": prefetch}

    @property
    def meaning(self) -> str:
        if self.way == "brief" and not self._shortened:
            return "As static, since there is too little to shorten."
        return self._condition.meaning

    def turns(self, task: Task) -> int:
        """Return how many turns the task takes a model that makes no mistake."""
        hidden = self._visible is not None and not self._visible.issuperset(task.targets)
        checked = len(self._shortened & self.writers & set(task.targets))
        return min(len(task.calls) + hidden + checked + 1, self._limits.turns)

    async def warm_up(self, name: str, task: Task) -> Run:
        """Send one short request, so that no scored run pays for a cold cache."""
        run = Run(name, "warm-up", self.name, prompt=task.prompt)
        limits = replace(self._limits, turns=1, max_tokens=FEWEST_TOKENS, act=False)
        await self._experiment.agent.converse(self._host, run, limits)
        return run

    async def run_task(self, name: str, task: Task, repeat: int) -> Run:
        run = Run(name, "run", self.name, task.id, task.kind, repeat, task.prompt)
        run.expected = [step.tool for step in task.calls]
        chat = self._host.conversation()
        try:
            async with self._environment.fresh(task, chat.id):
                await self._experiment.agent.converse(self._host, run, self._limits, chat)
                if run.status == "ok":
                    await self._score(run, task, chat.id)
        except RunError as error:
            run.status, run.detail = error.status, str(error)
            run.passed = run.failure = None
        if self._registry is None or self._registry[0] is not self._environment.catalog:
            self._registry = self._environment.catalog, Registry.of(self._environment.admitted())
        return self._registry[1].stamp(run)

    async def _score(self, run: Run, task: Task, conversation: Hashable) -> None:
        for call in run.calls:
            if call.outcome in ("lost", "unavailable"):
                raise RunError("error", f"{call.key} got no answer from its server")
        steps = (*task.calls, *(check.call for check in task.checks))
        canned = any(call.outcome == "withheld" for call in run.calls)
        checked = bool(task.checks) and not canned and all(map(self._reaches_server, steps))
        error = await self._environment.state_error(task, run, conversation) if checked else None
        score(run, task, Evidence(self._visible, self.writers, error, checked))

    def _reaches_server(self, step: Step) -> bool:
        tool = self._environment.catalog.get(step.tool)
        if tool is None or tool.server not in self._environment.pool.live:
            return False
        return self._may_write(tool) or self._reads(tool, step)

    def _reads(self, tool: Tool, step: Step) -> bool:
        return self._host.toolbox.surface.decide(tool, step.arguments).read_only

    def _may_write(self, tool: Tool) -> bool:
        return tool.server in self._environment.examples or tool.key in self._allowed

    def _check_tasks(self, tasks: TaskSet) -> None:
        for task in tasks.tasks:
            for check in task.checks:
                tool = self._environment.catalog.get(key := check.call.tool)
                if tool and key not in self._allowed and not self._reads(tool, check.call):
                    raise TooltaxError(
                        f"task {task.id}: its check calls {key}, which is not declared read-only. "
                        "Check with another tool, or name it in the policy's `read_only`."
                    )


def _set_fields(fields: list[tuple[str, object]]) -> Json:
    return {name: value for name, value in fields if value is not None or name in _ALWAYS_DIGESTED}
