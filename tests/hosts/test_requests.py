"""Requests that a provider would refuse or bill twice, unless the host takes care."""

import json

import anthropic
import openai
import pytest

from tests.hosts.support import ONE_PER_API, QUESTIONS, SETUPS, echoes, wanting
from tests.servers.provider import Call, Search, script
from tests.trials.support import run_sweep, shard_model
from tooltax import Policy, TooltaxError
from tooltax.hosts import Host

FORCING = {
    "claude": {"model": "claude-opus-5", "way": "deferred"},
    "claude-hosted": {"model": "claude-opus-5", "way": "provider"},
    "gpt-5.4": {"model": "gpt-5.4", "way": "deferred"},
    **{name: SETUPS[name] for name in SETUPS if "claude" not in name or "meta" in name},
}


def forcing(api, name):
    if api == "openai-chat":
        return {"type": "function", "function": {"name": name}}
    return {"type": "tool" if api == "anthropic" else "function", "name": name}


@pytest.mark.parametrize("asks", [False, True])
@pytest.mark.parametrize("answered", [0, 1])
@pytest.mark.parametrize("setup", ONE_PER_API)
def test_open_calls_are_answered_and_not_made_again(provider, clients, setup, answered, asks):
    provider.model = script([Call("delete_invoice", {"number": 1}), Search("recipe")])
    with Host(*echoes(), eager=["delete_invoice"], **SETUPS[setup]) as host:
        chat = host.conversation()
        chat.ask("Hello")
        results = chat.receive(clients.send(host, chat.request()))
        stored = json.loads(json.dumps(chat.messages[: -len(results)]))
        if answered and host.api == "anthropic":
            stored.append({"role": "user", "content": results[0]["content"][:1]})
        elif answered:
            stored.append(results[0])

        chat = host.conversation(stored)
        assert chat.pending
        if asks:
            chat.ask("Good morning!")
        chat.receive(clients.send(host, chat.request()))

    assert json.dumps(provider.requests[-1].history).count("may or may not") == 2 - answered
    assert chat.text == "Done." and not any(hasattr(event, "outcome") for event in chat.events)


@pytest.mark.parametrize("question", ["Hello", "List bug reports"])
@pytest.mark.parametrize("setup", FORCING)
def test_a_hidden_tool_can_be_forced(provider, clients, setup, question):
    provider.model = script(Call("tracker_issues_list", as_written=True))
    with Host(*echoes(), **FORCING[setup]) as host:
        chat = host.conversation()
        chat.ask(question)
        choice = forcing(host.api, "functions__tracker.issues/list")
        chat.receive(clients.send(host, chat.request(tool_choice=choice)))
        chat.receive(clients.send(host, chat.request()))
        clients.send(host, chat.request(tool_choice=choice))
        first, second, _ = provider.requests
        assert second.tools == host.tools

    assert first.body["tool_choice"] == forcing(host.api, "tracker_issues_list")
    assert chat.events[-1].outcome == "ok"


def test_a_tool_that_was_called_in_a_namespace_can_be_forced(provider, clients):
    provider.model = script(Call("get_weather", {"city": "Oslo"}))
    with Host(*echoes(), **FORCING["gpt-5.4"]) as host:
        chat = host.conversation()
        clients.run(host, chat, QUESTIONS["get_weather"])
        clients.run(host, chat, "Again", tool_choice=forcing(host.api, "get_weather"))

    assert '"namespace"' in json.dumps(chat.messages) and chat.text == "Done."


@pytest.mark.parametrize("setup", ["claude", "responses"])
def test_forcing_a_loaded_tool_keeps_the_cache(provider, clients, setup):
    with Host(*echoes(), **FORCING[setup]) as host:
        choice = forcing(host.api, "get_weather")
        clients.run(host, host.conversation(), QUESTIONS["get_weather"], tool_choice=choice)
        assert provider.requests[0].tools == host.tools


