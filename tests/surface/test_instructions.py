import json

import pytest

from tests.surface.support import TRACKER
from tooltax.catalog import Catalog, Server
from tooltax.policy import Policy
from tooltax.providers import Api
from tooltax.surface import Search, Surface, Target


def rule(name):
    return f"Rule of {name}. " + "Take care. " * 300 + f"End of {name}."


def surface_of(names, target=None, **policy):
    servers = (Server.from_definitions(name, TRACKER, instructions=rule(name)) for name in names)
    return Surface(Catalog(tuple(servers)), Policy(**policy), target)


@pytest.mark.parametrize("mode", ["static", "progressive"])
def test_several_servers_are_only_named(mode):
    names = [f"server-{number:02}" for number in range(40)]
    text = surface_of(names, mode=mode).instructions
    assert all(name in text for name in names) and "Rule" not in text
    assert len(surface_of(map("{:060}".format, range(50)), mode=mode).instructions) <= 2048


def test_each_servers_instructions_go_with_one_of_its_tools():
    surface = surface_of("abc", mode="static", deny=("c__*",))
    for name in "ab":
        (carrier,) = (tool for tool in surface.tools if rule(name) in tool["description"])
        assert carrier["name"].startswith(f"{name}__")
    assert "Rule of c" not in json.dumps(surface.tools)
    assert surface.instructions == "Tools of a, b are available here."


def test_one_server_keeps_its_instructions_where_they_were():
    surface = surface_of("a", mode="static")
    assert surface.instructions == rule("a") and "Rule" not in json.dumps(surface.tools)


def test_an_eager_tool_brings_the_beginning_and_a_search_the_rest():
    surface = surface_of("ab", eager=("a__get_*",))
    text = json.dumps(surface.tools)
    assert text.count("Rule of") == text.count("Rule of a") == 1 and "End of a" not in text
    assert rule("a") in surface.replies.text(Search("", "a"), [])


def test_a_host_gets_them_apart_from_the_tools():
    surface = surface_of("ab", Target(Api.ANTHROPIC), mode="static")
    assert rule("a") in surface.instructions and rule("b") in surface.instructions
    assert "Rule" not in json.dumps(surface.tools)
