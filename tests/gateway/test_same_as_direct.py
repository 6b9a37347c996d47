"""The same script, run on a direct connection and through tooltax, must have the same effects."""

import asyncio
import json
import sys
import time

import psutil
import pytest

from tests.gateway.support import VERSIONS, Client, config, gateway, showcase, until
from tests.servers import logged, scripted, scripted_command
from tests.support import definition, save_list
from tooltax.policy import Policy
from tooltax.runtime import Pool, Toolbox

READS = {"readOnlyHint": True}
INSTRUCTIONS = "Weights are in grams."
PARCEL = definition(
    "get_parcel", "Look up a parcel.", ["id"], READS, id="integer", full="boolean", tags="array"
)
TOOLS = [definition("write", "Write something."), PARCEL]
ADDED = definition("forecast", "Tell the weather.", hints=READS)
QUESTION = {"method": "elicitation/create", "params": {"message": "Sure?", "requestedSchema": {}}}
ANSWERS = {"elicitation/create": {"action": "accept", "content": {}}}
LOOSELY_TYPED = {"id": "5", "full": "true", "tags": '["a"]'}
READ_WRITE = ("--access", "read-write")


def essence(result):
    """A result without the envelope, which describes one hop."""
    return {key: result[key] for key in result if key not in ("_meta", "resultType")}


def calls_in(log):
    calls = (params for params in logged(log, "params") if "arguments" in params)
    return [(call["name"], call["arguments"]) for call in calls]


def script(client, log, params_for):
    def call(name, **arguments):
        return essence(client.request("tools/call", **params_for(name, arguments)))

    results = [
        call("get_parcel", id=5),
        call("write", fail="No such parcel"),
        call("write", result={"content": [], "isError": True, "unknown": [1]}),
        call("write", ask=QUESTION),
        call("write", size=100_000),
    ]
    # The call is cancelled while the single-threaded server is in the midst of its write.
    number = client.start("tools/call", **params_for("write", {"block": 1.5}))
    until(lambda: ("write", {"block": 1.5}) in calls_in(log))
    client.send(method="notifications/cancelled", params={"requestId": number})
    results += [call("write", tools=[*TOOLS, ADDED]), call("forecast")]
    return {
        "results": results,
        "questions": client.asked,
        "calls": calls_in(log),
        "finished writes": logged(log, "finished"),
        "processes": len(logged(log, "pid")),
    }


def natively(name, arguments):
    return {"name": name, "arguments": arguments}


def by_call_tool(name, arguments):
    return natively("call_write_tool", natively(name, arguments))


@pytest.fixture
def server(tmp_path):
    tools = save_list(tmp_path / "tools.json", TOOLS)
    return lambda log, **options: scripted_command(
        tools=tools, log=tmp_path / log, instructions=INSTRUCTIONS, **options
    )


@pytest.mark.parametrize("version", VERSIONS)
def test_a_script_has_the_same_results_and_effects(tmp_path, server, version):
    options = {"version": version, "answers": ANSWERS}
    with Client(server("direct", version=version), tmp_path, **options) as client:
        direct = script(client, tmp_path / "direct", natively)
    assert direct["finished writes"] == ["write"] and direct["questions"]
    for mode, params_for in [("static", natively), ("progressive", by_call_tool)]:
        words = [
            *READ_WRITE,
            "--mode",
            mode,
            "--timeout",
            "1",
            "--",
            *server(mode, version=version),
        ]
        with gateway(tmp_path, *words, **options) as client:
            assert script(client, tmp_path / mode, params_for) == direct


def test_a_listed_tool_gets_its_arguments_and_instructions_as_it_does_direct(tmp_path, server):
    def observe(client):
        names = sorted(tool["name"] for tool in client.request("tools/list")["tools"])
        results = [client.call("get_parcel", **given) for given in ({"id": "P7"}, {"extra": 1})]
        return names, client.greeting["instructions"], results

    with Client(server("direct"), tmp_path) as client:
        direct = observe(client)
    with gateway(tmp_path, *READ_WRITE, "--mode", "static", "--", *server("through")) as client:
        assert observe(client) == direct


def test_a_stale_cache_hides_no_prompts_or_resources(tmp_path):
    launcher = tmp_path / "server.py"
    command = sys.executable, launcher

    def become(words):
        launcher.write_text(f"import os\nos.execv({words[0]!r}, {list(map(str, words))!r})")

    become(scripted_command())
    with gateway(tmp_path, "--mode", "static", "--", *command) as client:
        client.request("tools/list")
    become(showcase("legacy"))
    with gateway(tmp_path, "--", *command) as client:
        assert "prompts" in client.greeting["capabilities"]
        assert client.request("prompts/list")["prompts"]
        assert client.request("resources/list")["resources"]


def test_what_models_send_to_a_call_tool_arrives_as_the_well_formed_call(tmp_path, server):
    meant = {"id": 5, "full": True, "tags": ["a"]}
    with Client(server("direct"), tmp_path) as client:
        direct = client.call("get_parcel", **meant)
    with gateway(tmp_path, "--", *server("through")) as client:
        for given in [
            {"arguments": LOOSELY_TYPED},
            {"arguments": json.dumps(meant)},
            meant,
            {f"arguments.{name}": value for name, value in meant.items()},
        ]:
            assert client.call("call_read_tool", name="get_parcel", **given) == direct


def test_each_of_several_servers_instructions_reaches_the_model_once(tmp_path, server):
    sources = config(tmp_path, parcels=server("a"), other=scripted_command(instructions="Be kind."))
    with gateway(tmp_path, sources, *READ_WRITE, "--mode", "static") as client:
        shown = json.dumps(client.request("tools/list"))
    assert [shown.count(text) for text in (INSTRUCTIONS, "Be kind.")] == [1, 1]
    own = client.greeting["instructions"]
    assert "parcels" in own and "other" in own and INSTRUCTIONS not in own


@pytest.mark.anyio
async def test_in_the_library_a_broken_listener_changes_no_result(tmp_path, server):
    def direct():
        with Client(server("direct"), tmp_path) as client:
            return client.call("write", n=1)

    spec = scripted(tools=tmp_path / "tools.json", version="legacy")
    async with Toolbox(Pool([spec]), Policy(access="read-write")) as toolbox:
        toolbox.listeners.append(lambda event: 1 / 0)
        assert await toolbox.call("write", {"n": 1}) == await asyncio.to_thread(direct)


def test_every_server_starts_with_the_gateway_even_with_a_warm_cache(tmp_path, server):
    for starts in (1, 2):
        with gateway(tmp_path, "--", *server("log")):
            until(lambda: logged(tmp_path / "log", "method").count("tools/list") == starts)  # noqa: B023


@pytest.mark.parametrize("version", VERSIONS)
def test_a_client_that_does_not_read_holds_its_server_back(tmp_path, server, version):
    log = tmp_path / "log"
    with gateway(tmp_path, *READ_WRITE, "--", *server("log"), version=version) as client:
        client.call("write")
        with client.reading:
            large = natively("write", {"size": 2_000_000})
            numbers = [client.start("tools/call", **large) for _ in range(20)]
            until(lambda: len(calls_in(log)) > 2)
            process = psutil.Process(client.process.pid)
            until(lambda: time.sleep(0.2) or process.status() == psutil.STATUS_SLEEPING)
            assert len(calls_in(log)) < 10
        assert all("isError" not in client.reply(number) for number in numbers)
