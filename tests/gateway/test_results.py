import json
import sys

import pytest

from tests.gateway import support
from tests.gateway.support import Client, http_gateway, post, result_of, text, web
from tests.results.support import id_in
from tests.support import TOOLTAX

SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop", log_level="CRITICAL")

@server.tool()
def orders(count: int) -> list[dict[str, int | str]]:
    return [{"number": number, "status": "shipped"} for number in range(count)]

server.run()
"""
OPTIONS = "--results", "500", "--mode", "static", "--access", "read-write"
COMMAND = "--", sys.executable, "-c", SERVER
ORDERS = {"name": "orders", "arguments": {"count": 400}}


@pytest.mark.parametrize(
    ("name", "version", "has_schema", "is_clipped"),
    [
        ("claude-code", "modern", False, True),
        ("gemini-cli-mcp-client", "legacy", True, True),
        ("codex-mcp-client", "legacy", True, False),
    ],
)
def test_results_are_shaped_for_the_client_that_connects(
    name, version, has_schema, is_clipped, tmp_path, monkeypatch
):
    monkeypatch.setitem(support.CLIENT, "name", name)
    with Client([*TOOLTAX, "serve", *OPTIONS, *COMMAND], tmp_path, version) as client:
        tools = {tool["name"]: tool for tool in client.request("tools/list")["tools"]}
        result = client.request("tools/call", **ORDERS)
        assert ("outputSchema" in tools["orders"]) == ("structuredContent" in result) == has_schema
        assert ("read_result" in tools) == text(result).startswith("[Clipped") == is_clipped
        if is_clipped:
            reply = client.call("read_result", id=id_in(text(result)), select="[200]")
            assert json.loads(text(reply)) == {"number": 200, "status": "shipped"}


def test_callers_over_http_are_kept_apart(tmp_path):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": support.CLIENT}
    with http_gateway(tmp_path, *OPTIONS, command=COMMAND) as (url, _), web() as http:

        def new_session():
            greeting = post(http, url, "initialize", hello, "legacy")
            header = {"mcp-session-id": greeting.headers["mcp-session-id"]}
            return lambda call: result_of(post(http, url, "tools/call", call, "legacy", **header))

        ann, bo = new_session(), new_session()
        read = {"name": "read_result", "arguments": {"id": id_in(text(ann(ORDERS)))}}
        assert not ann(read).get("isError")
        assert bo(read)["isError"]
        assert result_of(post(http, url, "tools/call", read))["isError"]


def test_a_caller_over_http_reads_its_result_after_a_restart(tmp_path):
    callers = [{}, {"tooltax-caller": "ann"}, {"tooltax-caller": "bo"}]

    def call(params, headers):
        return result_of(post(http, url, "tools/call", params, **headers))

    with http_gateway(tmp_path, *OPTIONS, command=COMMAND) as (url, _), web() as http:
        ids = [id_in(text(call(ORDERS, headers))) for headers in callers]
    with http_gateway(tmp_path, *OPTIONS, command=COMMAND) as (url, _), web() as http:
        for owner, result_id in zip(callers, ids, strict=True):
            read = {"name": "read_result", "arguments": {"id": result_id}}
            readers = [headers for headers in callers if not call(read, headers).get("isError")]
            assert readers == [owner]
