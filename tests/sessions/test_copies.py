"""Properties of every format: a copy adds nothing, and damage never ends in a crash."""

import json
import os
import random
from pathlib import Path

import pytest

from tests.profile.support import Script, data
from tests.sessions.records import NOON, function_call, rolled, write_lines
from tests.sessions.test_readers import counted
from tests.sessions.test_traces import as_otlp, spans
from tests.sessions.traces import body, rows
from tooltax.errors import TooltaxError
from tooltax.profile import profile
from tooltax.providers import Api
from tooltax.report.profile import render_profile

CLAUDE = Api.ANTHROPIC
RESULTS = [rows(9), rows(5), rows(2)]
BODIES = [body(CLAUDE, results=RESULTS[:turns]) for turns in range(4)]
FIGURES = ("sessions", "requests", "billed", "parts", "tools")
JUNK = [None, -1, 1.5, 10**30, True, "", "x", "\ud83d", [], [None], {}, {"type": []}]


def codex():
    records = [rolled("session_meta", id="c"), rolled("turn_context", model="gpt-5.5")]
    for turn in range(1, 4):
        output = {"type": "function_call_output", "call_id": f"c{turn}", "output": rows(9)}
        records += [function_call("shell", f"c{turn}"), rolled("response_item", **output)]
        records.append(counted(1000 + 90 * turn, 2000 * turn))
    return records


def gemini():
    records = [{"sessionId": "g", "projectHash": "h"}]
    for turn in range(3):
        reply = {"id": f"m{turn}", "type": "gemini", "timestamp": NOON, "model": "gemini-2.5-pro"}
        ended = {"tokens": {"input": 900 + 90 * turn, "output": 9}}
        records += [reply, reply | ended | {"toolCalls": [{"name": "ls", "result": rows(9)}]}]
    return records


def opencode():
    part = {"type": "tool", "name": "db_rows", "state": {"content": [{"text": rows(9)}]}}
    reply = {"type": "assistant", "model": {"id": "gpt-4.1"}, "content": [part]}
    return [
        reply | {"time": {"created": 1_798_884_000_000 + n}, "tokens": {"input": 900 + 90 * n}}
        for n in range(3)
    ]


def har_entry(second, sent):
    request = {"method": "POST", "url": "https://example.com/v1/messages"}
    answer = json.dumps({"usage": {"input_tokens": 900 + 90 * second}})
    return {
        "startedDateTime": f"2027-01-01T00:00:0{second}Z",
        "request": request | {"postData": {"text": json.dumps(sent)}},
        "response": {"status": 200, "content": {"text": answer}},
    }


def recorded(number, sent):
    line = {"format": 1, "id": str(number), "time": 1_798_884_000, "api": CLAUDE.value}
    response = {"usage": {"input": 900 + 90 * number}}
    return line | {"client": "", "status": 200, "response": response, "request": sent}


FORMATS = {
    "claude-code": Script().step("Read", 90).step("mcp__db__rows", 90).step().records,
    "codex": codex(),
    "gemini": gemini(),
    "opencode": opencode(),
    "bodies": BODIES,
    "recording": [recorded(*pair) for pair in enumerate(BODIES)],
    "har": [har_entry(*pair) for pair in enumerate(BODIES)],
    "spans": [json.loads(as_otlp(*span)) for span in spans(True)[:3]],
}


def save(path, form, records):
    documents = {
        "har": {"log": {"entries": records}},
        "opencode": {"info": {"id": "ses_1"}, "messages": records},
    }
    return write_lines(path, [documents[form]] if form in documents else records)


def figures(*paths):
    found = data(*paths)
    return {key: found[key] for key in FIGURES}


@pytest.mark.parametrize("form", FORMATS)
def test_an_older_copy_adds_nothing_wherever_it_ends(tmp_path, form):
    records = FORMATS[form]
    whole = save(tmp_path / "whole.jsonl", form, records)
    expected = figures(whole)
    assert expected["requests"] > 1 and expected["tools"]
    for length in range(1, len(records) + 1):
        old = save(tmp_path / f"{length}.jsonl", form, records[:length])
        assert figures(old, whole) == expected


def test_a_real_history_beside_a_cut_copy_counts_once(tmp_path):
    folder, chance = Path(os.environ.get("TOOLTAX_TEST_DATA", ""), "sessions"), random.Random(0)
    if not (samples := sorted(folder.glob("*/*.jsonl"))):
        pytest.skip("TOOLTAX_TEST_DATA has no sessions")
    for sample in samples:
        text, old = sample.read_bytes(), tmp_path / sample.name
        old.write_bytes(text[: chance.randrange(len(text) // 2, len(text))])
        assert figures(old, sample) == figures(sample)


def test_overlapping_logs_count_once_but_runs_that_start_alike_do_not(tmp_path):
    first = write_lines(tmp_path / "first.jsonl", BODIES[:3])
    later = write_lines(tmp_path / "later.jsonl", BODIES[1:])
    other = write_lines(tmp_path / "other.jsonl", [BODIES[0], body(CLAUDE, results=["else"])])
    repeats = write_lines(tmp_path / "repeats.jsonl", BODIES[:1] * 3)
    for paths, expected in [
        ((first, later), (1, 4)),
        ((first, other), (2, 5)),
        ([repeats], (3, 3)),
    ]:
        found = data(*paths)
        assert (found["sessions"], found["requests"]) == expected


@pytest.mark.parametrize("form", ["codex", "gemini", "opencode", "bodies"])
def test_a_log_that_another_tool_rewrote_gives_the_same_figures(tmp_path, form):
    clean = save(tmp_path / "clean.jsonl", form, FORMATS[form])
    records = [json.loads(line, parse_int=float) for line in clean.read_bytes().splitlines()]
    indented = "\n".join(json.dumps(record, indent=2) for record in records)
    (tmp_path / "indented.json").write_text(indented, encoding="utf-16")
    (tmp_path / "array.json").write_text(json.dumps(records), encoding="utf-8")
    for name in ("indented.json", "array.json"):
        assert figures(tmp_path / name) == figures(clean)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("form", FORMATS)
def test_any_wrong_value_gives_a_sound_report_or_a_clear_error(tmp_path, form):
    for seed in range(8):
        chance, records = random.Random(seed), json.loads(json.dumps(FORMATS[form]))
        for holder, key in chance.sample(list(places(records)), 3):
            holder[key] = chance.choice(JUNK)
        lines = [record if isinstance(record, dict) else json.dumps(record) for record in records]
        try:
            result = profile(save(tmp_path / f"{seed}.jsonl", form, lines), timelines=1)
        except TooltaxError as error:
            assert f"{seed}.jsonl" in str(error)
            continue
        assert min(result.parts.values()) >= 0
        if result.billed and not result.unbilled_requests:
            assert sum(result.parts.values()) == result.billed.input
        json.loads(render_profile(result, "json"))
        assert "is in order" not in render_profile(result, "html")
