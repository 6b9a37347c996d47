"""Logs of requests, read through `profile`."""

import base64
import json
import random
import shlex
import subprocess

import anthropic
import pytest

from tests.record.support import KEY, recorder
from tests.servers.provider import Call, Fail, Provider, script
from tests.sessions.traces import TOOLS, body, rows, write_lines
from tests.support import TOOLTAX
from tooltax import count_request, load
from tooltax.cost import TokenCounter
from tooltax.profile import profile
from tooltax.providers import Api, Usage

CLAUDE, CHAT = Api.ANTHROPIC, Api.OPENAI_CHAT
RESULTS = [rows(200), rows(50), rows(10)]


@pytest.fixture
def read(tmp_path):
    return lambda records: profile(write_lines(tmp_path / "log.jsonl", records), timelines=99)


def causes(result):
    return [(miss.request, miss.cause) for miss in result.cache_misses]


def lengths(result):
    return sorted(len(timeline.session.requests) for timeline in result.timelines)


def test_a_program_with_many_tools_is_advised_to_defer_them_once(read):
    def actions(*tools):
        result = read([body(CHAT, results=RESULTS[:turns], tools=tools) for turns in range(4)])
        return " ".join(advice.action for advice in result.advice)

    many = [*TOOLS, *(f"tool_{number}" for number in range(300))]
    assert "Load the 302 tools on demand" in actions(*many)
    assert "on demand" not in actions(*many[:10])
    assert "on demand" not in actions("find_tools", *many)
    assert "find_tools" not in actions("find_tools", *TOOLS)


def test_the_advised_comparison_runs_as_it_is_printed(tmp_path):
    many = [*TOOLS, *(f"tool_{number}" for number in range(300))]
    bodies = [body(CHAT, results=RESULTS[:turns], tools=many) for turns in range(4)]
    result = profile(write_lines(tmp_path / "my log.jsonl", bodies))
    (command,) = (advice.command for advice in result.advice if "on demand" in advice.action)
    done = subprocess.run([*TOOLTAX, *shlex.split(command)[1:]], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Nothing was sent" in done.stdout + done.stderr, done.stderr


@pytest.mark.parametrize("api", Api)
def test_bare_bodies_are_counted_offline(read, api):
    bodies = [body(api, results=RESULTS[:turns]) for turns in range(4)]
    result = read(bodies)
    assert (result.sessions, result.requests, result.billed, causes(result)) == (1, 4, None, [])
    assert sum(result.parts.values()) == sum(count_request(sent, api).tokens for sent in bodies)
    (tool,) = result.tools
    sizes = TokenCounter(bodies[0]["model"]).texts(RESULTS)
    assert (tool.name, tool.server, tool.calls) == (TOOLS[0], "db", 3)
    slack = 0.15 if api is Api.GEMINI else 0  # Its results are sent as JSON.
    assert tool.result_tokens == pytest.approx(sum(sizes), rel=slack)
    assert tool.carried_tokens == pytest.approx(3 * sizes[0] + 2 * sizes[1] + sizes[2], rel=slack)
    assert {definition.name for definition in result.definitions} == set(TOOLS)


@pytest.mark.parametrize("api", Api)
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "gpt-5.6", "tools": TOOLS[:1]}, "model"),
        ({"tools": TOOLS[::-1], "system": "Now"}, "tools"),
        ({"system": "Now", "results": ["cleared", RESULTS[1]]}, "system"),
        ({"results": ["cleared", RESULTS[1]]}, "history"),
    ],
)
def test_the_first_difference_is_the_cause(read, api, change, cause):
    changed = body(api, **{"results": RESULTS[:2]} | change)
    result = read([body(api), body(api, results=RESULTS[:1]), changed])
    assert (result.sessions, causes(result), result.tools[0].calls) == (1, [(3, cause)], 2)
    assert result.tools[0].result_tokens == pytest.approx(250 * 7, rel=0.35)


def test_what_the_cache_ignores_is_no_change(read):
    first, second = body(CLAUDE), body(CLAUDE, results=["ok"])
    marked = {"type": "text", "text": "Go", "cache_control": {"type": "ephemeral"}}
    first["messages"][0]["content"] = [marked]
    second["tools"].insert(0, {"name": "late", "input_schema": {}, "defer_loading": True})
    for number, sent in enumerate((first, second)):
        texts = (f"x-anthropic-billing-header: cch={number};", "Be brief.")
        sent["system"] = [{"type": "text", "text": text} for text in texts]
    result = read([first, second])
    assert (result.sessions, causes(result)) == (1, [])


