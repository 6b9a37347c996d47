"""The one object for each framework, in the real framework, before the local endpoint."""

import asyncio
import itertools
import json
import pickle
import re
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.hosts.drivers import DRIVERS
from tests.hosts.support import READS
from tests.servers.provider import Call, Search, script
from tests.support import definition
from tooltax.errors import TooltaxError
from tooltax.hosts.adapters.core import Core
from tooltax.hosts.adapters.loading import MOST_LOADED, ConversationStep, view_of
from tooltax.hosts.adapters.toolset import loaded_by
from tooltax.policy import Policy
from tooltax.sessions import LogReader

_THINGS = """invoice parcel ticket contract vehicle patient lesson recipe flight hotel sensor camera
    garden payroll survey badge coupon locker podcast trophy"""
_VERBS = "list count export inspect audit archive cancel renew transfer approve"
THINGS, VERBS = _THINGS.split(), _VERBS.split()
TOOLS = [
    definition(
        f"{verb}_{thing}",
        f"{verb.title()} a {thing}.",
        ["number"],
        READS if verb in VERBS[:5] else None,
        number={"type": "integer", "description": "Its number, without the check digit"},
    )
    for thing, verb in itertools.product(THINGS, VERBS)
]
ONE = {"number": 1}
ROWS = [{"number": number, "state": "open", "owner": f"Owner {number}"} for number in range(300)]

CHAT, RESPONSES = ("openai-chat", "gpt-4.1"), ("openai-responses", "gpt-5.6")
CLAUDE, OLD_CLAUDE = ("anthropic", "claude-opus-5-6"), ("anthropic", "claude-sonnet-4-6")
BY_MESSAGES = [
    ("pydantic_ai", *RESPONSES),
    ("pydantic_ai", *CLAUDE),
    ("pydantic_ai", *OLD_CLAUDE),
    ("langchain", *CLAUDE),
    ("langchain", *RESPONSES),
    ("agents", *RESPONSES),
]
BY_LIST = [("pydantic_ai", *CHAT), ("langchain", *CHAT), ("agents", *CHAT)]
ONE_OF_EACH = [("pydantic_ai", *CHAT), ("langchain", *RESPONSES), ("agents", *RESPONSES)]
everywhere = pytest.mark.parametrize("setup", [*BY_LIST, *BY_MESSAGES], ids=str)
in_each_framework = pytest.mark.parametrize("setup", ONE_OF_EACH, ids=str)

ROOT = Path(__file__).parents[2]
RESUME = """
import asyncio, pickle, sys
from tests.hosts.drivers import DRIVERS

(framework, api, model), url, tools, stored = pickle.load(sys.stdin.buffer)
pairs = [(tool, lambda number: f"Number {number} is cancelled.") for tool in tools]
driver = DRIVERS[framework](url, api, model, pairs, approve=["cancel_ticket"])
asyncio.run(driver.resume(stored, True))
"""
HOME = [sys.executable, "-m", "tooltax.examples", "home"]
UNLOCK = Call("unlock_door", {"door": "front"})

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module", autouse=True)
async def one_loop(anyio_backend):
    """The frameworks share their HTTP clients, whose connections belong to one event loop."""
    yield


@pytest.fixture
def made():
    """The calls that reached a tool."""
    return []


@pytest.fixture
def build(setup, provider, made):
    """Each call builds the agent anew, as another process would."""
    framework, api, model = setup
    pytest.importorskip(framework)

    def function(name):
        def call(**arguments):
            made.append((name, arguments))
            return json.dumps(ROWS, indent=2) if name == "export_invoice" else f"{name} is done."

        return call

    def build(tools=TOOLS[:60], **options):
        pairs = [(tool, function(tool["name"])) for tool in tools]
        return DRIVERS[framework](provider.url, api, model, pairs, **options)

    yield build
    assert provider.refusals == []


def loaded(request):
    return [name for name in request.callable if name not in ("find_tools", "read_result")]


