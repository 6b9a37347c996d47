import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from tooltax.scoring import wilson
from tooltax.scoring.intervals import bootstrap


@given(st.integers(0, 2_000), st.integers(0, 2_000))
def test_wilson_agrees_with_scipy(right, wrong):
    if right + wrong == 0:
        assert wilson(0, 0) == (0, 0, 1)
        return
    expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert wilson(right, right + wrong) == pytest.approx((right / (right + wrong), *expected))


def test_bootstrap_agrees_with_scipy():
    values = np.random.default_rng(3).exponential(size=300)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    estimate = bootstrap([[value] for value in values])
    assert estimate == pytest.approx((np.mean(values), *expected), abs=0.02)


def test_repeats_within_a_cluster_do_not_narrow_the_interval():
    values = [0.0, 1.0, 1.0, 4.0, 9.0]
    assert bootstrap([[v] * 20 for v in values]) == pytest.approx(bootstrap([[v] for v in values]))
