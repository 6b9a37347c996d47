import csv
import json

import pytest

from tests.support import definition, run_tooltax, save_list

TOOLS = [
    definition("forecast", "Get the weather for a city. \x1b[2J"),
    definition("send_mail", "=Send an email."),
    definition("unasked"),
]
QUERIES = [
    {"query": "weather in Oslo", "expected": ["forecast"]},
    {"query": "=weather | <b>report</b>", "expected": ["send_mail"]},
    {"query": "tell a joke", "expected": []},
]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    return save_list(tmp_path / "daily.json", TOOLS)


@pytest.fixture
def recall(saved, tmp_path):
    path = tmp_path / "queries.jsonl"
    path.write_text("\n".join(map(json.dumps, QUERIES)))
    # By name: a suggested command leaves a long path whole.
    return lambda *options: run_tooltax(
        "recall", saved.name, "--queries", path, *options, cwd=saved.parent
    )


def test_search_shows_hits_and_says_how_they_were_ranked(saved):
    done = run_tooltax("search", "forecast, unasked", saved)
    assert "1. daily__forecast  (exact name)\n   Get the weather for a city.\n" in done.stdout
    assert "(no description)" in done.stdout
    assert "keywords only" in done.stderr


def test_search_as_json_with_the_encoder_named(saved, model):
    done = run_tooltax("search", "will it rain", saved, "--format=json", "--encoder", model.name)
    result = json.loads(done.stdout)
    assert (result["ranker"], result["hits"][0]["name"], done.stderr) == ("hybrid", "forecast", "")


def test_a_query_in_another_script_points_to_the_encoder(saved):
    assert "multilingual" in run_tooltax("search", "погода", saved).stdout


def test_search_refuses_a_blank_query(saved):
    done = run_tooltax("search", " ", saved)
    assert (done.returncode, done.stdout) == (2, "")
    assert "The query is empty" in done.stderr


def test_search_tells_of_missing_quotes(saved):
    done = run_tooltax("search", "send", "an", "email", saved)
    assert (done.returncode, "in quotes" in done.stderr) == (2, True)


def test_recall_as_json_and_a_gate_that_is_just_met(recall):
    done = recall("--format=json", "--ranker=keyword", "--min-hit-at-5=50%")
    result = json.loads(done.stdout)
    assert (done.returncode, result["ranker"]) == (0, "keyword")
    assert (result["queries"], result["unscored"], result["hit_at_1"]["value"]) == (2, 1, 0.5)
    assert result["misses"][0]["outranked_by"] == ["daily__forecast"]
    assert (result["never_win"], result["uncovered"]) == (["daily__send_mail"], ["daily__unasked"])


@pytest.mark.parametrize("least", ["0.6", "60"])
def test_a_failed_gate_still_prints_the_report(recall, least):
    done = recall("--min-hit-at-5", least)
    assert done.returncode == 1
    assert "hit@5 is 50.00%, under 60.00%" in done.stderr
    assert "send_mail is not in the top 20\n    forecast is first" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_recall_learns_from_a_second_file(recall, tmp_path):
    examples = tmp_path / "examples.jsonl"
    examples.write_text('{"query": "pass on the report", "expected": "send_mail"}')
    assert recall("--learn", examples, "--min-hit-at-5=1").returncode == 0


def test_a_request_stays_text_in_markdown_and_csv(recall):
    assert r"=weather \| \<b\>report" in recall("--format=markdown").stdout
    (row,) = csv.DictReader(recall("--format=csv").stdout.splitlines())
    assert (row["line"], row["query"][:2], row["expected"]) == ("2", "'=", "daily__send_mail")