def following_prompts(request):
    """A model that calls the tool of the latest prompt once, and searches if it has to."""
    verb, _, thing = request.prompts[-1].lower().split()[:3]
    name = f"{verb}_{thing}"
    if f"{name} is done." in request.results:
        return "Done."
    return Call(name, ONE) if request.sees(name) else Search(f"{verb} {thing}")


@pytest.mark.parametrize("setup", [BY_LIST[1], BY_MESSAGES[-1], *BY_MESSAGES[:2]], ids=str)
async def test_the_first_request_is_under_a_tenth_and_holds_the_tool(build, provider, setup):
    for search in (None, "tooltax"):
        # Chat Completions takes no more than 128 tools.
        tools = TOOLS[:128] if setup[1] == "openai-chat" and not search else TOOLS
        await build(tools, search=search).run("Renew the contract number 7")

    before, after = provider.requests
    assert after.billed < before.billed * len(TOOLS) / len(before.tools) / 10
    assert after.sees("renew_contract")


@everywhere
async def test_a_search_loads_tools_and_the_framework_makes_the_calls(build, provider, made, setup):
    calls = [Call("audit_parcel", ONE), Call("cancel_parcel", ONE)]
    provider.model = script(Search("audit_parcel, cancel_parcel"), calls, "Both are done.")

    # The endpoint streams Responses without the deltas of text, which two frameworks need.
    stream = setup[0] == "agents" or setup[1:] != RESPONSES
    outcome = await build().run("Good morning", stream=stream)

    assert loaded(provider.requests[0]) == []
    assert loaded(provider.requests[1]) == ["audit_parcel", "cancel_parcel"]
    assert sorted(made) == [("audit_parcel", ONE), ("cancel_parcel", ONE)]
    assert outcome.text == "Both are done."
    assert sorted((call.key, call.outcome, call.searched) for call in LogReader()) == [
        ("functions__audit_parcel", "ok", True),
        ("functions__cancel_parcel", "ok", True),
    ]


@everywhere
async def test_an_approval_pauses_and_resumes_in_a_new_agent(build, provider, made):
    provider.model = script(Search("cancel a ticket"), Call("cancel_ticket", ONE))
    build = partial(build, approve=["cancel_ticket"])

    paused = await build().run("Good morning")
    assert (paused.paused, made) == (["cancel_ticket"], [])
    await build().resume(paused.stored, False)
    assert made == []
    done = await build().resume(paused.stored, True)

    assert (done.text, made) == ("Done.", [("cancel_ticket", ONE)])
    assert provider.requests[-1].tools == provider.requests[1].tools


@in_each_framework
async def test_no_write_is_made_on_a_guess(build, provider, made):
    def model(request):
        if not request.results:
            return [Call("cancel_parcel", ONE, True), Call("count_parcel", ONE, True)]
        text = "".join(request.results).replace("\\", "")  # pydantic-ai sends an error as JSON.
        code = re.search(r'call again with "checked": "(\w+)"', text)[1]
        return Call("cancel_parcel", ONE | {"checked": code}) if len(made) == 1 else "Done."

    provider.model = model
    await build().run("Good morning")

    assert "without the check digit" in "".join(provider.requests[1].results)
    assert loaded(provider.requests[1]) == ["cancel_parcel", "count_parcel"]
    assert made == [("count_parcel", ONE), ("cancel_parcel", ONE)]


@in_each_framework
async def test_the_policy_denies_and_asks(build, provider, made):
    policy = Policy(
        access="read-write", deny=("*_parcel",), confirm=("renew_*",), eager=("renew_ticket",)
    )
    turns = Search("cancel parcel"), Call("cancel_parcel", ONE, True), Call("renew_ticket", ONE)
    provider.model = script(*turns)

    paused = await build(policy=policy).run("Good morning")
    assert (paused.paused, made) == (["renew_ticket"], [])
    await build(policy=policy).resume(paused.stored, False)
    assert made == []
    await build(policy=policy).resume(paused.stored, True)

    assert made == [("renew_ticket", ONE)]
    assert "_parcel" not in json.dumps([provider.requests[2].tools, provider.requests[1].results])
    assert "No tool named 'cancel_parcel'" in provider.requests[2].results[-1]


