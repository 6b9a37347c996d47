import random

import pytest

from tooltax.trials import Arm, Comparison
from tooltax.trials.runs import Run
from tooltax.trials.tasks import Task, TaskSet


def comparison(outcomes):
    """For each task, the (old, new) result of each repeat."""
    runs = [
        Run("", "run", name, str(task), "common", repeat, passed=bool(passed))
        for task, pairs in enumerate(outcomes)
        for repeat, pair in enumerate(pairs)
        for name, passed in zip(("old", "new"), pair, strict=True)
    ]
    tasks = TaskSet(tuple(Task(str(task), "common", "") for task in range(len(outcomes))))
    arms = [Arm("old", "static", None, [], False), Arm("new", "static", "old", [], False)]
    return Comparison(None, None, tasks, len(outcomes[0]), arms, runs, [], None)


def test_equal_conditions_that_fail_at_random_seldom_fail_the_gate():
    coin = random.Random(0).getrandbits
    trials = ([[(coin(1), coin(1)) for _ in range(3)] for _ in range(30)] for _ in range(200))
    assert sum(bool(comparison(outcomes).regressions()) for outcomes in trials) <= 10


@pytest.mark.parametrize(("others", "verdict"), [((1, 1), "worse"), ((0, 1), "better")])
def test_a_task_that_always_breaks_fails_the_gate_whatever_the_rest_do(others, verdict):
    result = comparison([[(1, 0)] * 3] + [[others] * 3] * 20)
    assert result.contrasts[0].verdict == verdict
    assert result.regressions()[-1] == "new breaks 0."