@pytest.mark.parametrize("api", Api)
@pytest.mark.parametrize("seed", range(4))
def test_interleaved_conversations_are_parted(read, api, seed):
    chance = random.Random(seed)
    turns = [chance.randint(1, 5) for _ in range(6)]
    order = [task for task, count in enumerate(turns) for _ in range(count)]
    chance.shuffle(order)
    # Half of them open with the very same request.
    bodies = [
        body(api, f"Task {max(task, 2)}", [f"{task} {n}" for n in range(order[:at].count(task))])
        for at, task in enumerate(order)
    ]
    result = read(bodies)
    assert (lengths(result), causes(result)) == (sorted(turns), [])


def test_a_sliding_window_is_a_rewrite_but_shared_examples_and_forks_are_not(read):
    def chat(*texts):
        roles = ["user", "assistant"] * len(texts)
        messages = [{"role": role, "content": t} for role, t in zip(roles, texts, strict=False)]
        return {"model": "gpt-4.1", "messages": messages}

    examples = read([chat("1+1", "2", question) for question in ("2+2", "3+3", "4+4")])
    assert (examples.sessions, causes(examples)) == (3, [])
    forks = [chat("Go"), *(chat("Go", "Yes", *[name] * n) for n in (1, 3, 5) for name in "ab")]
    assert read(forks).sessions == 2
    window = read([chat(*"abcdefg"[start : start + 3]) for start in (0, 2, 4)])
    assert (window.sessions, causes(window)) == (1, [(2, "history"), (3, "history")])


def test_a_summary_continues_its_session(read):
    summary = "This session is being continued from a previous conversation."
    bodies = [body(CLAUDE), body(CLAUDE, results=RESULTS[:1]), body(CLAUDE, summary)]
    result = read([*bodies, body(CLAUDE, summary, ["ok"])])
    assert (result.sessions, causes(result)) == (1, [(3, "compaction")])


def test_a_history_that_the_provider_keeps_is_carried(read):
    def exchange(number, items):
        call = {"type": "function_call", "call_id": f"c{number}", "name": "read"}
        request = {"model": "gpt-4.1", "input": items}
        request["previous_response_id"] = f"resp_{number - 1}" if number else None
        return {"request": request, "response": {"id": f"resp_{number}", "output": [call]}}

    outputs = [{"type": "function_call_output", "call_id": f"c{n}", "output": "ok"} for n in (0, 1)]
    result = read([exchange(0, "Go"), exchange(1, outputs[:1]), exchange(2, outputs[1:])])
    (tool,) = result.tools
    assert (result.sessions, causes(result)) == (1, [])
    assert (tool.name, tool.calls, tool.result_tokens, tool.carried_tokens) == ("read", 3, 2, 3)


def test_bad_lines_are_counted_and_a_copy_is_not(tmp_path):
    good = [json.dumps(body(CHAT, results=RESULTS[:turns])) for turns in range(2)]
    bad = [good[0][9:], '{"messages": [1]}', '{"other": 1}', good[1][:-9]]
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text("\n".join([bad[0], good[0], *bad[1:3], good[1], bad[3]]))
    assert profile(tmp_path / "a.jsonl").histories[0].skipped == 4
    result = profile(tmp_path)
    assert (result.sessions, result.requests) == (1, 2)


def test_a_recording_has_the_bill_and_the_tools(tmp_path):
    model = script(Call(TOOLS[0]), Fail(400), "Done.")
    with Provider(model) as provider, recorder(tmp_path / "run.jsonl", provider.url) as run:
        client = anthropic.Anthropic(base_url=run.url, api_key=KEY)
        client.messages.create(**body(CLAUDE), max_tokens=9)
        with pytest.raises(anthropic.BadRequestError):
            client.messages.create(**body(CLAUDE, results=["refused"]), max_tokens=9)
        client.messages.create(**body(CLAUDE, results=RESULTS[:1]), max_tokens=9)
    result, billed = profile(tmp_path / "run.jsonl"), provider.requests[::2]
    assert (result.sessions, result.requests, result.tools[0].calls) == (1, 2, 1)
    assert result.billed.input == sum(sent.billed for sent in billed) == sum(result.parts.values())
    assert [tool.name for tool in load(tmp_path / "run.jsonl").tools] == list(TOOLS)