@in_each_framework
async def test_read_only_access_goes_by_the_hints(build, provider, made):
    provider.model = script([Call("count_ticket", ONE, True), Call("cancel_ticket", ONE, True)])

    await build(access="read-only").run("Cancel the ticket")

    assert made == [("count_ticket", ONE)]
    assert "cancel_ticket" not in json.dumps([request.tools for request in provider.requests])


@in_each_framework
async def test_a_result_is_clipped_and_can_be_read_back(build, provider):
    def model(request):
        if not request.results:
            return Call("export_invoice", ONE)
        id = re.search(r'read_result\(id="(\w+)"', request.results[0])[1]
        reading = Call("read_result", {"id": id, "select": "[299].owner"})
        return reading if len(request.results) == 1 else "Done."

    provider.model = model
    await build(results=300).run("Export the invoice")

    clipped, more = provider.requests[-1].results
    assert len(clipped) < 1_500
    assert "Owner 299" in more
    (call,) = LogReader()
    assert call.result_tokens <= 330 < call.raw_tokens / 10


@pytest.mark.parametrize("setup", BY_LIST, ids=str)
async def test_a_long_conversation_keeps_few_tools(build, provider, made):
    provider.model = following_prompts
    agent, stored = build(TOOLS), None

    for thing in THINGS[:8]:
        stored = (await agent.run(f"Renew the {thing}", stored)).stored

    assert [name for name, _ in made] == [f"renew_{thing}" for thing in THINGS[:8]]
    assert max(len(loaded(request)) for request in provider.requests) <= MOST_LOADED


@pytest.mark.parametrize("setup", BY_MESSAGES, ids=str)
async def test_where_messages_can_add_tools_each_request_extends_the_last(build, provider, made):
    provider.model = following_prompts
    stored = None

    for prompt in ("Renew the ticket", "Audit the parcel"):
        stored = (await build().run(prompt, stored)).stored
    await build(prefetch=True).run("Count the vehicle", stored)

    assert len(made) == 3
    for earlier, later in itertools.pairwise(provider.requests):
        assert later.segments[: len(earlier.segments)] == earlier.segments


@in_each_framework
async def test_one_agent_serves_conversations_at_once(build, provider, made):
    provider.model = following_prompts
    agent = build(prefetch=False)

    await asyncio.gather(*(agent.run(f"Renew the {thing}") for thing in THINGS[:4]))

    assert sorted(name for name, _ in made) == sorted(f"renew_{thing}" for thing in THINGS[:4])
    for request in provider.requests:
        assert loaded(request)[:1] in ([], [f"renew_{request.prompts[0].split()[-1]}"])


@in_each_framework
async def test_a_few_tools_are_simply_listed(build, provider):
    await build(TOOLS[:3]).run("Good morning")

    assert list(provider.requests[0].callable) == [tool["name"] for tool in TOOLS[:3]]


@pytest.mark.parametrize("setup", ONE_OF_EACH[1:], ids=str)
async def test_a_conversation_from_before_tooltax_goes_on(build, provider, made):
    provider.model = following_prompts

    stored = (await build(search=None).run("Renew the ticket")).stored
    await build().run("Audit the parcel", stored)

    assert [name for name, _ in made] == ["renew_ticket", "audit_parcel"]


@in_each_framework
async def test_a_search_in_another_language_is_told_so(build, provider):
    provider.model = script(Search("cancelar el ticket de un cliente"))

    await build().run("Buenos días")

    assert "another language. Search again in English." in provider.requests[1].results[0]


