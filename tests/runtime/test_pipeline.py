import subprocess
import sys

import pytest

from tests.support import definition
from tooltax.catalog import Command, ServerSpec, text_result
from tooltax.policy import Policy
from tooltax.runtime import Caller, Functions, Pool, Toolbox
from tooltax.surface import META_TOOLS, Refusal, Reply
from tooltax.surface.meta.base import MetaTool

pytestmark = pytest.mark.anyio

LENIENT_SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("post", log_level="CRITICAL")

@server.tool()
def ship(count: int, express: bool = False, tags: list[str] = [], size: dict = {}) -> str:
    return repr((count, express, tags, size))

server.run()
"""


def shop(**policy):
    paid, events = [], []
    pay = (
        definition("pay", "Pay.", ["amount"], amount="integer"),
        lambda amount: paid.append(amount),
    )
    toolbox = Toolbox(Functions([pay]), Policy(access="read-write", **policy))
    toolbox.listeners.append(events.append)
    return toolbox, paid, events


async def test_a_call_that_the_server_takes_works_in_every_mode():
    pool = Pool([ServerSpec("post", Command(sys.executable, ("-c", LENIENT_SERVER)))])
    written = {"count": "5", "express": "true", "tags": '["a"]', "size": '{"cm": 3}'}
    async with Toolbox(pool, Policy(access="read-write", mode="static")) as static:
        progressive = Toolbox(pool, Policy(access="read-write"))
        for result in (
            await static.call("ship", written),
            await progressive.call("call_write_tool", {"name": "ship", "arguments": written}),
            await progressive.call("call_write_tool", {"name": "ship", **written}),
        ):
            assert result["content"][0]["text"] == "(5, True, ['a'], {'cm': 3})"
        events = []
        static.listeners.append(events.append)
        await static.call("ship", {"count": "five"})
        assert events[0].outcome == "error"  # The verdict is the server's.


async def test_a_function_has_no_server_to_check_its_arguments():
    toolbox, paid, events = shop(mode="static")
    for amount in ("5", "five"):
        await toolbox.call("pay", {"amount": amount})
    assert paid == [5] and [event.outcome for event in events] == ["ok", "invalid"]


async def test_a_listener_that_raises_costs_no_result_and_no_event(caplog):
    toolbox, paid, events = shop()
    toolbox.listeners.insert(0, lambda _: 1 / 0)
    assert "isError" not in await toolbox.call("pay", {"amount": 1})
    assert "isError" not in await toolbox.call("find_tools", {"query": "pay"})
    assert "No tool named" in str(await toolbox.call("steal"))
    assert paid == [1] and len(events) == 3
    assert caplog.text.count("A listener failed") == 3


class Narrowed(Caller):
    def __init__(self):
        super().__init__()
        self.events = []

    def translate(self, name, arguments):
        if name == "cut_off":
            raise Refusal("invalid", "The call is not complete.")
        return name.lower(), arguments

    def authorize(self, call):
        if call.arguments["amount"] > 1:
            raise Refusal("refused", "Not in this turn.")

    def record(self, event):
        self.events.append(event)


async def test_a_callers_own_refusals_reach_the_listeners():
    toolbox, paid, events = shop()
    caller = Narrowed()
    for name, amount in (("PAY", 1), ("PAY", 2), ("cut_off", 1)):
        await toolbox.call(name, f'{{"amount": {amount}}}', caller)
    assert paid == [1] and caller.events == events
    assert [(event.name, event.key, event.outcome) for event in events] == [
        ("PAY", "functions__pay", "ok"),
        ("PAY", "functions__pay", "refused"),
        ("cut_off", None, "invalid"),
    ]


async def test_a_meta_tool_is_one_entry_of_the_registry(monkeypatch):
    class CountTools(MetaTool):
        name = "count_tools"

        def definition(self, mode):
            return definition(self.name)

        def resolve(self, arguments, mode):
            return Reply(text_result(str(len(list(mode.lookup.all())))))

    monkeypatch.setitem(META_TOOLS, "count_tools", CountTools())
    toolbox, _, events = shop(mode="static")
    assert [tool["name"] for tool in await toolbox.tools()] == ["count_tools", "pay"]
    assert await toolbox.call("count_tools") == text_result("1")
    assert events[0].outcome == "ok"


def test_the_steps_logic_needs_no_event_loop_and_nothing_heavy():
    code = """
import sys
from tooltax.catalog import Catalog, Server
from tooltax.policy import Policy
from tooltax.runtime import logging_to
from tooltax.surface import Surface

server = Server.from_definitions("s", [{"name": "a", "inputSchema": {"type": "object"}}])
surface = Surface(Catalog((server,)), Policy.parse('access = "read-write"\\nmode = "static"'))
assert surface.authorize(surface.route("a"), server_validates=True).tool.key == "s__a"
heavy = {"asyncio", "pydantic", "numpy", "mcp", "rapidfuzz"} & set(sys.modules)
assert not heavy, heavy
"""
    subprocess.run([sys.executable, "-c", code], check=True)
