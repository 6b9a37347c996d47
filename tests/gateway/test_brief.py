import re
import sys

import pytest

from tests.gateway import support
from tests.gateway.support import Client, text
from tests.support import TOOLTAX

SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("bank", log_level="CRITICAL", instructions="Never credit twice.")
PROSE = " It goes on at some length about the details." * 80 + " Amounts are in cents."

@server.tool(description="Credit an account." + PROSE)
def credit(amount: int) -> str:
    return f"Credited {amount}"

@server.tool(description="Read a balance." + PROSE, annotations={"readOnlyHint": True})
def balance() -> dict[str, int]:
    return {"total": 5}

server.run()
"""


def serve(folder, *options, version="legacy"):
    command = [*TOOLTAX, "serve", "--access", "read-write", *options, "--", sys.executable, "-c"]
    return Client([*command, SERVER], folder, version)


def descriptions(client):
    return {tool["name"]: tool["description"] for tool in client.request("tools/list")["tools"]}


@pytest.mark.parametrize("version", ["legacy", "modern"])
def test_a_tool_that_was_used_is_whole_from_the_next_start(version, tmp_path):
    with serve(tmp_path, "--mode", "brief", version=version) as client:
        first = descriptions(client)
        assert first["credit"] == "Credit an account." and "describe_tool" in first
        refused = client.call("credit", amount=12)
        assert refused["isError"] and "in cents" in text(refused)
        code = re.search(r'call again with "checked": "(\w+)"', text(refused))[1]
        assert text(client.call("credit", amount=1250, checked=code)) == "Credited 1250"
        assert descriptions(client) == first
    with serve(tmp_path, "--mode", "brief", version=version) as client:
        second = descriptions(client)
        assert "in cents" in second["credit"] and second["balance"] == "Read a balance."
        assert text(client.call("credit", amount=1)) == "Credited 1"


def test_claude_code_gets_the_definition_where_its_model_looks(tmp_path, monkeypatch):
    monkeypatch.setitem(support.CLIENT, "name", "claude-code")
    with serve(tmp_path, "--mode", "brief") as client:
        structured = client.call("balance")["structuredContent"]
        assert structured["total"] == 5 and "in cents" in structured["tool_definition"]


@pytest.mark.parametrize("tier", ["listed", "named"])
def test_instructions_come_with_the_first_definition(tier, tmp_path):
    (tmp_path / "policy.toml").write_text(f'{tier} = ["*"]')
    with serve(tmp_path, "--policy", str(tmp_path / "policy.toml")) as client:
        assert "Never credit" not in str(descriptions(client))
        assert "Never credit twice." in text(client.call("call_write_tool", name="credit"))
        read = str(client.call("call_read_tool", name="balance"))
        assert "in cents" in read and "Never credit" not in read
