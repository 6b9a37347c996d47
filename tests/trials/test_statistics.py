import math
import random

import pytest
from hypothesis import given, strategies as st
from scipy import stats

from tooltax.scoring import paired_difference, paired_share_difference
from tooltax.scoring.intervals import t_critical
from tooltax.trials import Arm, Comparison
from tooltax.trials.runs import Run
from tooltax.trials.tasks import Task, TaskSet

values = st.integers(0, 5000).map(float)
tasks = st.lists(
    st.lists(st.tuples(values, values), min_size=1, max_size=5), min_size=2, max_size=9
)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 101, 1000])
def test_t_agrees_with_scipy(freedom):
    assert t_critical(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-9)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(tasks)
def test_a_difference_is_the_paired_t_interval_of_the_tasks_means(tasks):
    old, new = ([sum(p[side] for p in pairs) / len(pairs) for pairs in tasks] for side in (0, 1))
    expected = stats.ttest_rel(new, old).confidence_interval()
    if not math.isnan(expected.low):
        assert paired_difference(tasks)[1:] == pytest.approx(tuple(expected), abs=1e-6)


def test_repeats_of_a_task_do_not_narrow_the_interval():
    once = [[(10, 12)], [(10, 19)], [(10, 9)]]
    assert paired_difference([pairs * 50 for pairs in once]) == paired_difference(once)
    assert paired_difference([[(1, 2)] * 50, []]) is None


def test_agreeing_tasks_still_leave_doubt_that_shrinks_with_runs():
    few, many = (paired_share_difference([[(1, 1)] * n] * 3) for n in (2, 40))
    assert few.value == many.value == 0
    assert few.high == pytest.approx(stats.norm.ppf(0.975) * math.sqrt(2) / 8)
    assert few.low < -0.3 < -0.03 < many.low < 0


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
