"""What every experiment works with: its settings, the model, the stored runs and a budget."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from tooltax._util.text import plural
from tooltax.catalog import Catalog, Json, Tool, digest
from tooltax.cost import TokenCounter, prices_of
from tooltax.errors import TooltaxError
from tooltax.hosts import AsyncHost, Way
from tooltax.policy import Policy
from tooltax.providers import Endpoint, Usage
from tooltax.runtime import Backend
from tooltax.trials.agent import Agent
from tooltax.trials.model import Model
from tooltax.trials.runs import Run, RunStore
from tooltax.trials.scheduling import Block, Scheduler

DEFAULT_MAX_COST = 5.0
# Ollama and LM Studio answer one request at a time, and keep only the last prompt cached.
_SERIAL_PORTS = (":11434", ":1234")
_CONCURRENCY = 8

_TYPICAL_OUTPUT = 150
_TOKENS_OF_A_QUESTION = 40


@dataclass(frozen=True)
class TrialSettings:
    """The options that `sweep` and `compare` share."""

    endpoint: Endpoint
    folder: Path
    seed: int = 0
    max_tokens: int = 4096
    temperature: float = 0.0
    """Sent only to a model that takes it."""
    concurrency: int | None = None
    price: str | None = None
    max_cost: float | None = None
    dry_run: bool = False

    @property
    def workers(self) -> int:
        serial = self.endpoint.host.endswith(_SERIAL_PORTS)
        return self.concurrency or (1 if serial else _CONCURRENCY)

    def fingerprint(self) -> Json:
        """Return the settings that must not differ when an experiment is resumed."""
        return {
            "model": self.endpoint.model,
            "api": self.endpoint.api,
            "seed": self.seed,
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
        }


@dataclass(frozen=True)
class Observer:
    """Receives an experiment's notices and progress."""

    notice: Callable[[str], None] = lambda _: None
    progress: Callable[[int, int], None] = lambda _done, _total: None


class PlannedRequests(NamedTuple):
    """A number of requests that each take about `tokens` of input."""

    times: int
    tokens: int


@dataclass(frozen=True)
class Registry:
    """The size and digests of a catalog, by which a change of its tools is noticed."""

    size: int
    names: str
    definitions: str

    @classmethod
    def of(cls, catalog: Catalog) -> Self:
        return cls(len(catalog), digest(sorted(tool.key for tool in catalog)), catalog.digest)

    @classmethod
    def seen_by(cls, run: Run) -> Self:
        return cls(run.registry_size, run.names_digest, run.definitions_digest)

    def stamp(self, run: Run) -> Run:
        run.registry_size, run.names_digest = self.size, self.names
        run.definitions_digest = self.definitions
        return run


@dataclass(frozen=True)
class CostSummary:
    """What an experiment took, and whether it ran to its end."""

    model: str
    api: str
    spent: float | None
    """Dollars, with the runs that are kept apart; None for a model without a price."""
    stopped_at: float | None
    """The `--max-cost` that stopped it."""
    apart: dict[str, int]
    """How many runs of each other purpose there were. No figure includes them."""