@pytest.mark.parametrize("setup", [("agents", "openai-chat", "claude-opus-5-6")])
async def test_a_model_that_refuses_a_changed_list_gets_it_whole(build, provider, caplog):
    await build().run("Good morning")

    assert len(provider.requests[0].tools) == 60
    assert "every tool is listed" in caplog.text


@pytest.mark.parametrize("setup", [("agents", *RESPONSES)])
class TestAgentsSdk:
    async def test_a_handoff_reaches_an_agent_with_its_own_tools(self, build, provider, made):
        front, back = build(TOOLS[:30]), build(TOOLS[30:60])
        front.agent = front.agent.clone(handoffs=[back.agent.clone(name="Fleet")])
        provider.model = script(Call("transfer_to_fleet"), Call("renew_vehicle", ONE))

        await front.run("Renew the vehicle")

        assert made == [("renew_vehicle", ONE)]
        assert all(len(request.tools) < 13 for request in provider.requests)

    async def test_a_conversation_that_openai_stores_keeps_its_tools(self, build, provider, made):
        provider.model = script(Call("renew_ticket", ONE), "Done.", Call("renew_ticket", ONE))
        agent = build()

        await agent.run("Renew the ticket", auto_previous_response_id=True)
        await agent.run("Once more", previous_response_id=agent.result.last_response_id)

        assert len(made) == 2
        assert len({json.dumps(request.tools) for request in provider.requests}) == 1

    async def test_a_new_process_goes_on_with_a_stored_conversation(self, build, provider, made):
        first, second = build(), build()
        second.agent.model_settings.tool_choice = "renew_ticket"

        provider.model = script(Call("renew_ticket", ONE), "Done.", Call("renew_ticket", ONE))
        await first.run("Renew the ticket")
        await second.run("Once more", previous_response_id=first.result.last_response_id)

        assert len(made) == 2

    async def test_a_search_is_not_the_first_tool_to_stop_on(self, build, provider):
        from tooltax.hosts.adapters.openai_agents import with_tooltax

        driver = build(search=None)
        driver.agent = with_tooltax(driver.agent.clone(tool_use_behavior="stop_on_first_tool"))
        provider.model = script(Search("audit parcel"), Call("audit_parcel", ONE))

        assert (await driver.run("Good morning")).text == "audit_parcel is done."

    async def test_a_tool_that_the_choice_names_is_listed(self, build, provider):
        driver = build()
        driver.agent.model_settings.tool_choice = "audit_parcel"

        await driver.run("Good morning")

        assert loaded(provider.requests[0]) == ["audit_parcel"]

    async def test_a_rule_for_approval_judges_as_before(self, build, provider):
        from agents import function_tool

        async def is_large(_, arguments, __):
            return arguments.get("amount", 0) > 100

        @function_tool(needs_approval=is_large, strict_mode=False)
        def refund(amount: int = 500) -> str:
            """Refund money."""
            return "Refunded."

        for arguments, pauses in (({"amount": 5}, []), ({}, ["refund"])):
            for search in (None, "tooltax"):
                driver = build(search=search)
                driver.agent.tools.append(refund)
                provider.model = script(Call("refund", arguments))
                assert (await driver.run("Refund money")).paused == pauses


@pytest.mark.parametrize(
    "text", ["[tools.a]\nfixed = {b = 1}", '[merge.a]\ntools = ["b", "c"]', 'mode = "brief"']
)
def test_a_policy_that_a_framework_cannot_keep_is_refused(text):
    with pytest.raises(TooltaxError, match="framework"):
        Core(policy=Policy.parse(text))


@pytest.mark.parametrize(("loading", "most"), [("list", 20), ("messages", 36)])
def test_twenty_searches_load_few_tools(loading, most):
    toolset, steps = Core().toolset(TOOLS), [ConversationStep("Hello")]

    for thing in THINGS:
        found = loaded_by(view_of(toolset, steps, loading).search(f"renew {thing}"))
        steps += [ConversationStep(by_model=True), ConversationStep(found=found)]
        listed = view_of(toolset, steps, loading).listed
        assert f"renew_{thing}" in listed
        assert len(listed) <= most


