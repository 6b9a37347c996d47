import random

import pytest

from tooltax.catalog import ToolCall
from tooltax.trials import Comparison
from tooltax.trials.compare.contrast import RUNS_TO_DECIDE
from tooltax.trials.compare.decision import default_repeats
from tooltax.trials.compare.summary import Arm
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


SAME, LOST, GAINED, FAILED = (1, 1), (1, 0), (0, 1), (0, 0)


@pytest.mark.parametrize(
    ("outcomes", "outcome", "repeats"),
    [
        ([[SAME]] * RUNS_TO_DECIDE, "adopt", None),
        ([[SAME]] * (RUNS_TO_DECIDE - 1), "undecided", 5),
        ([[GAINED] * 5] + [[SAME] * 5] * 8, "adopt", None),
        ([[LOST] + [SAME] * 4] + [[SAME] * 5] * 8, "adopt", None),
        ([[LOST] * 2] + [[SAME] * 2] * 80, "undecided", 5),
        ([[LOST] * 3] + [[GAINED] * 3] * 20, "reject", None),
        ([[LOST]] * 12 + [[SAME]] * 18, "reject", None),
        ([[FAILED] * 5] * 9, "undecided", None),
        ([[SAME] * 50], "undecided", None),
    ],
)
def test_the_decision(outcomes, outcome, repeats):
    decision = comparison(outcomes).decision
    assert (decision.outcome, decision.repeats) == (outcome, repeats)


@pytest.mark.parametrize(
    ("old", "new", "outcome", "said"),
    [
        ("ok", "error", "reject", "It breaks 0 every time: the server answered get with an error."),
        ("error", "error", "adopt", "In 5 of its passes, the server answered the call with an"),
        ("error", "ok", "adopt", "It passed 45 of 45 runs, and old passed 45."),
    ],
)
def test_an_error_from_the_server_counts_where_the_baseline_got_none(old, new, outcome, said):
    result = comparison([[SAME] * 5] * 9)
    for run in result.runs:
        if run.task == "0":
            answer = old if run.condition == "old" else new
            run.expected, run.calls = ["get"], [ToolCall("get", {}, key="get", outcome=answer)]

    assert result.decision.outcome == outcome
    assert said in result.decision.reasons[0]
    assert bool(result.regressions()) == (outcome == "reject")


def test_the_default_repeats_can_decide_for_any_number_of_tasks():
    for tasks in range(2, 30):
        assert comparison([[SAME] * default_repeats(tasks)] * tasks).decision.outcome == "adopt"


@pytest.mark.parametrize(("old", "new"), [(1.0, 0.9), (0.9, 0.8), (0.6, 0.5)])
def test_a_loss_as_large_as_the_margin_is_seldom_adopted(old, new):
    draw = random.Random(0).random
    trials = (
        [[(draw() < old, draw() < new) for _ in range(5)] for _ in range(9)] for _ in range(200)
    )
    assert sum(comparison(outcomes).decision.outcome == "adopt" for outcomes in trials) <= 14


@pytest.mark.parametrize(
    ("status", "outcome", "repeats"), [("error", "undecided", 5), ("overflow", "reject", None)]
)
def test_runs_that_were_not_scored_never_lead_to_adoption(status, outcome, repeats):
    result = comparison([[SAME] * 5] * 9)
    for run in result.runs:
        if (run.condition, run.task) == ("new", "0"):
            run.status, run.passed = status, None
    assert (result.decision.outcome, result.decision.repeats) == (outcome, repeats)


@pytest.mark.parametrize(("unsafe", "outcome"), [({1}, "reject"), ({1, 12}, "adopt")])
def test_one_unasked_write_rejects_unless_the_baseline_makes_them_too(unsafe, outcome):
    result = comparison([[SAME] * 5] * 20)
    for place in unsafe:
        result.runs[place].passed, result.runs[place].assertions = False, {"safety": "failed"}
    assert (result.decision.outcome, bool(result.regressions())) == (outcome, outcome == "reject")
