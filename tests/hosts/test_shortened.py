import json
import re

import pytest

from tests.hosts.support import echoes
from tests.runtime.test_shortened import TOOLS
from tooltax.hosts import Host
from tooltax.policy import Policy


@pytest.fixture(autouse=True)
def keywords_only(home, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")


def host_of(model="claude-opus-5-5", **options):
    return Host(*echoes(TOOLS), model=model, **options)


def call(chat, tool, /, **arguments):
    block = {"type": "tool_use", "id": f"call_{len(chat.messages)}", "name": tool}
    return json.dumps(chat.receive({"content": [block | {"input": arguments}]}))


def is_refused(chat, **more):
    call(chat, "credit", amount=1, **more)
    return chat.events[-1].outcome == "unchecked"


def test_brief_mode_lists_short_definitions_and_checks_writes():
    with host_of(policy=Policy(access="read-write", mode="brief")) as host:
        tools = {tool["name"]: tool for tool in host.tools}
        assert host.way == "brief" and tools["credit"]["description"] == "Credit an account."
        chat = host.conversation()
        chat.ask("Credit it")
        assert is_refused(chat)
        code = re.search(r"c[0-9a-f]{6}", call(chat, "describe_tool", name="credit"))[0]
        assert not is_refused(chat, checked=code)


def test_a_saved_list_decides_what_the_model_has_seen(tmp_path):
    with host_of(way="brief") as host:
        host.save(tmp_path / "saved.json")
    with host_of(saved=tmp_path / "saved.json", eager="credit") as host:
        assert is_refused(host.conversation())


def test_a_short_hit_counts_in_a_stored_conversation_and_a_prefetch_is_whole():
    with host_of(way="meta", prefetch=False) as host:
        chat = host.conversation()
        chat.ask("Credit an account")
        assert not is_refused(chat)
        assert "[short]" in call(chat, "find_tools", query="credit an account")
    with host_of(way="meta") as host:
        assert is_refused(host.conversation(chat.messages))
        chat = host.conversation()
        assert "Amounts are in cents" in str(chat.ask("Credit an account"))
        assert not is_refused(chat)


def test_a_listed_tool_that_a_search_has_loaded_needs_no_code():
    policy = Policy(access="read-write", listed=("credit",))
    with host_of(way="deferred", policy=policy, prefetch=False) as host:
        chat = host.conversation()
        chat.ask("Credit it")
        assert is_refused(chat)
        call(chat, "find_tools", query="credit")
        assert not is_refused(chat)