def test_a_choice_may_allow_hidden_tools_but_no_denied_one(provider, clients):
    allowed = [forcing("openai-responses", name) for name in ("get_weather", "find_recipe")]
    choice = {"type": "allowed_tools", "mode": "required", "tools": allowed}
    policy = Policy(access="read-write", deny=("delete_*",))
    with Host(*echoes(), policy=policy, **SETUPS["responses-hosted"]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello", tool_choice=choice)
        with pytest.raises(TooltaxError, match="delete_invoice"):
            chat.request(tool_choice=forcing(host.api, "delete_invoice"))

    assert provider.requests[0].callable.keys() == {"get_weather", "find_recipe"}


@pytest.mark.parametrize("resumes", [False, True])
@pytest.mark.parametrize("field", ["previous_response_id", "conversation"])
@pytest.mark.parametrize("model", ["gpt-5.6", "gpt-6.2-sol"])
def test_what_openai_has_stored_is_not_sent_again(provider, clients, model, field, resumes):
    state = {"conversation": f"conv_{model}_{resumes}"} if field == "conversation" else {}
    with Host(*echoes(), model=model, way="deferred") as host:
        chat = host.conversation()
        for tool in ("get_weather", "find_recipe"):
            provider.model = wanting(tool, {"city": "Oslo"}, tool)
            chat = host.conversation(chat.messages) if resumes else chat
            chat.ask(QUESTIONS[tool])
            while chat.pending:
                response = clients.send(host, chat.request(system="Be brief.", **state))
                chat.receive(response)
                state = state if field == "conversation" else {field: response.id}

    last = provider.requests[-1]
    assert [item["type"] for item in last.body["input"]] == ["function_call_output"]
    asked = [prompt.splitlines()[0] for prompt in last.prompts]
    assert asked == [QUESTIONS["get_weather"], QUESTIONS["find_recipe"]]
    seen = json.dumps([last.history, last.body.get("instructions")]).count("Be brief.")
    assert seen == 1


def test_a_stored_system_prompt_is_replaced_by_sending_the_turns_again(provider, clients):
    with Host(*echoes(), model="gpt-6.2-sol") as host:
        chat = host.conversation()
        chat.ask("Hello")
        chat.receive(response := clients.send(host, chat.request(system="It is Monday.")))
        clients.run(host, chat, "Hi", system="It is Tuesday.", previous_response_id=response.id)

    last = provider.requests[-1]
    assert last.prompts == ["Hello", "Hi"] and "Monday" not in json.dumps(last.history)


@pytest.mark.parametrize("model", ["gpt-5.6", "gpt-6.2-sol", "gpt-6.3-astra", "gpt-7"])
def test_the_system_prompt_is_read_from_the_cache(provider, clients, model):
    with Host(*echoes(), model=model) as host:
        chat = host.conversation()
        for _ in range(2):
            clients.run(host, chat, "Hello", system="Be brief. " * 2000)

    assert chat.usage[-1].cache_read > 5000


@pytest.mark.parametrize("model", ["gpt-5.6", "gpt-5.6-luna", "gpt-6-sol", "gpt-6.1-terra"])
def test_reasoning_is_off_where_chat_completions_needs_that(provider, clients, caplog, model):
    with Host(*echoes(), model=model, api="openai-chat") as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")
        with pytest.raises(TooltaxError, match=r"'high'\. Use the API openai-responses"):
            chat.request(reasoning_effort="high")
        with pytest.raises(openai.BadRequestError, match="reasoning_effort"):
            clients.send(host, chat.request() | {"reasoning_effort": openai.omit})

    assert "only with reasoning_effort 'none'" in caplog.text


@pytest.mark.parametrize("model", ["gpt-6-astra", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6.3-astra"])
def test_a_model_that_always_reasons_needs_responses_or_a_router(model):
    with pytest.raises(TooltaxError, match="cannot stop reasoning"):
        Host(*echoes(), model=model, api="openai-chat")
    with Host(*echoes(), model=f"openai/{model}", api="openai-chat") as host:
        assert "reasoning_effort" not in host.conversation().request()


def test_claude_is_sent_no_sampling_settings(provider, clients, caplog):
    with Host(*echoes(), model="claude-sonnet-4-6") as host:
        chat = host.conversation()
        for _ in range(2):
            clients.run(host, chat, "Hello", temperature=0, top_k=5)
        with pytest.raises(anthropic.BadRequestError, match="temperature"):
            clients.send(host, chat.request(extra_body={"temperature": 0}))

    assert caplog.text.count("refuses temperature") == 1


def test_dropping_blank_text_joins_no_thinking(provider, clients):
    first, second, third, fourth = (
        {"type": "thinking", "thinking": "Hm", "signature": mark} for mark in "abcd"
    )
    blank, said = ({"type": "text", "text": text} for text in ("\n", "So."))
    with Host(*echoes(), model="claude-sonnet-4-6") as host:
        chat = host.conversation()
        chat.ask("Hello")
        chat.receive({"content": [first, blank, second, third, said, blank, fourth, said]})
        assert chat.messages[-1]["content"] == [first, said, fourth, said]
        assert chat.text == "\nSo.\nSo."
        clients.run(host, chat, "Go on")


@pytest.mark.parametrize("setup", ONE_PER_API)
def test_a_result_that_the_user_removes_is_replaced(provider, clients, setup):
    provider.model = script(Call("list_invoices"))
    with Host(*echoes(), **SETUPS[setup] | {"way": "static"}) as host:
        chat = host.conversation()
        chat.ask("Hello")
        chat.receive(clients.send(host, chat.request()))
        chat.request()
        chat.messages.pop()
        clients.send(host, chat.request())

    assert "may or may not" in provider.requests[-1].results[0]


def test_the_user_may_append_the_sdks_own_objects(provider, clients):
    said = anthropic.types.TextBlock(type="text", text="Hi")
    with Host(*echoes(), model="claude-sonnet-4-6", way="deferred") as host:
        chat = host.conversation([{"role": "user", "content": "Hello"}])
        chat.messages.append({"role": "assistant", "content": [said]})
        clients.run(host, chat, QUESTIONS["get_weather"])

    assert chat.text == "Done."


@pytest.mark.parametrize(
    ("model", "api"),
    [
        ("claude-sonnet-4-6", "anthropic"),
        ("gpt-5.6", "openai-chat"),
        ("gpt-6.2-sol", "openai-responses"),
    ],
)
def test_a_trial_sends_nothing_that_is_refused(provider, tmp_path, model, api):
    provider.model = shard_model
    result = run_sweep(provider, tmp_path, {"counts": (3,)}, tools=3, model=model, api=api)

    assert result.counts[0].correct == 3 and not provider.refusals
    assert not any("instructions" in request.body for request in provider.requests)
