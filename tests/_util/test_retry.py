import asyncio

import pytest

from tooltax._util.retry import Retrier, TryAgain


@pytest.fixture
def pauses(monkeypatch):
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    return slept


def run(*failures, retrier=None):
    remaining = list(failures)

    async def attempt():
        if remaining:
            raise remaining.pop(0)
        return "done"

    return asyncio.run((retrier or Retrier(1, 5)).run(attempt))


def test_pauses_double_up_to_the_longest(pauses):
    assert run(*[TryAgain(OSError(), 4)] * 4) == "done"
    assert pauses == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("headers", "pause"),
    [({"retry-after": "3"}, 3), ({"retry-after-ms": "500"}, 0.5), ({"retry-after": "nan"}, 1)],
)
def test_the_server_sets_the_pause(pauses, headers, pause):
    run(TryAgain(OSError(), 1, headers))
    assert pauses == [pause]


def test_the_error_is_raised_once_the_retries_are_used(pauses):
    with pytest.raises(OSError, match="down"):
        run(*[TryAgain(OSError("down"), 1)] * 2)


def test_a_rate_limit_pauses_other_requests_too(pauses):
    retrier = Retrier(60, 60)
    run(TryAgain(OSError(), 1, rate_limited=True), retrier=retrier)
    run(retrier=retrier)
    assert len(pauses) == 2
