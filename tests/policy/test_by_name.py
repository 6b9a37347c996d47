"""Tools that the client approves one by one, so that no call tool may carry them."""

import pytest

from tests.support import definition
from tooltax.catalog import Catalog, Server
from tooltax.policy import Policy
from tooltax.surface import Refusal, Search, Surface, Target

LONG = "drop_" + "x" * 40
TOOLS = [
    definition("query", hints={"readOnlyHint": True}),
    definition("insert", hints={"destructiveHint": False}),
    definition(LONG),
]
POLICY = Policy.parse('access = "read-write"\nby_name = ["db__@destructive"]')


@pytest.fixture
def surface():
    servers = tuple(Server.from_definitions(name, TOOLS) for name in ("db", "web"))
    return Surface(Catalog(servers), POLICY, Target(name_limit=30))


def test_it_is_listed_and_runs_only_under_the_name_that_the_model_sees(surface):
    (shown,) = surface.shown
    assert surface.mode.awaited == {"db"}
    assert surface.resolve(shown, {}).decision.verdict == "allow"
    assert surface.replies.text(Search(f"db__{LONG}"), []).startswith(f"{shown} (call it directly)")
    for caller in ("call_read_tool", "call_write_tool"):
        for name in (shown, f"db__{LONG}"):
            with pytest.raises(Refusal, match=f"Call {shown} directly"):
                surface.resolve(caller, {"name": name})


def test_other_tools_go_through_the_call_tools(surface):
    for key in ("db__insert", f"web__{LONG}"):
        assert surface.resolve("call_write_tool", {"name": key}).tool.key == key


def test_a_tool_that_the_server_adds_later_is_closed_too(surface):
    later = surface.with_server(Server.from_definitions("db", [*TOOLS, definition("wipe")]))
    with pytest.raises(Refusal, match="directly"):
        later.resolve("call_write_tool", {"name": "db__wipe"})
