import json
import random
import time
import tracemalloc

import pytest

from tests.profile.support import OUTPUT, Script, data
from tests.sessions.records import write_lines
from tooltax._util.folders import cache_folder
from tooltax.errors import TooltaxError
from tooltax.profile import profile
from tooltax.report.profile import render_profile
from tooltax.report.terminal import to_text
from tooltax.results import shape_result
from tooltax.sessions.log import log_folder

INPUT = ("input", "cache_write", "cache_read")


def test_a_result_is_priced_in_every_request_until_compaction(tmp_path):
    found = data(Script().step("mcp__db__rows", 4000).steps(3).compact().steps(2).save(tmp_path))
    (tool,) = found["tools"]
    assert tool == {
        "name": "mcp__db__rows",
        "server": "db",
        "calls": 1,
        "result_tokens": 4000,
        "carried_tokens": 12_000,
        "dollars": pytest.approx(4000 * (3.75 + 2 * 0.3) / 1e6),
    }
    assert (found["requests"], found["billed"]["output"]) == (6, 6 * OUTPUT)
    assert found["parts"]["prefix"] == 60_000
    assert [(m["request"], m["cause"]) for m in found["cache_misses"]] == [(5, "compaction")]


def test_a_miss_has_its_cause_and_its_extra_price(tmp_path):
    script = Script().step().step(pause=900)
    script.cached = 0
    script.step().model, script.cached = "claude-opus-4-6", 0
    misses = data(script.step().save(tmp_path))["cache_misses"]
    assert [miss["cause"] for miss in misses] == ["idle", "unknown", "model"]
    assert (misses[0]["tokens"], misses[0]["dollars"]) == (10_000, pytest.approx(0.0345))


def test_results_that_the_client_cleared_are_no_longer_carried(tmp_path):
    script = Script().step("Read", 8000).step("Bash", 2000).step()
    script.prompt -= 8000
    script.cached = 10_000
    tools = data(script.steps(4).save(tmp_path))["tools"]
    assert [(t["name"], t["carried_tokens"]) for t in tools] == [("Read", 16_000), ("Bash", 10_000)]


@pytest.mark.parametrize("seed", range(8))
def test_the_parts_add_up_whatever_the_log_says(tmp_path, seed):
    chance, script = random.Random(seed), Script()
    for _ in range(60):
        script.step(
            chance.choice([None, "a", "b"]), chance.randrange(9000), chance.choice([1, 999])
        )
        script.prompt = chance.choice([script.prompt] * 5 + [chance.randrange(1, 30_000)])
        if chance.random() < 0.1:
            script.compact()
        script.cached = chance.randrange(script.prompt + 1)
    found = data(script.save(tmp_path))
    assert sum(found["parts"].values()) == sum(found["billed"][field] for field in INPUT)
    assert min(found["parts"].values()) >= 0
    assert sum(found["part_dollars"].values()) == pytest.approx(found["billed"]["dollars"])


def test_a_session_given_twice_or_forked_counts_once(tmp_path):
    script = Script("a").step("Read", 4000).step()
    first = script.save(tmp_path)
    script.name = "b"
    script.records = [record | {"sessionId": "b"} for record in script.records]
    fork = script.step().save(tmp_path)
    for paths in ([first, fork, first], [fork, first], [tmp_path, fork]):
        found = data(*paths)
        assert (found["sessions"], found["requests"]) == (1, 3)
        assert (found["tools"], found["billed"]) == (data(fork)["tools"], data(fork)["billed"])


def test_a_fuller_copy_supplies_the_output(tmp_path):
    script = Script().step()
    cut = write_lines(tmp_path / "cut.jsonl", script.records[:1])
    assert data(cut, script.save(tmp_path))["billed"]["output"] == OUTPUT


def test_a_grown_file_is_read_again_and_no_text_is_kept(tmp_path):
    script = Script().step("Read", 100).step()
    path = script.save(tmp_path)
    assert data(path) == data(path)
    write_lines(path, [*script.step().records, '{"type": "assistant", "mess'])
    assert (data(path)["requests"], data(path)["skipped_lines"]) == (3, 1)
    assert b"SECRET" not in (cache_folder() / "sessions.sqlite").read_bytes()
    assert "SECRET" not in json.dumps(data(path)) + render_profile(profile(path), "html")


def test_found_histories_go_back_thirty_days(home):
    script = Script(start=time.time() - 40 * 86_400).step("Read", 1000).step()
    path = script.step(pause=20 * 86_400).save(home / ".claude/projects/p")
    assert [data()["requests"], data(path)["requests"], data(since="all")["requests"]] == [1, 3, 3]
    assert data()["tools"][0]["carried_tokens"] == 1000
    assert data(client="codex")["requests"] == 0
    with pytest.raises(TooltaxError, match="--since"):
        data(since="lately")


def test_an_unknown_model_has_tokens_and_no_dollars(tmp_path):
    path = Script(model="mine").step("Read", 100).step(pause=999).save(tmp_path)
    found = data(path)
    rows = [found["billed"], *found["tools"], *found["cache_misses"]]
    assert [row["dollars"] for row in rows] == [None] * 3
    assert data(path, price="1")["billed"]["dollars"] > 0