def test_late_in_a_conversation_a_message_still_brings_its_best_tool():
    steps = [ConversationStep(found=[tool["name"] for tool in TOOLS[:MOST_LOADED]])]
    steps += [ConversationStep(by_model=True), ConversationStep("Renew the hotel")]

    assert view_of(Core().toolset(TOOLS), steps, "messages").additions[3] == ["renew_hotel"]


def test_a_small_list_is_not_worth_changing():
    toolset = Core().toolset(TOOLS[:25])

    assert [len(view_of(toolset, [], way).listed) for way in ("list", "messages")] == [25, 0]


def test_all_the_names_are_shown_unless_they_outweigh_the_saving():
    wordy = [tool | {"description": tool["description"] * 60} for tool in TOOLS]

    every, likeliest = (
        Core().toolset(tools).search_description("hotel") for tools in (wordy, TOOLS)
    )

    assert all(tool["name"] in every for tool in TOOLS)
    assert "renew_hotel" in likeliest
    assert "renew_flight" not in likeliest


@in_each_framework
async def test_an_approval_resumes_in_a_second_process(build, provider, made, setup):
    provider.model = script(Search("cancel_ticket"), Call("cancel_ticket", ONE))
    paused = await build(approve=["cancel_ticket"]).run("Good morning")

    given = pickle.dumps((setup, provider.url, TOOLS[:60], paused.stored))
    command = [sys.executable, "-c", RESUME]
    await asyncio.to_thread(subprocess.run, command, input=given, cwd=ROOT, check=True)

    before, after = provider.requests[-2:]
    assert (made, after.results[-1]) == ([], "Number 1 is cancelled.")
    # The Agents SDK stores an item's keys in another order, which no provider sees.
    earlier, later = ([json.loads(text) for text, _ in r.segments] for r in (before, after))
    assert later[: len(earlier)] == earlier


@pytest.mark.parametrize("framework", ["pydantic_ai", "langchain"])
async def test_parallel_calls_run_at_the_same_time(provider, framework):
    pytest.importorskip(framework)
    both = threading.Barrier(2, timeout=30)
    pairs = [(tool, lambda number: f"Arrival {both.wait()}") for tool in TOOLS[:60]]
    calls = [Call("audit_parcel", ONE), Call("count_parcel", ONE)]
    provider.model = script(Search("audit_parcel, count_parcel"), calls)

    await DRIVERS[framework](provider.url, *RESPONSES, pairs).run("Good morning")

    assert sorted(provider.requests[-1].results[-2:]) == ["Arrival 0", "Arrival 1"]