class Experiment:
    """Runs jobs on the model within a budget, and stores each as it ends."""

    def __init__(self, settings: TrialSettings, observer: Observer) -> None:
        self.settings = settings
        self.notice = observer.notice
        model = settings.endpoint.model
        self.prices = prices_of(model, settings.price)
        if self.prices is None and settings.max_cost is not None:
            raise TooltaxError(f"--max-cost needs a price, and {model!r} has none. Add --price.")
        limit = DEFAULT_MAX_COST if settings.max_cost is None else settings.max_cost
        self.max_cost = limit if self.prices else None
        self._model = Model(
            settings.endpoint, settings.max_tokens, settings.temperature, dry_run=settings.dry_run
        )
        self.store = RunStore(settings.folder, self._model.redactor, read_only=settings.dry_run)
        self.agent = Agent(self._model, self.prices, self.store)
        longest_answer = self.prices.charge(Usage(0, settings.max_tokens)) if self.prices else 0.0
        self._scheduler = Scheduler(self.store, self.max_cost, longest_answer, self._advance)
        self._progress = observer.progress
        self._done = self._total = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.store.close()
        await self._model.close()

    def host(
        self, backend: Backend, policy: Policy, way: Way | None, *, prefetch: bool = False
    ) -> AsyncHost:
        """Make a host that keeps no usage log and confirms every call that it is asked about."""
        endpoint = self.settings.endpoint
        return AsyncHost(
            backend,
            model=endpoint.model,
            api=endpoint.api,
            way=way,
            policy=policy,
            prefetch=prefetch,
            confirm=lambda _tool, _arguments: True,
        )

    def dollars(self, prompt_tokens: int, turns: int = 1) -> float:
        """Estimate the cost of some turns, assuming no cache."""
        usage = Usage(prompt_tokens, min(_TYPICAL_OUTPUT, self.settings.max_tokens))
        return turns * self.prices.charge(usage) if self.prices else 0.0

    def token_estimate(self, catalog: Catalog) -> Callable[[Sequence[Tool]], int]:
        """Return a function that estimates one question's tokens with some of these tools."""
        endpoint = self.settings.endpoint
        counter = TokenCounter(endpoint.model, endpoint.api)
        counts = counter.tools(tool.definition for tool in catalog)
        tokens = {tool.key: count.total for tool, count in zip(catalog, counts, strict=True)}
        fixed = counter.overhead + _TOKENS_OF_A_QUESTION
        return lambda tools: fixed + sum(tokens[tool.key] for tool in tools)

    def announce(self, work: str, planned: Sequence[PlannedRequests]) -> None:
        """Tell the user the estimated cost, before any money is spent."""
        tokens = sum(batch.times * batch.tokens for batch in planned)
        dollars = sum(self.dollars(batch.tokens, batch.times) for batch in planned)
        endpoint = self.settings.endpoint
        cost = "Its price is not known; --price gives one."
        if self.max_cost is not None:
            places = 2 if dollars >= 0.1 else 4
            cost = f"Estimated cost: ${dollars:,.{places}f} without caching; --max-cost is "
            cost += f"${self.max_cost:g}."
            if dollars > self.max_cost:
                cost += "\nIt may stop there unfinished. A larger --max-cost then goes on."
        self.notice(f"{work} on {endpoint.model}:\n  about {tokens:,} input tokens.\n{cost}")

    def begin(
        self, fingerprint: Json, blocks: Iterable[Block], changeable: Json | None = None
    ) -> None:
        """Store the settings, and refuse to resume a folder that has another fingerprint."""
        fingerprint = self.settings.fingerprint() | fingerprint
        self.store.compare_settings(fingerprint)
        self.store.save_settings(fingerprint | (changeable or {}))
        if done := sum(self.store.scored(job.id) for block in blocks for job in block.jobs):
            self.notice(f"Resuming in {self.store.folder}: {plural(done, 'run')} done before.")

    async def run(self, *rounds: Sequence[Block], serial: bool = False) -> None:
        """Run the blocks of each round, finishing one round before the next begins."""
        jobs = (job for blocks in rounds for block in blocks for job in block.jobs)
        self._total += sum(not self.store.done(job.id) for job in jobs)
        self._advance(0)
        for blocks in rounds:
            await self._scheduler.run(blocks, 1 if serial else self.settings.workers)

    def recorded(self, blocks: Iterable[Block]) -> list[Run]:
        latest = self.store.latest
        return [latest[job.id] for block in blocks for job in block.jobs if job.id in latest]

    def cost(self) -> CostSummary:
        runs = self.store.latest.values()
        scored = [run for run in runs if run.purpose == "run"]
        if scored and all(run.status == "error" for run in scored):
            raise TooltaxError(
                f"No run could be made: {scored[-1].detail}\nRun the same command to try again."
            )
        endpoint = self.settings.endpoint
        return CostSummary(
            endpoint.model,
            endpoint.api.value,
            self.store.spent if self.prices else None,
            self.max_cost if self._scheduler.out_of_money else None,
            dict(Counter(run.purpose for run in runs if run.purpose not in ("run", "registry"))),
        )

    def _advance(self, steps: int) -> None:
        self._done += steps
        self._progress(self._done, self._total)
