import random

import pytest

from tests.support import definition
from tests.surface.support import READS, TRACKER, WRITE, names, outcome, shown, surface_of
from tooltax.hosts import export
from tooltax.surface import Reply

NAMED = WRITE + 'named = ["*"]\n'


def many(rng, count):
    return [
        definition(f"{'x' * rng.randint(1, 50)}_{number}", "Secret.", [], rng.choice([READS, {}]))
        for number in range(count)
    ]


def test_names_stand_with_their_call_tool_below_the_higher_tiers():
    policy = NAMED + 'eager = ["get_user"]\nlisted = ["get_issue"]\ndeny = ["hooks"]'
    surface = surface_of(policy, t=TRACKER, u=[definition("a b", "Secret.", hints=READS)])
    assert shown(surface, "call_read_tool")["description"].splitlines()[2:] == [
        "t__get_issue(id:string) Read one issue",
        "Call these as SERVER__NAME with no search. A wrong guess returns the definition.",
        "t: list_issues",
        'u: "a b"',
    ]
    writes = shown(surface, "call_write_tool")["description"]
    assert writes.endswith("\nt: board cache create_issue delete_issue labels")


@pytest.mark.parametrize("seed", range(6))
def test_every_name_is_shown_once_and_no_description_can_be_cut(seed):
    rng = random.Random(seed)
    servers = {f"s{number}": many(rng, rng.randint(1, 300)) for number in range(1 + seed)}
    surface = surface_of(NAMED + 'listed = ["*_1?"]' * (seed % 2), **servers)
    seen = list(surface.listed)
    for tool in surface.tools[1:]:
        assert len(tool["description"]) <= 2048
        for line in tool["description"].splitlines()[1:]:
            server, _, tools = line.rpartition(": ")
            if "(" not in line and line[-1].isdigit():
                seen += [f"{server or 's0'}__{name}" for name in tools.split()]
    assert sorted(seen) == sorted(tool.key for tool in surface.reachable)


def test_an_entry_of_names_takes_no_tools_name_and_reaches_a_host():
    own = definition("more_names_1", hints=READS)
    surface = surface_of(NAMED, s=[own, *many(random.Random(0), 300)])
    assert outcome(surface, "more_names_1") == "allow"
    assert isinstance(surface.resolve("more_names_1_"), Reply)
    for model in ("claude-opus-5-5", "claude-opus-4-1"):
        tools = export(surface.catalog, surface.policy, "anthropic", model).tools
        assert [tool["name"] for tool in tools if not tool.get("defer_loading")] == names(surface)


def test_call_for_adds_the_code_that_a_write_needs():
    surface = surface_of(NAMED)
    assert outcome(surface, "delete_issue", {"id": "1"}) == "unchecked"
    assert surface.resolve(*surface.call_for("delete_issue", {"id": "1"})).arguments == {"id": "1"}
