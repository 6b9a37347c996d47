"""Whatever becomes of a call, the model gets a result and the provider takes the next request."""

import asyncio
import json

import pytest
from hypothesis import given, strategies as st

from tests.hosts.support import (
    DEFINITIONS,
    ONE_PER_API,
    READS,
    SETUPS,
    echoes,
)
from tests.servers import logged, scripted, survivors
from tests.servers.provider import Call, Search, Stop, script
from tests.servers.provider_request import Request
from tests.servers.provider_rules import check
from tests.support import definition, save_list
from tooltax import Policy, TooltaxError
from tooltax.hosts import Host, most_used

each_api = pytest.mark.parametrize("setup", ONE_PER_API)


def outcomes(chat):
    return [event.outcome for event in chat.events if hasattr(event, "outcome")]


@each_api
def test_bad_calls_in_parallel_each_get_a_result(provider, clients, setup):
    def fails() -> str:
        raise OSError("disk full")

    provider.model = script(
        [
            Call("get_wether", {"city": "Oslo"}),
            Call("get_weather", '{"city": '),
            Call("get_weather", {"city": ["Oslo", "Rome"]}),
            Call("fails"),
            Call("find_tools", {}),
            Call("get_weather", {"city": "Oslo"}),
        ]
    )
    with Host(*echoes(), fails, **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")

    assert outcomes(chat) == ["unknown", "invalid", "invalid", "error", "invalid", "ok"]
    clues = ["nearest: get_weather", "not valid JSON", "city", "disk full", "`query`", "Oslo"]
    for clue, result in zip(clues, provider.requests[-1].results, strict=True):
        assert clue in result


@each_api
def test_a_call_that_was_cut_off_is_not_made(provider, clients, setup):
    provider.model = script([Call("list_invoices"), Call("delete_invoice", {"number": 1}), Stop()])
    with Host(*echoes(), **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")

    assert outcomes(chat) == ["ok", "invalid"]
    assert "before this call was complete" in provider.requests[-1].results[-1]


def test_the_hosts_own_refusals_reach_the_listeners(provider, clients):
    provider.model = script([Call("find_recipe"), Call("list_invoices"), Stop()])
    with Host(*echoes()) as host:
        heard, chat = [], host.conversation()
        host.toolbox.listeners.append(heard.append)
        clients.run(host, chat, "Hello", only=["list_invoices"])

    assert heard == chat.events and outcomes(chat) == ["refused", "invalid"]
    assert {event.conversation for event in heard} == {chat.id}


def test_a_response_that_failed_its_schema_is_discarded_with_all_its_calls():
    calls = [{"type": "tool_use", "id": n, "name": "list_invoices", "input": {}} for n in "ab"]
    with Host(*echoes()) as host:
        chat = host.conversation()
        chat.receive({"content": calls, "stop_reason": "schema_enforcement_failed"})

    assert (chat.events, chat.messages, chat.cut_off, chat.pending) == ([], [], True, False)


@pytest.mark.parametrize("status", ["failed", "cancelled", "in_progress"])
def test_the_last_call_of_an_unfinished_response_is_not_made(status):
    call = {"type": "function_call", "call_id": "1", "name": "list_invoices", "arguments": "{}"}
    with Host(*echoes(), model="gpt-5.6") as host:
        chat = host.conversation()
        chat.receive({"output": [call], "status": status})

    assert (outcomes(chat), chat.cut_off) == (["invalid"], True)


def test_reads_run_side_by_side_and_writes_in_order(provider, clients):
    both, order = asyncio.Barrier(2), []

    async def meet():
        await asyncio.wait_for(both.wait(), 60)

    async def write(number):
        for _ in range(10 - number):
            await asyncio.sleep(0)
        order.append(number)

    tools = (definition("meet", hints=READS), meet), (definition("write", number="integer"), write)
    provider.model = script([Call("meet")] * 2, [Call("write", {"number": n}) for n in (1, 2, 3)])
    with Host(*tools) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")

    assert outcomes(chat) == ["ok"] * 5
    assert order == [1, 2, 3]


def test_a_live_server_is_read_only_survives_a_crash_and_ends(provider, clients, tmp_path):
    tools = [definition("look", hints=READS, crash="boolean"), definition("erase")]
    log = tmp_path / "log"
    server = scripted(tools=save_list(tmp_path / "tools.json", tools), log=log)
    provider.model = script(Call("erase"), Call("look", {"crash": True}), Call("look"))
    with Host(server, way="deferred", log_usage=True) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")
        assert "erase" not in json.dumps(host.tools)

    assert outcomes(chat) == ["refused", "lost", "ok"]
    assert logged(log, "method").count("tools/call") == 2
    assert not survivors(log)
    assert most_used(5) == ["test__look"]
    with pytest.raises(TooltaxError, match="closed"):
        chat.ask("Hello")


@pytest.mark.parametrize(
    ("access", "expected"),
    [(None, "ok unknown ok"), ("read-write", "ok ok ok"), ("read-only", "ok refused refused")],
)
def test_functions_beside_a_server_lift_none_of_its_guards(
    provider, clients, tmp_path, access, expected
):
    tools = [definition("look", hints=READS), definition("erase")]
    server = scripted(tools=save_list(tmp_path / "tools.json", tools))
    calls = ("test__look", "test__erase", "functions__note")
    provider.model = script([Call(name, as_written=True) for name in calls])
    with Host(server, (definition("note"), lambda: "Noted."), access=access) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")

    assert outcomes(chat) == expected.split()


async def _agrees(tool, arguments):
    return arguments == {"number": 1}


@pytest.mark.parametrize(
    ("confirm", "outcome"),
    [
        (_agrees, "ok"),
        (lambda tool, arguments: tool.name == "delete_invoice", "ok"),
        (lambda *_: "no", "unconfirmed"),
        (lambda *_: 1 / 0, "unconfirmed"),
        (None, "unconfirmed"),
    ],
)
def test_only_a_yes_confirms(provider, clients, confirm, outcome):
    provider.model = script(Call("delete_invoice", {"number": 1}))
    policy = Policy(access="read-write", confirm=("delete_invoice",))
    with Host(*echoes(), policy=policy, confirm=confirm) as host:
        chat = host.conversation()
        clients.run(host, chat, "Hello")

    assert outcomes(chat) == [outcome]


@pytest.mark.parametrize("setup", [*ONE_PER_API, "chat-growing"])
def test_a_search_tells_of_what_is_switched_off_or_down(provider, clients, tmp_path, setup):
    saved = save_list(tmp_path / "office.json", DEFINITIONS)
    provider.model = script(Search("Delete an invoice for good"))
    with Host(saved, scripted("exit", name="broken"), **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")

    told = json.dumps(provider.requests[-1].history[1:])
    assert "switched off: office__delete_invoice" in told
    assert "broken is unavailable" in told
    assert not provider.requests[-1].sees("delete_invoice")


def test_no_server_at_all_is_an_error_at_the_start():
    with pytest.raises(TooltaxError, match="No server could be read"), Host(scripted("exit")):
        pass


@pytest.mark.parametrize("setup", SETUPS)
def test_a_denied_tool_is_never_shown_or_called(provider, clients, setup):
    provider.model = script(Call("delete_invoice", {"number": 1}))
    policy = Policy(access="read-write", deny=("delete_*",))
    with Host(*echoes(), policy=policy, **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, "Delete an invoice for good")

    assert "delete_invoice" not in json.dumps(provider.requests[0].body)
    assert outcomes(chat) == ["unknown"]


_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["query", "name", "arguments", "server", "limit", "city"]), inner
        )
    ),
    max_leaves=5,
)
_names = st.sampled_from(["find_tools", "call_read_tool", "get_weather", "tracker_issues_list", ""])


@pytest.mark.parametrize("way", ["meta", "growing"])
def test_no_call_raises_or_spoils_the_history(way):
    with Host(*echoes(), model="local", way=way) as host:

        @given(st.lists(st.tuples(_names, _json | _json.map(json.dumps)), min_size=1, max_size=3))
        def holds(written):
            chat = host.conversation([{"role": "user", "content": "Hello"}])
            calls = [{"function": {"name": name, "arguments": given}} for name, given in written]
            results = chat.receive({"choices": [{"message": {"tool_calls": calls}}]})
            assert len(results) == len(calls)
            check(Request("openai-chat", chat.request(), {}))
            for call in chat.messages[1]["tool_calls"]:
                assert isinstance(json.loads(call["function"]["arguments"]), dict)

        holds()