def advice(script, folder):
    return {entry["command"]: entry for entry in data(script.save(folder))["advice"]}


def test_the_hour_cache_is_advised_only_where_it_pays(tmp_path):
    (entry,) = advice(Script().steps(3, pause=600), tmp_path).values()
    short = (10_000 + 10_050 + 10_100) * 3.75
    long = 10_100 * 6 + (10_000 + 10_050) * 0.3
    assert entry["replayed_dollars"] == pytest.approx((short - long) / 1e6)
    assert entry["dollars"] == pytest.approx(30 * entry["replayed_dollars"])
    assert not advice(Script("b").steps(3, pause=4000), tmp_path)


def test_idle_definitions_are_switched_off_or_shortened(tmp_path):
    used = [f"mcp__git__tool{number}" for number in range(12)]
    script = Script().offer("Bash", "Workflow", "mcp__mail__send", *used)
    assert set(advice(script.step(used[0], 100).steps(20), tmp_path)) == {
        '{"permissions": {"deny": ["Workflow"]}}',
        '{"permissions": {"deny": ["mcp__mail"]}}',
        "tooltax install claude-code",
    }


def test_clipping_is_advised_for_a_server_and_otherwise_nothing_is_offered(tmp_path):
    assert advice(Script().step("mcp__db__rows", 20_000).steps(9), tmp_path).keys() == {
        "tooltax install claude-code"
    }
    path = Script("b").step("Read", 20_000).steps(9).save(tmp_path)
    assert "tooltax has nothing to offer" in to_text(render_profile(profile(path), "text"))


def test_compacting_is_replayed_at_the_rate_of_a_real_result(tmp_path):
    text = json.dumps([{"number": n, "state": "open", "title": "SECRET"} for n in range(150)])
    script = Script().step("mcp__git__issues", 2500)
    script.records[-1]["message"]["content"][0]["content"] = text
    (entry,) = advice(script.steps(9), tmp_path).values()
    shaped = shape_result({"content": [{"type": "text", "text": text}]}, "compact")
    spared = 2500 * (1 - shaped.tokens_after / shaped.tokens_before)
    assert entry["action"].startswith("Compact the results of mcp__git__issues")
    assert entry["replayed_dollars"] == pytest.approx(spared * (3.75 + 8 * 0.3) / 1e6)
    assert b"SECRET" not in (cache_folder() / "sessions.sqlite").read_bytes()
    call = {"format": 1, "client": "claude-code", "server": "git", "time": time.time()}
    write_lines(log_folder() / "wrap.jsonl", [call])
    assert not advice(script, tmp_path)


@pytest.mark.parametrize(("model", "factor"), [("claude-opus-4-6", 6), ("claude-opus-4-8", 2)])
def test_fast_mode_costs_a_multiple(tmp_path, model, factor):
    script = Script(model=model).step().step()
    usual = data(script.save(tmp_path))["billed"]["dollars"]
    for record in script.records:
        record["message"]["usage"]["speed"] = "fast"
    assert data(script.save(tmp_path))["billed"]["dollars"] == pytest.approx(factor * usual)


def test_a_repeat_run_drops_requests_that_have_become_too_old(tmp_path, monkeypatch):
    now = time.time()
    path = Script(start=now - 3000).step().step(pause=2000).save(tmp_path)
    assert profile(path, since="1h", timelines=1) == profile(path, since="1h", timelines=1)
    monkeypatch.setattr(time, "time", lambda: now + 1000)
    assert profile(path, since="1h", timelines=1).requests == 1


def test_memory_does_not_grow_with_a_history_s_text(tmp_path):
    data(Script("first").step("mcp__db__rows", 100).step().save(tmp_path))
    script = Script()
    for _ in range(100):
        script.step("mcp__db__rows", 100_000)
    path = script.save(tmp_path)
    tracemalloc.start()
    try:
        assert data(path)["requests"] == 100
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_a_subscription_leads_with_tokens(tmp_path):
    path = Script().add("api-request-route", credential="login").step().save(tmp_path)
    text = to_text(render_profile(profile(path), "text"))
    assert text.startswith("1 session, 1 request: 10,000 input tokens.")


def test_definitions_never_take_more_than_the_billed_prefix(tmp_path):
    script = Script(prefix=500).offer(*(f"mcp__mail__tool{number}" for number in range(9)))
    found = data(script.steps(3).save(tmp_path))
    assert sum(row["carried_tokens"] for row in found["definitions"]) <= found["parts"]["prefix"]
    assert 0 < found["advice"][0]["replayed_dollars"] < found["billed"]["dollars"]


def test_the_screen_leads_with_the_advice_and_keeps_caveats_for_verbose(tmp_path):
    result = profile(Script().step("mcp__db__rows", 20_000).steps(9).save(tmp_path))
    short, full = (to_text(render_profile(result, "text", verbose=on)) for on in (False, True))
    assert short.index("1. Save") < short.index("Results, which")
    assert "list prices." in short and "estimate" not in short and "estimate" in full
