import json
import statistics
import sys

import pytest
from hypothesis import given, strategies as st

import tooltax
from benchmarks.tokens import billed_errors
from tests.support import definition
from tooltax.cost import TokenCounter, count_request
from tooltax.errors import TooltaxError
from tooltax.providers import Api, to_wire, wire_tools

STOCK = definition("stock", "How many are left.", required=["item"], item="string")
HELLO = [{"role": "user", "content": "Hello"}]
LONG = "plenty of words " * 100


def test_recorded_requests_are_counted_as_billed(data):
    errors = billed_errors(data)
    for provider in ["OpenAI"] + ["Claude"] * (sys.version_info >= (3, 12)):
        assert statistics.median(errors[provider]) <= 0.001
        assert max(errors[provider]) <= 0.04
    assert statistics.median(errors["Gemini"]) <= 0.05


def test_a_greeting_costs_what_openai_documents():
    body = {"model": "gpt-4o", "messages": HELLO}
    assert tooltax.count_request(body, api="openai-chat").tokens == 8
    assert count_request(json.dumps(body), "openai-chat").tokens == 8
    assert count_request({"model": "gpt-4o", "input": "Hello"}, "openai-responses").tokens == 8


def conversation(api, system="S", question="Q", argument="A", result="R"):
    arguments = {"item": argument}
    call = {"name": "stock", "arguments": json.dumps(arguments)}
    asked = {"role": "user", "content": question}
    used = {"type": "tool_use", "id": "1", "name": "stock", "input": arguments}
    answered = {"type": "tool_result", "tool_use_id": "1", "content": result}
    return {"tools": wire_tools([STOCK], api)} | {
        Api.ANTHROPIC: {
            "system": [{"type": "text", "text": system}],
            "messages": [
                asked,
                {"role": "assistant", "content": [used]},
                {"role": "user", "content": [answered]},
            ],
        },
        Api.OPENAI_CHAT: {
            "messages": [
                {"role": "developer", "content": system},
                asked,
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [{"id": "1", "function": call}],
                },
                {"role": "tool", "tool_call_id": "1", "content": result},
            ]
        },
        Api.OPENAI_RESPONSES: {
            "instructions": system,
            "input": [
                asked,
                {"type": "function_call", "call_id": "1", **call},
                {"type": "function_call_output", "call_id": "1", "output": result},
            ],
        },
        Api.GEMINI: {
            "system_instruction": {"parts": [{"text": system}]},
            "contents": [
                question,
                {"parts": [{"functionCall": {"name": "stock", "args": arguments}}]},
                {"parts": [{"function_response": {"name": "stock", "response": {"r": result}}}]},
            ],
        },
    }[api]


@pytest.mark.parametrize("api", Api)
@pytest.mark.parametrize("part", ["system", "question", "argument", "result"])
def test_every_part_of_a_conversation_counts(api, part):
    short, long = (count_request(conversation(api, **change), api) for change in ({}, {part: LONG}))
    assert 295 <= long.tokens - short.tokens <= 600
    assert long.uncounted == ()
    assert "assuming" in long.method


# Tokens that a second request was billed more than the first, in recordings of pydantic/pydantic-ai
# (test_native_output), charmbracelet/fantasy (openai-gpt-5/tool) and langchain-ai/langchain
# (test_agent_loop).
@pytest.mark.parametrize(
    ("model", "name", "arguments", "output", "billed"),
    [
        ("gpt-4o", "get_user_country", "{}", "Mexico", 19),
        ("gpt-5", "weather", '{"location":"Florence, Italy"}', "40 C", 29),
        ("gpt-5.4", "get_weather", '{"location":"San Francisco, CA"}', "It's sunny.", 35),
    ],
)
def test_a_call_and_its_result_cost_what_was_billed(model, name, arguments, output, billed):
    turn = [
        {"type": "function_call", "call_id": "1", "name": name, "arguments": arguments},
        {"type": "function_call_output", "call_id": "1", "output": output},
    ]
    before, after = (
        count_request({"input": items}, "openai-responses", model).tokens
        for items in (HELLO, HELLO + turn)
    )
    assert after - before == billed


