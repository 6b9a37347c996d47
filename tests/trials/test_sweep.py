import asyncio
import csv
import json
import os
import random
import re
import stat
import threading

import pytest
from hypothesis import given, strategies as st

from tests.servers.provider import Call, Fail, Provider, Stop, rate_limit
from tests.support import run_tooltax
from tests.trials.support import (
    KEY,
    asked_shard,
    run_sweep,
    save_questions,
    settings_for,
    shard_model,
    shards,
)
from tooltax import trials
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.report.trials import sweep as report
from tooltax.scoring import read_queries
from tooltax.trials import SweepPlan, pruned_policy
from tooltax.trials.sweep.questions import Question, tool_lists

LOW = {"target": 0.7}  # Ten right answers meet it.


def test_the_command_on_the_shards(tmp_path, home):
    with Provider(shard_model, window=1000) as provider:
        endpoint = {"LLM_BASE_URL": f"{provider.url}/v1", "LLM_API_KEY": KEY, "LLM_MODEL": "mock"}
        done = run_tooltax("sweep", "--counts", "5,25", "-o", tmp_path, env=os.environ | endpoint)
    assert done.returncode == 0, done.stderr
    small, large = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (small["correct"], small["total"], small["status"]) == ("40", "40", "ok")
    assert int(small["prompt_tokens"]) == pytest.approx(provider.requests[0].billed, abs=6)
    assert float(small["list_ms"]) > 0
    assert int(large["definition_bytes"]) > 4 * int(small["definition_bytes"])
    assert (large["status"], large["accuracy_pct"], large["prompt_tokens"]) == ("overflow", "", "")
    for words in ("up to 5 tools", "it reproduces", "split the tools by domain", "mock handles"):
        assert words in done.stdout
    assert stat.S_IMODE((tmp_path / "runs.jsonl").stat().st_mode) == 0o600
    assert not any(KEY in path.read_text() for path in tmp_path.iterdir())
    assert not (home / "tooltax" / "data").exists()


@pytest.mark.parametrize(
    ("api", "model", "sent"),
    [
        ("anthropic", "claude-haiku-4-5", {"max_tokens"}),
        ("openai-chat", "gpt-4.1", {"max_completion_tokens", "temperature"}),
        ("anthropic", "claude-sonnet-5-5", {"max_tokens"}),
        ("openai-responses", "gpt-5.5", {"max_output_tokens"}),
        ("openai-chat", "gpt-5", {"max_completion_tokens"}),
    ],
)
def test_each_api_gets_only_what_its_model_takes(tmp_path, monkeypatch, api, model, sent):
    monkeypatch.setattr("tooltax.trials.experiment.Experiment.token_estimate", lambda *_: len)
    with Provider(shard_model, key=KEY) as provider:
        result = run_sweep(provider, tmp_path, tools=3, api=api, model=model)
    assert (result.counts[0].correct, provider.refusals) == (3, [])
    assert provider.requests[0].body.keys() - {"model", "tools", "messages", "input"} == sent
    assert result.cost.spent > 0


def test_wrong_picks_are_scored_and_pruned(tmp_path):
    def model(request):
        number = asked_shard(request)
        if number == 9:
            return "No idea."
        return Call("search_shard_000") if number % 2 else shard_model(request)

    with Provider(model) as provider:
        result = run_sweep(provider, tmp_path, {"counts": (10,)})
    (count,) = result.counts
    assert (count.correct, count.total, count.verdict, result.best) == (5, 10, "fails", None)
    assert (len(result.confusions), result.unanswered, result.reason[0]) == (4, 1, "descriptions")
    policy = Policy.parse(pruned_policy(result, '[tools.search_shard_000]\ndescription = "Zero."'))
    assert policy.access == "read-only"
    with Provider(model) as provider:
        again = run_sweep(provider, tmp_path / "out", {"policy": policy})
    assert [(count.tools, count.correct, count.total) for count in again.counts] == [(5, 5, 5)]


