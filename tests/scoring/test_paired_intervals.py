import math

import pytest
from hypothesis import given, strategies as st
from scipy import stats

from tooltax.scoring import paired_difference, paired_share_difference
from tooltax.scoring.intervals import t_critical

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
