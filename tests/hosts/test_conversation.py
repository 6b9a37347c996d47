"""Whole conversations, through the real SDKs."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import anthropic
import openai
import pytest

from tests.hosts.support import ONE_PER_API, QUESTIONS, SETUPS, echoes, wanting
from tests.servers.provider import Call, Search, script
from tooltax import TooltaxError, load
from tooltax.catalog import ToolCall
from tooltax.hosts import AsyncHost, Host, PrefetchEvent
from tooltax.runtime import SearchEvent

PREFETCHING = [name for name, one in SETUPS.items() if one["way"] not in ("provider", "static")]


def kinds(chat):
    return [ToolCall if isinstance(event, ToolCall) else type(event) for event in chat.events]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("setup", SETUPS)
def test_a_hidden_tool_is_found_and_called(provider, clients, setup, stream):
    provider.model = wanting("get_weather", {"city": "Oslo"}, "weather forecast")
    with Host(*echoes(), prefetch=False, **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Do I need an umbrella?", stream, system="Be brief.")

    static = host.toolbox.surface.policy.mode == "static"
    assert kinds(chat) == ([ToolCall] if static else [SearchEvent, ToolCall])
    assert static or "functions__get_weather" in chat.events[0].keys
    assert provider.requests[0].sees("get_weather") == (static or "hosted" in setup)
    last = provider.requests[-1]
    assert json.loads(last.results[-1]) == {"tool": "get_weather", "arguments": {"city": "Oslo"}}
    assert "Be brief." in json.dumps(last.body)
    assert chat.text == "Done."


@pytest.mark.parametrize("setup", PREFETCHING)
def test_five_prefetches_need_no_search_and_each_request_extends_the_last(provider, clients, setup):
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        for tool, question in QUESTIONS.items():
            provider.model = wanting(tool, {"city": "Oslo"}, question)
            clients.run(host, chat, question)

    assert kinds(chat) == [PrefetchEvent, ToolCall] * 5
    assert [event.outcome for event in chat.events[1::2]] == ["ok"] * 5
    for before, after in pairwise(provider.requests):
        assert json.dumps(after.history[: len(before.history)]) == json.dumps(before.history)
        assert json.dumps(after.tools) == json.dumps(before.tools)


@pytest.mark.parametrize("setup", PREFETCHING)
def test_nothing_is_added_to_small_talk_or_added_twice(clients, setup):
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        assert chat.ask("Good morning!") == [{"role": "user", "content": "Good morning!"}]
        assert chat.request()["tools"] == host.tools
        for _ in range(2):
            clients.run(host, chat, QUESTIONS["get_weather"])

    assert [event.keys for event in chat.events] == [(), ("functions__get_weather",), ()]


@pytest.mark.parametrize("setup", ONE_PER_API)
def test_a_tool_is_loaded_again_once_the_messages_that_held_it_are_cut(clients, setup):
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        for _ in range(2):
            chat.messages.clear()
            clients.run(host, chat, QUESTIONS["get_weather"])

    assert [event.keys for event in chat.events] == [("functions__get_weather",)] * 2


@pytest.mark.parametrize("setup", PREFETCHING)
def test_questions_in_a_row_and_content_blocks(provider, clients, setup):
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        kind = "input_text" if host.api == "openai-responses" else "text"
        chat.ask([{"type": kind, "text": QUESTIONS["get_weather"]}])
        clients.run(host, chat, QUESTIONS["find_recipe"])

    (request,) = provider.requests
    assert request.sees("get_weather") and request.sees("find_recipe")


@pytest.mark.parametrize("setup", ["claude-addition", "responses", "chat-growing"])
def test_a_search_for_what_is_loaded_says_so(provider, clients, setup):
    provider.model = script([Search("weather forecast"), Search("weather forecast, recipe")])
    with Host(*echoes(), prefetch=False, **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")

    last = provider.requests[-1]
    assert last.sees("get_weather") and last.sees("find_recipe")
    assert "callable already: get_weather." in json.dumps(last.history)


@pytest.mark.parametrize("setup", ["claude-addition", "responses", "chat-growing", "chat-static"])
def test_fitted_names_and_parameters_are_mapped_back(provider, clients, setup):
    def model(request):
        if "tracker_issues_list" not in request.callable:
            return Search("bug reports")
        shown = request.callable["tracker_issues_list"]
        (key,) = (shown.get("input_schema") or shown["parameters"])["properties"]
        done = any("tracker.issues" in result for result in request.results)
        return "Done." if done else Call("tracker_issues_list", {key: "7"})

    provider.model = model
    with Host(*echoes(), **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")

    echo = json.loads(provider.requests[-1].results[-1])
    assert echo == {"tool": "tracker.issues/list", "arguments": {"filter[id]": "7"}}


@pytest.mark.parametrize("setup", ["claude-addition", "responses", "chat-meta", "chat-growing"])
def test_a_narrowed_turn_keeps_its_tools_and_refuses_other_calls(provider, clients, setup):
    provider.model = script([Call("find_recipe"), Call("list_invoices")])
    with Host(*echoes(), eager=["list_invoices", "find_recipe"], **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello", only=["list_invoices"])
        assert provider.requests[0].tools == host.tools
        assert "tool_choice" not in chat.request(only=["get_weather"])

    assert [event.outcome for event in chat.events[1:]] == ["refused", "ok"]
    choice = provider.requests[0].body.get("tool_choice")
    assert ("list_invoices" in json.dumps(choice)) == (setup in ("responses", "chat-meta"))


@pytest.mark.parametrize("setup", ["claude-addition", "responses"])
def test_an_exact_name_loads_that_tool_alone_and_no_text(provider, clients, setup):
    provider.model = script(Search("list_invoices"))
    with Host(*echoes(), **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")

    last = provider.requests[-1]
    assert last.callable.keys() - {"find_tools"} == {"list_invoices"}
    assert (last.prompts, last.results) == (["Hello"], [""])


def test_a_search_that_is_called_as_a_function_loads_all_the_same(provider, clients):
    provider.model = script(Call("find_tools", {"query": "weather forecast"}))
    with Host(*echoes(), **SETUPS["responses"]) as host:
        clients.run(host, host.conversation(), "Hello")

    assert provider.requests[-1].sees("get_weather")
    assert provider.requests[-1].results == ["Now callable: get_weather."]


def test_the_beta_joins_those_of_the_user(provider, clients):
    with Host(*echoes(), **SETUPS["claude-addition"]) as host:
        chat = host.conversation()
        chat.ask(QUESTIONS["get_weather"])
        clients.send(host, chat.request(extra_headers={"Anthropic-Beta": "mine"}))
        clients.anthropic.beta.messages.create(**chat.request(max_tokens=9, betas=["mine"]))

    betas = [request.headers["anthropic-beta"] for request in provider.requests]
    assert betas == ["mine,mid-conversation-tool-changes-2026-07-01"] * 2


def test_a_call_that_ollama_dropped_lists_the_prefetched_tools_once(caplog):
    usage = {"prompt_tokens": 400, "completion_tokens": 36}
    silence = {"choices": [{"message": {"content": ""}, "finish_reason": "stop"}], "usage": usage}
    with Host(*echoes(), **SETUPS["chat-growing"]) as host:
        chat = host.conversation()
        asked = chat.ask(QUESTIONS["get_weather"])
        assert chat.request()["tools"] == host.tools
        chat.receive(silence)
        assert chat.pending and chat.messages == asked and "wrote" not in caplog.text
        assert chat.request()["tools"][-1]["function"]["name"] == "get_weather"
        chat.receive(silence)

    assert not chat.pending
    assert "wrote 36 tokens" in caplog.text


@pytest.mark.parametrize("setup", ["claude-addition", "responses"])
def test_a_conversation_goes_on_after_it_was_stopped_mid_thought(provider, clients, setup):
    stopped = {
        "content": [{"type": "thinking", "thinking": "Hm", "signature": "x"}],
        "stop_reason": "max_tokens",
        "output": [{"type": "reasoning", "id": "rs_1", "summary": []}],
        "status": "incomplete",
    }
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        chat.ask(QUESTIONS["get_weather"])
        chat.receive(stopped)
        assert chat.cut_off and not chat.pending
        clients.run(host, chat, "Go on")

    assert provider.requests[-1].sees("get_weather")


def test_only_results_answer_a_turn_whose_server_tool_is_still_running():
    search = {"type": "tool_use", "id": "1", "name": "find_tools"}
    search["input"] = {"query": "weather forecast, recipe"}
    web = {"type": "server_tool_use", "id": "2", "name": "web_search", "input": {}}
    with Host(*echoes(), eager=["get_weather"], **SETUPS["claude-addition"]) as host:
        for content, expected in (([search], 2), ([search, web], 1)):
            (answer,) = host.conversation().receive({"content": content})
            assert len(answer["content"]) == expected


def test_a_history_may_hold_the_sdks_own_objects(provider, clients):
    said = anthropic.types.TextBlock(type="text", text="Hi")
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": [said]}]
    with Host(*echoes(), **SETUPS["claude-addition"]) as host:
        chat = host.conversation(history)
        clients.run(host, chat, QUESTIONS["get_weather"])

    assert chat.messages[1]["content"] == [{"type": "text", "text": "Hi"}]


def test_a_paused_turn_is_pending():
    with Host(*echoes(), **SETUPS["claude-hosted"]) as host:
        chat = host.conversation()
        chat.ask("Hello")
        chat.receive({"content": [{"type": "text", "text": "So"}], "stop_reason": "pause_turn"})
        assert chat.pending
        with pytest.raises(TooltaxError, match="hand over the final message"):
            chat.receive(iter([]))


def test_threads_share_a_host():
    def converse(number):
        chat = host.conversation()
        chat.ask(QUESTIONS["get_weather"])
        chat.request()
        call = {"id": "1", "function": {"name": "get_weather", "arguments": {"city": str(number)}}}
        chat.receive({"choices": [{"message": {"tool_calls": [call]}}]})
        return chat.events[-1].arguments["city"], len(chat.events)

    with Host(*echoes(), **SETUPS["chat-growing"]) as host, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(converse, range(12))) == [(str(n), 2) for n in range(12)]


@pytest.mark.anyio
@pytest.mark.parametrize("setup", ONE_PER_API)
async def test_conversations_at_once_keep_their_own_events(provider, setup):
    def model(request):
        city = request.prompts[0].split()[0]
        steps = [Search("weather forecast"), Call("get_weather", {"city": city}), "Done."]
        return steps[len(request.results)]

    provider.model = model
    claude = anthropic.AsyncAnthropic(base_url=provider.url, api_key="dummy")
    gpt = openai.AsyncOpenAI(base_url=f"{provider.url}/v1", api_key="dummy")
    endpoint, params = {
        "claude-addition": (claude.messages, {"max_tokens": 100}),
        "responses": (gpt.responses, {}),
        "chat-meta": (gpt.chat.completions, {}),
    }[setup]

    async def converse(city):
        chat = host.conversation()
        await chat.ask(city)
        while chat.pending:
            await chat.receive(await endpoint.create(**chat.request(**params)))
        return chat

    async with claude, gpt, AsyncHost(*echoes(), **SETUPS[setup]) as host:
        chats = await asyncio.gather(*(converse(f"Town{number}") for number in range(8)))

    for number, chat in enumerate(chats):
        assert kinds(chat) == [PrefetchEvent, SearchEvent, ToolCall]
        assert chat.events[2].arguments == {"city": f"Town{number}"}
        assert chat.events[2].query == "weather forecast"


@pytest.mark.parametrize("setup", ["claude-addition", "responses", "responses-hosted", "chat-meta"])
def test_no_real_catalog_is_refused(provider, clients, data, setup):
    catalog = load(data / "catalogs")
    with Host(catalog, access="read-write", **SETUPS[setup]) as host:
        chat = host.conversation()
        wanted = [server.tools[0].key for server in catalog.servers]
        turns = [[Search(key, finds=(key,)) for key in wanted], [Call(key) for key in wanted]]
        provider.model = script(*turns) if "hosted" not in setup else script([*turns[0], *turns[1]])
        clients.run(host, chat, "Hello")

    assert [event.key for event in chat.events if isinstance(event, ToolCall)] == wanted
    assert not provider.refusals