def test_a_response_on_the_priority_tier_costs_double(read):
    def dollars(tier):
        response = {"model": "gpt-5.4", "service_tier": tier, "usage": {"prompt_tokens": 900}}
        return read([{"request": body(CHAT), "response": response}]).dollars

    assert dollars("priority") == pytest.approx(2 * dollars("default"))


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events)


GEMINI_USAGE = {"promptTokenCount": 900, "cachedContentTokenCount": 600, "thoughtsTokenCount": 5}
RESPONSES = [
    (
        CLAUDE,
        "/v1/messages?beta=true",
        stream(
            {"message": {"usage": {"input_tokens": 300, "cache_read_input_tokens": 600}}},
            {"usage": {"output_tokens": 20, "input_tokens": None}},
        ),
    ),
    (
        Api.GEMINI,
        "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
        json.dumps(
            [{"usageMetadata": GEMINI_USAGE | {"candidatesTokenCount": n}} for n in (1, 15)]
        ),
    ),
]


@pytest.mark.parametrize(("api", "path", "text"), RESPONSES)
def test_a_har_has_usage_from_streams(tmp_path, api, path, text):
    def entry(second, turns, status=200, path=path):
        sent = body(api, results=RESULTS[:turns]) | ({"model": None} if api is Api.GEMINI else {})
        request = {"method": "POST", "url": f"https://example.com{path}"}
        content = {"encoding": "base64", "text": base64.b64encode(text.encode()).decode()}
        return {
            "startedDateTime": f"2027-01-01T00:00:0{second}Z",
            "request": request | {"postData": {"text": json.dumps(sent)}},
            "response": {"status": status, "content": content},
        }

    entries = [entry(3, 1), entry(1, 0), entry(2, 1, 529), entry(4, 1, path="/count_tokens"), None]
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": entries}}, indent=2))
    result = profile(tmp_path / "a.har")
    assert (result.sessions, result.requests, result.histories[0].skipped) == (1, 2, 1)
    assert result.billed == Usage(1800, 40, 1200) and result.dollars


def spans(with_messages):
    """An agent's run: a request, a tool, and a second request that two layers report."""
    call = {"type": "tool_call", "id": "c", "name": TOOLS[0], "arguments": {}}
    answer = {"type": "tool_call_response", "id": "c", "response": RESULTS[0]}
    messages = [{"role": "user", "parts": [{"type": "text", "content": "Go"}]}]
    messages += [{"role": "assistant", "parts": [call]}, {"role": "tool", "parts": [answer]}]

    def chat(length, tokens):
        own = {"operation.name": "chat", "request.model": "gpt-4.1", "usage.output_tokens": 10}
        own |= {"usage.input_tokens": tokens, "usage.cache_read.input_tokens": 50}
        return own | ({"input.messages": json.dumps(messages[:length])} if with_messages else {})

    return [
        ("2", "1", chat(1, 100)),
        ("3", "1", {"operation.name": "execute_tool", "tool.name": TOOLS[0]}),
        ("5", "4", chat(3, 1510)),
        ("4", "1", chat(3, 1510)),
        ("1", "", {"operation.name": "invoke_agent", "usage.input_tokens": 1610}),
    ]


def as_otlp(key, parent, attributes):
    pairs = [
        {
            "key": f"gen_ai.{name}",
            "value": {f"{'int' if type(v) is int else 'string'}Value": str(v)},
        }
        for name, v in attributes.items()
    ]
    span = {"traceId": "t", "spanId": key, "parentSpanId": parent, "attributes": pairs}
    span["startTimeUnixNano"] = f"179000000{key}000000000"
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})


def as_console(key, parent, attributes):
    span = {"name": "chat", "context": {"trace_id": "t", "span_id": key}, "parent_id": parent}
    span["attributes"] = {f"gen_ai.{name}": value for name, value in attributes.items()}
    return json.dumps(span | {"start_time": f"2027-01-01T00:00:0{key}Z"}, indent=4)


@pytest.mark.parametrize("with_messages", [True, False])
@pytest.mark.parametrize("export", [as_otlp, as_console])
def test_spans_count_each_request_once(tmp_path, export, with_messages):
    text = "\n".join(export(*span) for span in spans(with_messages))
    (tmp_path / "spans.json").write_text(text + "\n" + text[:40])
    result = profile(tmp_path / "spans.json")
    assert (result.sessions, result.requests, result.histories[0].skipped) == (1, 2, 1)
    assert result.billed == Usage(1610, 20, 100)
    (tool,) = result.tools
    assert (tool.name, tool.calls) == (TOOLS[0], 1)
    assert tool.result_tokens == pytest.approx(1400, abs=2)
