import os
import re
import signal
import socket
import subprocess
import sys

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp import Client, StdioServerParameters

from tests.support import TOOLTAX, run_tooltax
from tooltax._util.address import parse_address
from tooltax.errors import TooltaxError
from tooltax.examples import NAMES, home, orders, shard_questions, shards

pytestmark = pytest.mark.anyio


async def result_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def names_on(server):
    return [tool.name for tool in await server.list_tools()]


async def test_orders_writes_only_when_told_to(monkeypatch):
    assert await names_on(orders.build()) == ["search_orders", "get_order"]
    monkeypatch.setenv("ORDERS_ACCESS", "read-write")
    assert (await names_on(orders.build()))[2:] == ["cancel_order", "refund_order"]


async def test_only_open_orders_cancel(monkeypatch):
    monkeypatch.setenv("ORDERS_ACCESS", "read-write")
    async with Client(orders.build()) as client:
        assert "only open orders" in await refusal_of(client, "cancel_order", order_id="A-1003")
        assert "search_orders" in await refusal_of(client, "cancel_order", order_id="A-9999")
        await result_of(client, "cancel_order", order_id="A-1001")
        assert "already" in await refusal_of(client, "cancel_order", order_id="A-1001")
        found = await result_of(client, "search_orders", query="HARBOR", status="cancelled")
        assert [order["order_id"] for order in found["orders"]] == ["A-1001"]


async def test_refunds_reach_the_total_and_never_pass_it(monkeypatch):
    monkeypatch.setenv("ORDERS_ACCESS", "read-write")
    async with Client(orders.build()) as client:
        for amount in (0.1, 0.2, 189.68):
            await result_of(client, "refund_order", order_id="A-1004", amount=amount)
        for amount, cause in ((0.02, "At most $0.01"), (0.001, "whole cents"), (-1, "greater")):
            assert cause in await refusal_of(
                client, "refund_order", order_id="A-1004", amount=amount
            )
        await result_of(client, "refund_order", order_id="A-1004", amount=0.01)
        assert (await result_of(client, "get_order", order_id="A-1004"))["refunded"] == 189.99


async def test_home_reads_back_what_was_set():
    async with Client(home.build()) as client:
        assert len((await client.list_tools()).tools) == 12
        assert "on first" in await refusal_of(client, "dim_light", room="office", brightness=40)
        await result_of(client, "switch_light", room="office", power="on")
        await result_of(client, "dim_light", room="office", brightness=40)
        await result_of(client, "set_temperature", celsius=22.5)
        await result_of(client, "lock_door", door="back")
        await result_of(client, "unlock_door", door="front")
        await result_of(client, "play_music", playlist="jazz")
        await result_of(client, "set_music_volume", volume=5)
        await result_of(client, "stop_music")
        light = await result_of(client, "get_light", room="office")
        assert light == {"room": "office", "on": True, "brightness": 40}
        assert (await result_of(client, "get_temperature"))["target_celsius"] == 22.5
        assert (await result_of(client, "get_door", door="back"))["locked"]
        assert not (await result_of(client, "get_door", door="front"))["locked"]
        music = await result_of(client, "get_music")
        assert music == {"playlist": "jazz", "playing": False, "volume": 5}


async def test_every_tool_says_when_to_call_it_and_describes_its_parameters(monkeypatch):
    monkeypatch.setenv("ORDERS_ACCESS", "read-write")
    for example in (orders, shards, home):
        for tool in await example.build().list_tools():
            assert tool.description.startswith("Use ")
            assert all(node["description"] for node in tool.input_schema["properties"].values())
            assert tool.annotations.read_only_hint == tool.name.startswith(("get_", "search_"))


@pytest.mark.parametrize(
    ("example", "setting", "value"),
    [(orders, "ORDERS_ACCESS", value) for value in ("", "write", "READ-WRITE")]
    + [(shards, "TOOL_COUNT", value) for value in ("0", "-3", "2.5", "ten", "²", "9" * 5000)],
    ids=lambda value: str(value)[-12:],
)
def test_a_bad_setting_is_refused(monkeypatch, example, setting, value):
    monkeypatch.setenv(setting, value)
    with pytest.raises(TooltaxError, match=f"{setting} must be"):
        example.build()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_ends_a_server_whose_input_is_still_open():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*TOOLTAX, "example", "home"], **pipes, bufsize=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


def test_a_refusal_is_one_line():
    command = [sys.executable, "-m", "tooltax.examples", "orders"]
    done = subprocess.run(
        command, env=os.environ | {"ORDERS_ACCESS": "all"}, input="", capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr == "error: ORDERS_ACCESS must be read-only or read-write, not 'all'.\n"
    unknown = run_tooltax("example", "order")
    assert unknown.returncode == 2
    assert all(name in unknown.stderr for name in NAMES)


async def test_shards_on_stdio_answer_their_questions():
    launch = StdioServerParameters(
        command=sys.executable, args=["-m", "tooltax.examples", "shards"], env={"TOOL_COUNT": "7"}
    )
    async with Client(launch) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == [f"search_shard_00{number}" for number in range(7)]
        assert "Shard 3 " in (await result_of(client, names[3], query="invoices"))["result"]
    assert sorted(question.tool for question in shard_questions(7, 7)) == names


def test_questions_are_seeded_and_name_one_shard():
    questions = shard_questions(100, 250, seed=4)
    assert questions == shard_questions(100, 250, seed=4) != shard_questions(100, 250, seed=5)
    for query, tool in questions:
        assert re.findall(r"\d+", query) == [str(int(tool[-3:]))]


async def test_an_example_is_served_over_http():
    async with await anyio.open_process([*TOOLTAX, "example", "home", "--http", ":0"]) as server:
        try:
            announcement = await BufferedByteReceiveStream(server.stderr).receive_until(b"\n", 999)
            async with Client(announcement.decode().split()[-1]) as client:
                assert (await result_of(client, "get_door", door="front"))["locked"]
        finally:
            server.terminate()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_tooltax("example", "home", "--http", taken.getsockname()[1])
    assert done.returncode == 2
    assert "another port" in done.stderr


def test_addresses():
    assert parse_address("localhost:80") == ("localhost", 80)
    assert parse_address("[::1]:80") == ("::1", 80)
    assert parse_address(":80") == parse_address("80") == ("127.0.0.1", 80)
    for text in ("localhost", "a:99999", "http://a:80", ""):
        with pytest.raises(TooltaxError, match="HOST:PORT"):
            parse_address(text)
