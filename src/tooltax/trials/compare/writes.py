"""What a comparison may do to real data."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from tooltax._util.text import first_few, one_line
from tooltax.surface import Surface
from tooltax.trials.compare.conditions import ComparePlan, condition
from tooltax.trials.compare.stage import Stage
from tooltax.trials.tasks import TaskSet

_WITHHELD_SHOWN = 30


@dataclass(frozen=True)
class ModelWrites:
    """It needs no tasks, so that it can be told before any are drafted."""

    withheld: list[str]
    sent: list[str]

    @classmethod
    def of(cls, plan: ComparePlan, stages: Iterable[Stage], allowed: Collection[str]) -> Self:
        real: set[str] = set()
        saved: set[str] = set()
        for stage in stages:
            catalog = stage.admitted()
            for name in plan.conditions:
                surface = Surface(catalog, condition(name, plan, catalog, TaskSet(())).policy)
                for tool in surface.natives():
                    if tool.server not in stage.upstreams:
                        saved.add(tool.key)
                    elif stage.is_real(tool.key) and not surface.decide(tool, {}).read_only:
                        real.add(tool.key)
        return cls(sorted(real.difference(allowed) | saved), sorted(real.intersection(allowed)))

    def notices(self) -> Iterator[str]:
        if self.withheld:
            names = first_few(list(map(one_line, self.withheld)), _WITHHELD_SHOWN)
            yield (
                f"Withheld, with a canned result: {names}.\n"
                "To have one really called, on data that you can lose: --allow NAME."
            )
        if self.sent:
            yield f"The model may really call: {', '.join(map(one_line, self.sent))}."


def own_writes(stages: Iterable[Stage], tasks: TaskSet) -> list[str]:
    """The real tools that `setup` and `reset` call."""
    steps = {step.tool for task in tasks.tasks for step in (*task.setup, *task.reset)}
    return sorted({key for stage in stages for key in steps if stage.is_real(key)})