def test_later_gpt_models_pay_for_replies_single_calls_and_each_tool():
    def count(model, **body):
        return count_request({"input": HELLO} | body, "openai-responses", model).tokens

    said = [*HELLO, {"role": "assistant", "content": "Hello"}]
    assert count("gpt-5.4", input=said) - count("gpt-5.4", input=HELLO * 2) == 2
    tools = wire_tools([STOCK, definition("count")], Api.OPENAI_RESPONSES)
    usual = count("gpt-5.4", tools=tools)
    assert count("gpt-5.4", tools=tools, parallel_tool_calls=False) == usual + 78
    assert count("gpt-6.2-sol", tools=tools) == usual + 20
    assert TokenCounter("gpt-6.2-sol").total([STOCK]) == TokenCounter("gpt-5.4").total([STOCK]) + 10


def test_forcing_a_call_lengthens_claudes_hidden_prompt():
    body = {
        "model": "claude-opus-5",
        "messages": HELLO,
        "tools": wire_tools([STOCK], Api.ANTHROPIC),
    }
    forced = count_request(body | {"tool_choice": {"type": "any"}}, "anthropic")
    assert forced.tokens - count_request(body, "anthropic").tokens == 406 - 286


def test_a_deferred_tool_costs_nothing_until_it_is_referred_to():
    def count(tool, content):
        result = {"type": "tool_result", "tool_use_id": "1", "content": content}
        tools = [to_wire(definition("find"), Api.ANTHROPIC), tool | {"defer_loading": True}]
        body = {"tools": tools, "messages": [{"role": "user", "content": [result]}]}
        return count_request(body, "anthropic").tokens

    stock = to_wire(STOCK, Api.ANTHROPIC)
    assert count(stock | {"description": LONG}, []) == count(stock, [])
    loaded = count(stock, [{"type": "tool_reference", "tool_name": "stock"}]) - count(stock, [])
    assert loaded == TokenCounter().tools([STOCK])[0].total + 9


def test_claude_bills_a_tool_that_a_message_adds_by_name_or_in_full():
    stock = to_wire(STOCK, Api.ANTHROPIC)

    def count(*added):
        blocks = [{"type": "tool_addition", "tool": tool} for tool in added]
        messages = [*HELLO, {"role": "system", "content": blocks}]
        body = {"tools": [stock | {"defer_loading": True}], "messages": messages}
        return count_request(body, "anthropic")

    named = count({"type": "tool_reference", "name": "stock"})
    assert named == count({"type": "tool_definition", "definition": stock})
    assert named.tokens - count().tokens == TokenCounter().tools([STOCK])[0].total + 37
    assert named.uncounted == () != count({"type": "mcp_toolset_reference"}).uncounted


def function(name, description, parameter):
    tool = definition(name, description, required=[parameter], **{parameter: "string"})
    return to_wire(tool, Api.OPENAI_RESPONSES)


def said(*texts):
    return [
        {"role": role, "content": text}
        for role, text in zip(("user", "assistant", "user"), texts, strict=False)
    ]


# The bills in the next two tests are from recordings of pydantic/pydantic-ai:
# test_supported_model_calls_additional_tool, test_openai_hosted_tool_search_stateless_continuation.
def test_additional_tools_cost_what_was_billed():
    tool = function("lookup_refund_policy", "Look up the refund policy for an order.", "order_id")
    items = said(
        "Call lookup_refund_policy with order_id order-123. Do not answer directly.",
        "I will load the refund capability.",
    )
    items.append({"type": "additional_tools", "role": "developer", "tools": [tool]})
    count = count_request({"input": items}, "openai-responses", "gpt-5.6")
    assert (count.tokens, count.uncounted) == (160, ())


def test_openais_search_is_billed_only_while_something_is_left_to_find():
    rate = function("get_exchange_rate", "Look up an exchange rate.", "pair")
    first, *rest = said(
        'Use hosted tool search to load get_exchange_rate. Do not call it yet. Reply only with "loaded".',  # noqa: E501
        "loaded",
        'Call get_exchange_rate with pair="USD/EUR". Do not search again.',
    )
    call = {"type": "tool_search_call", "arguments": {"queries": ["get_exchange_rate"]}}
    items = [first, call, {"type": "tool_search_output", "tools": [rate]}, *rest]

    def count(*deferred):
        tools = [{"type": "tool_search"}, *(tool | {"defer_loading": True} for tool in deferred)]
        return count_request({"input": items, "tools": tools}, "openai-responses", "gpt-5.4")

    assert (count(rate).tokens, count(rate).uncounted) == (pytest.approx(220, abs=4), ())
    more = count(rate, function("stock", "How many are left.", "item"))
    assert more.tokens > 220 + 360
    assert "hosted tool search" in more.uncounted[0]