def test_a_model_that_never_calls_is_not_told_to_fix_descriptions(tmp_path):
    with Provider(lambda _: "No.") as provider:
        result = run_sweep(provider, tmp_path)
    data = report.data(result)
    assert (data["reason"], data["unanswered"], data["recommended"]) == ("no calls", 20, None)
    assert pruned_policy(result) is None


def test_the_estimate_takes_in_the_rerun_and_what_follows_drafting(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "tooltax.trials.experiment.Experiment.token_estimate", lambda *_: lambda t: 1000 * len(t)
    )
    notices = []
    with Provider() as provider:
        for plan in ({"rerun": False}, {}, {"questions": None, "per_count": 10}):
            run_sweep(provider, tmp_path, plan, notices=notices, dry_run=True)
    tokens = [int(re.search(r"about ([\d,]+)", text)[1].replace(",", "")) for text in notices]
    assert tokens == [150_000, 250_000, pytest.approx(251_000, abs=1000)]


def test_drafted_questions_that_were_corrected_are_kept(tmp_path):
    (tmp_path / "out").mkdir()
    corrected = save_questions(tmp_path / "out" / "drafted-questions.jsonl", 2, 1)
    before = corrected.read_text()
    with Provider(shard_model) as provider:
        (count,) = run_sweep(provider, tmp_path, {"questions": None}, tools=3).counts
    assert (corrected.read_text(), count.correct, len(provider.requests)) == (before, 2, 2)


def test_own_questions_on_the_shards_reach_the_largest_count(tmp_path):
    plan = SweepPlan(None, (30,), save_questions(tmp_path / "own.jsonl", 30, 1), per_count=2)
    with Provider(shard_model) as provider:
        result = asyncio.run(trials.run_sweep(plan, settings_for(provider, tmp_path / "out")))
    assert [(count.tools, count.correct) for count in result.counts] == [(30, 2)]


def test_the_recommendation_says_how_sure_it_is(tmp_path):
    with Provider(shard_model) as provider:
        unsure = report.data(run_sweep(provider, tmp_path))
        sure = report.data(run_sweep(provider, tmp_path, LOW))
    assert "too few questions" in unsure["recommendation"]
    assert unsure["readme"] is None
    assert "at least 10 tools" in sure["recommendation"]
    assert (sure["reproduced"], sure["reason"], sure["apart"]) == (True, "flat", {"rerun": 10})


def test_a_count_that_does_not_reproduce_gets_no_readme_line(tmp_path):
    with Provider() as provider:
        provider.model = lambda r: shard_model(r) if len(provider.requests) <= 20 else "No."
        data = report.data(run_sweep(provider, tmp_path, LOW))
    assert (data["recommended"], data["reproduced"], data["readme"]) == (10, False, None)


def test_errors_are_retried_never_scored_and_made_up_on_resuming(tmp_path):
    limited = set()

    def model(request):
        if (number := asked_shard(request)) == 3:
            return Fail(500, f"Broke on {KEY}.")
        if number not in limited:
            limited.add(number)
            return rate_limit(0.3 if number == 0 else 0)
        return shard_model(request)

    with Provider(model) as provider:
        (count,) = run_sweep(provider, tmp_path, {"counts": (10,)}).counts
    assert (count.correct, count.total, count.status) == (9, 9, "partial")
    (slow,) = (run for run in count.runs if "shard 0" in run.prompt)
    assert slow.waited_seconds >= 0.3
    assert slow.provider_seconds <= slow.total_seconds
    records = tmp_path / "out" / "runs.jsonl"
    assert KEY not in records.read_text()
    records.write_text(records.read_text() + '{"id": "torn by a ki')
    with Provider(shard_model) as provider:
        for _ in range(2):
            assert run_sweep(provider, tmp_path, {"counts": (10,)}).counts[0].correct == 10
        assert len(provider.requests) == 1
        with pytest.raises(TooltaxError, match="seed was 0, and is 1"):
            run_sweep(provider, tmp_path, {"counts": (10,)}, seed=1)