@pytest.mark.parametrize("setup", [("agents", *RESPONSES)])
class TestAgentsSdkAsBefore:
    async def test_parallel_calls_run_at_the_same_time(self, build, provider):
        both, driver = asyncio.Barrier(2), build()

        async def meet(*_):
            return f"Arrival {await asyncio.wait_for(both.wait(), 30)}"

        for tool in driver.agent.tools:
            tool.on_invoke_tool = meet
        calls = [Call("audit_parcel", ONE), Call("count_parcel", ONE)]
        provider.model = script(Search("audit_parcel, count_parcel"), calls)

        await driver.run("Good morning")

        assert sorted(provider.requests[-1].results[-2:]) == ["Arrival 0", "Arrival 1"]

    async def test_a_stream_and_a_trace_name_the_tool_itself(self, build, provider, monkeypatch):
        from agents import Runner, tracing
        from agents.tracing.provider import DefaultTraceProvider

        spans, traces = [], DefaultTraceProvider()

        class Collector(tracing.TracingProcessor):
            on_trace_start = on_trace_end = on_span_start = lambda *_, **__: None
            shutdown = force_flush = on_span_start

            def on_span_end(self, span):
                spans.append(span.span_data)

        traces.set_processors([Collector()])
        traces.set_disabled(False)
        monkeypatch.setattr("agents.tracing.setup.GLOBAL_TRACE_PROVIDER", traces)
        provider.model, driver = script(Call("renew_ticket", ONE)), build()
        driver.config.tracing_disabled = False

        run = Runner.run_streamed(driver.agent, "Renew the ticket", run_config=driver.config)
        events = [event async for event in run.stream_events()]

        (called,) = [e.item.raw_item for e in events if getattr(e, "name", "") == "tool_called"]
        assert (called.name, called.namespace) == ("renew_ticket", None)
        traced = [(span.name, span.output) for span in spans if span.type == "function"]
        assert traced == [("renew_ticket", "renew_ticket is done.")]

    async def test_an_mcp_server_keeps_its_approvals(self, build, provider):
        from agents.mcp import MCPServerStdio

        provider.model, driver = script(Search("unlock_door"), UNLOCK), build()
        asks = {"unlock_door": "always"}
        launch = {"command": HOME[0], "args": HOME[1:]}
        async with MCPServerStdio(
            launch, require_approval=asks, client_session_timeout_seconds=60
        ) as server:
            driver.agent.mcp_servers = [server]
            paused = await driver.run("Good morning")
            await driver.resume(paused.stored, True)

        assert paused.paused == ["unlock_door"]
        assert_unlocked(provider)


@pytest.mark.parametrize("setup", [("pydantic_ai", *RESPONSES)])
async def test_pydantic_ai_calls_an_mcp_server_and_traces_the_call(build, provider):
    from fastmcp.client.transports import StdioTransport
    from opentelemetry.trace import NoOpTracer
    from pydantic_ai import InstrumentationSettings
    from pydantic_ai.mcp import MCPToolset

    tracer = Mock(wraps=NoOpTracer())
    traces = Mock(get_tracer=lambda *_, **__: tracer)
    provider.model, driver = script(Search("unlock_door"), UNLOCK), build()
    driver.agent.instrument = InstrumentationSettings(tracer_provider=traces)
    server = MCPToolset(StdioTransport(HOME[0], HOME[1:], keep_alive=False), init_timeout=60)

    await driver.run("Good morning", toolsets=[server])

    assert_unlocked(provider)
    spans = [call.kwargs.get("attributes", {}) for call in tracer.mock_calls]
    traced = [span["gen_ai.tool.name"] for span in spans if "gen_ai.tool.name" in span]
    assert traced == ["find_tools", "unlock_door"]


@pytest.mark.parametrize("setup", [("langchain", *RESPONSES)])
async def test_langchain_calls_an_mcp_server_and_streams_the_call(build, provider):
    from fastmcp.client.transports import StdioTransport
    from langchain.agents import create_agent
    from langchain.mcp import MCPAdapter

    from tooltax.hosts.adapters.langchain import TooltaxMiddleware

    provider.model, driver = script(Search("unlock_door"), UNLOCK), build()
    own = driver.agent.nodes["tools"].bound.tools_by_name
    async with MCPAdapter(StdioTransport(HOME[0], HOME[1:], keep_alive=False)) as server:
        tools = [*await server.list_tools(), *(own[tool["name"]] for tool in TOOLS[:60])]
        agent = create_agent(driver.client(), tools, middleware=[TooltaxMiddleware()])
        events = [event async for event in agent.astream_events({"messages": ["Good morning"]})]

    assert_unlocked(provider)
    ended = [event["name"] for event in events if event["event"] == "on_tool_end"]
    assert ended == ["find_tools", "unlock_door"]


def assert_unlocked(provider):
    assert [loaded(request) for request in provider.requests[:2]] == [[], ["unlock_door"]]
    assert re.search(r"locked\W+false", provider.requests[-1].results[-1])
