"""Runs jobs side by side within a budget, in blocks that share a prompt prefix."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field

from tooltax.trials.runs import Run, RunStore

_FAILURES_TO_GIVE_UP = 3


@dataclass(frozen=True)
class Job:
    id: str
    perform: Callable[[], Awaitable[Run]]
    estimate: float = 0.0
    """Dollars."""


@dataclass
class Block:
    """Jobs that share a prompt prefix. The first runs alone, to fill the provider's cache.

    The rest are dropped if the first few all fail, or once `give_up` says so.
    """

    jobs: Sequence[Job]
    give_up: Callable[[], bool] = lambda: False
    waiting: deque[Job] = field(default_factory=deque)
    running: int = 0
    warm: bool = False
    failures: int = 0


class Scheduler:
    def __init__(
        self,
        store: RunStore,
        max_cost: float | None,
        longest_answer: float,
        on_done: Callable[[int], None],
    ) -> None:
        """`longest_answer` is the price, in dollars, of an answer that uses all its tokens."""
        self.out_of_money = False
        self._longest_answer = longest_answer
        self._store = store
        self._max_cost = max_cost
        self._on_done = on_done
        self._running: dict[asyncio.Task[Run], tuple[Block, float]] = {}
        self._ended: asyncio.Queue[asyncio.Task[Run]] = asyncio.Queue()
        self._highest_cost = 0.0

    async def run(self, blocks: Iterable[Block], workers: int) -> None:
        """Run the jobs that the store does not have as done, in order as far as possible."""
        queue = list(blocks)
        for block in queue:
            block.waiting.extend(job for job in block.jobs if not self._store.done(job.id))
        try:
            while self._fill(queue, workers):
                self._record(await self._ended.get())
        finally:
            for task in self._running:
                task.cancel()
            ends = await asyncio.gather(*self._running, return_exceptions=True)
            for run in ends:
                if isinstance(run, Run):  # It ended as another failed, and has been paid for.
                    self._store.add(run)
            self._running.clear()

    def _fill(self, queue: list[Block], workers: int) -> bool:
        """Start the jobs that may start, and say whether anything is running."""
        while queue and not queue[0].waiting:
            del queue[0]
        for block in queue:
            if len(self._running) >= workers or self.out_of_money:
                break
            if block.waiting and (block.failures >= _FAILURES_TO_GIVE_UP or block.give_up()):
                self._on_done(len(block.waiting))
                block.waiting.clear()
            while block.waiting and len(self._running) < workers:
                if block.running and not block.warm:
                    break
                if not self._start(block):
                    return bool(self._running)
        return bool(self._running)

    def _start(self, block: Block) -> bool:
        reserve = max(block.waiting[0].estimate, self._highest_cost)
        reserved = sum(dollars for _, dollars in self._running.values())
        if self._running and not self._highest_cost:
            # Until one run has been billed, any of them may think for as long as it is allowed.
            reserved += self._longest_answer * (len(self._running) + 1)
        if self._max_cost is not None and self._store.spent + reserved + reserve > self._max_cost:
            self.out_of_money = not self._running  # Those that are running may cost less.
            return False
        task = asyncio.ensure_future(block.waiting.popleft().perform())
        task.add_done_callback(self._ended.put_nowait)
        self._running[task] = block, reserve
        block.running += 1
        return True

    def _record(self, task: asyncio.Task[Run]) -> None:
        block, _ = self._running.pop(task)
        run = task.result()
        self._store.add(run)
        self._highest_cost = max(self._highest_cost, run.cost or 0.0)
        block.running -= 1
        if run.status in ("error", "refused") and not block.warm:
            block.failures += 1
        else:
            block.warm = True
        self._on_done(1)