def test_a_clients_search_on_openai_lists_nothing_and_repeats_a_found_description():
    wordy = function("stock", LONG, "item") | {"defer_loading": True}
    search = {"type": "tool_search", "execution": "client", "description": "Finds tools."}

    def count(declared=(), found=()):
        items = [*HELLO, {"type": "tool_search_output", "tools": found}]
        body = {"input": items, "tools": [search, *declared]}
        return count_request(body, "openai-responses").tokens

    assert count(declared=[wordy]) == count()
    assert 700 < count(found=[wordy]) - count() < 740


def test_openai_shows_a_deferred_function_but_not_one_in_a_namespace():
    def count(tool):
        return count_request({"input": "Hello", "tools": [tool]}, "openai-responses").tokens

    wordy = {"type": "function", "name": "f", "description": LONG, "defer_loading": True}
    assert count(wordy) > 300 > count({"type": "namespace", "name": "n", "tools": [wordy]})


@pytest.mark.parametrize(
    ("api", "body", "named"),
    [
        ("anthropic", {"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "image"),
        ("anthropic", {"tools": [{"type": "bash_20250124", "name": "bash"}]}, "bash"),
        ("anthropic", {"messages": HELLO, "mcp_servers": [{"name": "docs"}]}, "mcp_servers"),
        ("openai-chat", {"messages": [{"role": "user", "content": [{"type": "file"}]}]}, "file"),
        ("openai-responses", {"input": "Hello", "previous_response_id": "r"}, "earlier turns"),
        ("openai-responses", {"input": [{"type": "reasoning"}]}, "reasoning"),
        ("openai-responses", {"input": "Hello", "tools": [{"type": "web_search"}]}, "web_search"),
        ("gemini", {"contents": [{"parts": [{"inline_data": {}}]}]}, "inlineData"),
        ("gemini", {"contents": "Hello", "tools": [{"googleSearch": {}}]}, "googleSearch"),
        ("gemini", {"contents": "Hello", "cachedContent": "c"}, "cached"),
    ],
)
def test_what_cannot_be_counted_is_named(api, body, named):
    [uncounted] = count_request(body, api).uncounted
    assert named in uncounted


@pytest.mark.parametrize(
    ("body", "api", "cause"),
    [
        ({"messages": HELLO}, "openai", "Unknown API"),
        ([], "anthropic", "not an object"),
        ("{", "anthropic", "line 1"),
        ({}, "anthropic", "no 'messages'"),
        ({"messages": HELLO}, "gemini", "takes 'contents'"),
        ({"messages": "Hello"}, "anthropic", "list of objects"),
        ({"messages": [{"content": {1, 2}}]}, "anthropic", "type set"),
        ({"messages": HELLO, "model": 4}, "anthropic", "model must be"),
        ({"messages": HELLO, "tools": [{"input_schema": {}}]}, "anthropic", "no name"),
        ("[" * 100_000, "anthropic", "too deeply"),
    ],
    ids=range(10),
)
def test_a_bad_body_is_refused_with_its_cause(body, api, cause):
    with pytest.raises(TooltaxError, match=cause):
        count_request(body, api)


def places(value):
    steps = value if isinstance(value, dict) else range(len(value))
    for step in steps:
        yield value, step
        if isinstance(value[step], dict | list):
            yield from places(value[step])


@pytest.mark.parametrize("api", Api)
@given(junk=st.sampled_from([None, 1, True, "x", [], [1], [{}], [[]], {}, {"type": []}]))
def test_junk_anywhere_gives_a_count_or_a_message(api, junk):
    body = conversation(api)
    for holder, step in list(places(body)):
        kept, holder[step] = holder[step], junk
        try:
            assert count_request(body, api).tokens > 0
        except TooltaxError as error:
            assert "Cannot count" in str(error)
        holder[step] = kept