def test_a_model_stopped_while_thinking_is_not_wrong(tmp_path):
    with Provider(lambda _: [Stop()]) as provider:
        (count,) = run_sweep(provider, tmp_path, {"counts": (10,)}).counts
    assert (count.total, count.status, len(provider.requests)) == (0, "refused", 3)
    assert "--max-output-tokens" in count.detail


def test_the_budget_stops_it_and_a_larger_one_goes_on(tmp_path):
    notices = []
    with Provider(shard_model) as provider:
        options = {"price": "1000,0", "notices": notices}
        assert run_sweep(provider, tmp_path, dry_run=True, **options) is None
        assert "Estimated cost: $" in notices[0] and " runs at " in notices[0]
        assert "may stop there unfinished" in notices[0]
        assert not provider.requests
        stopped = run_sweep(provider, tmp_path, max_cost=3, **options)
        assert 2 < stopped.cost.spent <= stopped.cost.stopped_at == 3
        whole = run_sweep(provider, tmp_path, max_cost=50, **options)
    assert [count.total for count in whole.counts] == [10, 10]
    assert len(provider.requests) == 20
    assert whole.cost.spent == pytest.approx(sum(r.billed for r in provider.requests) / 1000)


def test_one_question_fills_the_cache_and_the_rest_go_side_by_side(tmp_path):
    together = threading.Barrier(4, timeout=60)

    def model(request):
        if len(provider.requests) > 1:
            together.wait()
        return shard_model(request)

    with Provider(model) as provider:
        assert run_sweep(provider, tmp_path, tools=5, concurrency=4).counts[0].correct == 5
    assert all(request.cached for request in provider.requests[1:])


def test_questions_are_drafted_once_and_recall_can_read_them(tmp_path):
    def model(request):
        number = asked_shard(request)
        drafted = f"Requests:\n1. Look in shard {number}\n- Use search_shard_00{number}\n"
        return shard_model(request) if request.tools else drafted

    with Provider(model) as provider:
        for _ in range(2):
            result = run_sweep(provider, tmp_path, {"questions": None}, tools=3)
    assert (result.labels, result.counts[0].correct) == ("model-labelled", 3)
    assert len(provider.requests) == 6
    saved = read_queries(tmp_path / "out" / "drafted-questions.jsonl", shards(3))
    assert sorted(item.query for item in saved) == [f"Look in shard {n}" for n in range(3)]


def test_nearest_distractors_and_a_seed_give_the_same_lists_again(tmp_path):
    lists = []
    for name in "ab":
        (tmp_path / name).mkdir()
        with Provider(shard_model) as provider:
            run_sweep(provider, tmp_path / name, {"distractors": "nearest"}, concurrency=1)
        lists.append([json.dumps(request.body) for request in provider.requests])
    assert lists[0] == lists[1]


@given(st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_every_list_has_its_count_and_holds_the_right_tool(size, count, near):
    tools = shards(size).tools
    questions = [Question(str(n), (tools[n % size].key,)) for n in range(20)]
    nearest = (lambda tool, limit: [t for t in tools if t is not tool][:limit]) if near else None
    made = list(tool_lists(tools, questions, count, random.Random(0), nearest))
    assert sorted(int(q.query) for tool_list in made for q in tool_list.questions) == list(
        range(20)
    )
    for tool_list in made:
        keys = {tool.key for tool in tool_list.tools}
        assert len(keys) == len(tool_list.tools) == min(count, size)
        assert all(question.expected[0] in keys for question in tool_list.questions)


def test_a_larger_count_is_not_recommended_in_silence_when_a_smaller_one_failed(tmp_path):
    with Provider(lambda r: shard_model(r) if len(r.tools) == 10 else "No.") as provider:
        data = report.data(run_sweep(provider, tmp_path, LOW))
    assert (data["recommended"], data["failed_below"], data["readme"]) == (10, [5], None)
    assert "but 5 failed it" in data["recommendation"]
