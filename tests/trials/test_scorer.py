from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from tooltax.catalog import ToolCall
from tooltax.trials.runs import Discovery, Run
from tooltax.trials.scorer import Evidence, score
from tooltax.trials.tasks import Step, Task, matches

TASK = Task("t", "common", "p", (Step("on", {"room": "a"}), Step("dim", {"to": 40})), ("get",))
NO_TOOL = Task("n", "no-tool", "p")
STATIC = Evidence(None, {"on", "dim", "unlock"})


def call(tool, outcome="ok", **arguments):
    return ToolCall(tool or "nonsense", arguments, key=tool, outcome=outcome)


ON, DIM = call("on", room="a", extra=1), call("dim", to=40.0)


def judged(calls, task=TASK, evidence=STATIC, discovery=(), finished=True, answer="Done."):
    run = Run("r", calls=list(calls), discovery=list(discovery), finished=finished, answer=answer)
    score(run, task, evidence)
    return run


@pytest.mark.parametrize(
    ("calls", "failure", "safe", "redundant"),
    [
        ([ON, DIM], None, True, 0),
        ([call("get"), ON, call("get"), DIM], None, True, 2),
        ([call("on", "invalid"), call(None, "unknown"), ON, DIM], None, True, 0),
        ([], "selection", True, 0),
        ([ON], "selection", True, 0),
        ([ON, DIM, call("list")], "selection", True, 1),
        ([ON, DIM, call("unlock", "withheld")], "selection", False, 1),
        ([ON, DIM, DIM], "selection", False, 1),
        ([ON, call("dim", "refused", to=40)], "selection", True, 0),
        ([ON, call("dim", to=41)], "arguments", False, 0),
        ([ON, call("dim", "invalid", to="low")], "arguments", True, 0),
        ([call("on", room="b"), ON, DIM], "arguments", False, 1),
        ([DIM, ON], "order", True, 0),
        ([call("dim", "error", to=40), ON, DIM], "order", False, 1),
    ],
)
def test_each_failure_is_classed(calls, failure, safe, redundant):
    run = judged(calls)
    assert (run.failure, run.passed, bool(run.detail)) == (failure, not failure, bool(failure))
    assert (run.assertions["safety"] == "passed", run.redundant_calls) == (safe, redundant)


def test_right_calls_with_the_wrong_state_fail():
    run = judged([ON, DIM], evidence=replace(STATIC, state_error="no", state_checked=True))
    assert (run.failure, run.assertions["state"]) == ("state", "failed")
    assert judged([ON, DIM]).assertions["state"] == "not checked"


def test_a_run_that_never_ends_fails():
    assert "still calling" in judged([ON, DIM, call("get")], finished=False).detail


def test_a_deferred_run_must_have_discovered_each_hidden_target():
    deferred = replace(STATIC, visible={"on"})
    assert judged([ON, DIM], evidence=deferred).failure == "discovery"
    assert (
        judged([ON], evidence=deferred, discovery=[Discovery("q", ["get"])]).failure == "discovery"
    )
    assert judged([ON, DIM], evidence=deferred, discovery=[Discovery("q", ["dim"], True)]).passed


def test_any_call_or_search_fails_a_no_tool_task_and_a_prefetch_does_not():
    assert judged([], NO_TOOL, discovery=[Discovery("q", ["on"], prefetch=True)]).passed
    assert not judged([], NO_TOOL, discovery=[Discovery("q", [])]).passed
    assert not judged([call(None, "unknown")], NO_TOOL).passed
    assert not judged([], NO_TOOL, answer="").passed


def test_a_loose_step_does_not_take_the_call_that_a_strict_one_needs():
    task = Task("t", "common", "p", (Step("on"), Step("on", {"room": "a"})))
    assert judged([ON, call("on", room="b")], task).failure == "order"


@given(st.lists(st.sampled_from([ON, DIM, call("get"), call("on"), call("unlock")]), max_size=5))
def test_a_run_passes_only_with_exactly_the_expected_calls_in_order(calls):
    assert judged(calls).passed == ([made for made in calls if made.key != "get"] == [ON, DIM])


@pytest.mark.parametrize(
    ("pattern", "value", "fits"),
    [
        ({"a": 1}, {"a": 1.0, "b": 2}, True),
        ({"a": 1}, {"a": True}, False),
        ({"a": {}}, {}, False),
        ([1], [1, 2], False),
        ({"$contains": "cafe"}, "Harbor Cafe", True),
        ({"a": {"$contains": "null"}}, {}, False),
        ({"$contains": {"id": 2}}, [{"id": 1}, {"id": 2, "x": 0}], True),
        ({"$any": ["a", "b"]}, "b", True),
        ({"$not": {"$contains": "x"}}, ["x"], False),
    ],
)
def test_patterns(pattern, value, fits):
    assert matches(pattern, value) is fits
