"""Endpoints that are set up wrongly, cut prompts, or report odd figures."""

import json
import socket
import sys
from types import SimpleNamespace

import pytest

from tests.servers.provider import Fail, Provider
from tests.trials.support import KEY, run_sweep, shard_model
from tooltax.errors import TooltaxError

WIDE = {"plan": {"counts": (5, 20), "per_count": 3}, "tools": 40}
SPENT = "You have reached your specified {}API usage limits. You will regain access on 2027-02-01."
NO_TOOLS_ON_CHAT = "Function tools with reasoning_effort are not supported for gpt-5.6"


class Reporting(Provider):
    """Gives `figure(body)` as the prompt's tokens."""

    def __init__(self, figure):
        super().__init__(shard_model)
        self.figure = figure

    def answer(self, request):
        tokens = self.figure(request.body)
        usage = None if tokens is None else {"prompt_tokens": tokens, "completion_tokens": 1}
        return super().answer(request) | {"usage": usage}


@pytest.mark.parametrize("window", [700, 1024, 1400])
def test_a_silent_cut_makes_its_runs_invalid(tmp_path, window):
    with Provider(shard_model, window=window, truncates=True) as provider:
        result = run_sweep(provider, tmp_path, **WIDE, concurrency=1)
    cut = [count for count in result.counts if count.status == "truncated"]
    assert [count.tools for count in cut] == ([20, 40] if window == 700 else [40])
    assert all((count.total, count.prompt_tokens) == (0, None) for count in cut)
    assert result.cost.apart["calibration"] <= 3


@pytest.mark.parametrize("window", [1500, 1537])
def test_a_slight_cut_at_any_window_is_seen(tmp_path, window):
    path = tmp_path / "varied.jsonl"
    lines = (
        {"query": f"Try shard 0{'.' * 9 * n}", "expected": "search_shard_000"} for n in range(6)
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    with Reporting(lambda body: min(len(json.dumps(body)) // 4, window)) as provider:
        result = run_sweep(provider, tmp_path, {"questions": path}, tools=32, concurrency=1)
    assert window < max(len(json.dumps(r.body)) // 4 for r in provider.requests) < 1.15 * window
    assert [(count.status, count.total) for count in result.counts] == [("ok", 6), ("truncated", 0)]


@pytest.mark.parametrize(
    "figure",
    [
        lambda body: None,
        lambda body: 0,
        lambda body: 1000,
        lambda body: 4096,
        lambda body: 300 + 10 * len(body["tools"]),
        lambda body: 256 * len(body["messages"]),
        lambda body: len(json.dumps(body).split()),
        lambda body: len(json.dumps(body)) // 9,
        lambda body: 4 * len(json.dumps(body["messages"])),
    ],
)
def test_crude_figures_are_not_taken_for_a_cut(tmp_path, figure):
    with Reporting(figure) as provider:
        result = run_sweep(provider, tmp_path, **WIDE)
    assert [(count.status, count.correct) for count in result.counts] == [("ok", 3)] * 3
    unknown = not figure(provider.requests[0].body)
    assert all((count.prompt_tokens is None) == unknown for count in result.counts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "another"}, "Set LLM_API_KEY"),
        ({"models": ["other"]}, "Check LLM_MODEL"),
        ({"model": lambda _: Fail(429, "No quota.", "insufficient_quota")}, "out of credit"),
        ({"model": lambda _: Fail(400, SPENT.format(""))}, "spending limit"),
        ({"model": lambda _: Fail(400, SPENT.format("workspace "))}, "spending limit"),
        ({"model": lambda _: Fail(400, "Budget has been exceeded! Max: 5")}, "spending limit"),
        ({"model": lambda _: Fail(429, "Exceeded its monthly spending cap.")}, "spending limit"),
        ({"model": lambda _: Fail(403, "Key limit exceeded (total limit).")}, "spending limit"),
        ({"model": lambda _: Fail(400, NO_TOOLS_ON_CHAT)}, "Add --api openai-responses"),
        ({"model": lambda _: Fail(503, KEY)}, "No run could be made: HTTP 503"),
    ],
)
def test_what_no_request_gets_past_fails_at_once(tmp_path, options, message):
    with Provider(**options) as provider, pytest.raises(TooltaxError, match=message) as raised:
        run_sweep(provider, tmp_path, {"counts": (10,)})
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("api", ["openai-chat", "anthropic"])
def test_headers_meant_for_a_provider_reach_no_other_endpoint(tmp_path, monkeypatch, api):
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(
            name, "X-Gateway-Key: private\nAuthorization: private\nX-API-KEY: private"
        )
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    with Provider(shard_model, key=KEY) as provider:
        run_sweep(provider, tmp_path, tools=3, api=api)
    assert "private" not in str(provider.requests[0].headers.values())


def test_an_endpoint_that_is_not_running_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        gone = SimpleNamespace(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(TooltaxError, match=r"cannot be reached.*LLM_BASE_URL"):
        run_sweep(gone, tmp_path)


def test_a_parameter_that_a_proxy_refuses_is_dropped(tmp_path):
    def model(request):
        refusal = Fail(400, "Unsupported parameter: 'temperature'.")
        return refusal if "temperature" in request.body else shard_model(request)

    with Provider(model) as provider:
        assert run_sweep(provider, tmp_path, tools=3).counts[0].correct == 3
    assert len(provider.requests) == 4


def test_a_budget_needs_a_price_and_the_sdk_its_extra(tmp_path, monkeypatch):
    with Provider() as provider:
        with pytest.raises(TooltaxError, match="Add --price"):
            run_sweep(provider, tmp_path, max_cost=1)
        monkeypatch.setitem(sys.modules, "openai", None)
        with pytest.raises(TooltaxError, match=r'pip install "\.\[trials\]"'):
            run_sweep(provider, tmp_path)
    assert not provider.requests


def test_thinking_that_only_the_total_shows_counts_against_the_budget(tmp_path):
    class Thinking(Provider):
        def answer(self, request):
            usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 1100}
            return super().answer(request) | {"usage": usage}

    with Thinking(shard_model) as provider:
        cost = run_sweep(provider, tmp_path, price="0,1000", max_cost=3.5).cost
    assert (len(provider.requests), cost.spent, cost.stopped_at) == (3, 3, 3.5)
