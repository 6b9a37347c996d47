import pytest

from tooltax.cost import Deferral, TaskShape, TokenCounter, prices_of, task_cost


@pytest.fixture
def prices():
    return prices_of("my-model", "input=2, cache-write=$2.50, cache_read=0.10, output=10")


def test_the_arithmetic_of_a_task(prices):
    cost = task_cost(55_000, prices, TaskShape(calls=20), Deferral(upfront=55_000 * 15 // 100))
    assert (cost.uncached, cost.cached, cost.deferred) == pytest.approx((2.20, 0.242, 0.33))


def test_each_cold_start_is_a_write(prices):
    assert task_cost(10**6, prices, TaskShape(20, cold_starts=3)).cached == pytest.approx(7.5 + 1.7)
    assert task_cost(10**6, prices, TaskShape(2, cold_starts=9)).cached == pytest.approx(5)


def test_a_prefix_under_the_minimum_is_not_cached(prices):
    short = task_cost(1023, prices, TaskShape(cache_minimum=1024))
    assert (short.cacheable, short.cached, short.deferred) == (False, short.uncached, None)
    assert task_cost(1024, prices, TaskShape(cache_minimum=1024)).cached < short.cached


def test_deferral_pays_for_the_search_tool_the_tools_found_and_one_more_call(prices):
    deferral = Deferral.typical(TokenCounter("claude-opus-5"), [100, 300] * 10, eager=54)
    assert (deferral.upfront, deferral.found) == (286 + 360 + 54, 1000)
    searching, working = 700 * 2 + 50 * 10, 10 * (700 + 1000 + 50) * 2
    cost = task_cost(4340, prices, TaskShape(calls=10), deferral)
    assert cost.deferred == pytest.approx((searching + working) / 10**6)
    assert "700 tokens up front" in str(deferral)
    assert Deferral.typical(TokenCounter(), []) == Deferral(0)
