from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings, strategies as st

import tooltax
from tests.gateway.support import Client
from tests.planning.support import READS, plan
from tests.support import TOOLTAX, catalog_of, definition
from tests.surface.support import real_servers
from tests.surface.transforms.test_properties import is_allowed, sample, with_defaults
from tooltax.catalog import selectors
from tooltax.errors import TooltaxError
from tooltax.planning.granularity import GRANULARITIES, policy_at_granularity
from tooltax.policy import Policy
from tooltax.providers import violations
from tooltax.schema import ArgumentCheck
from tooltax.surface import Refusal, Surface

OPEN = Policy("read-write", "static")


@cache
def examples():
    return tooltax.load("example:home", "example:orders", "example:shards")


def example(name):
    return [tool.definition for tool in examples().server(name).tools]


def check(definitions, granularity, random):
    """Every allowed native call can be made and arrives whole, and no denied one can."""
    catalog = catalog_of(s=definitions)
    denied = set()
    for tool in random.sample(catalog.tools, len(catalog) // 4):
        operations = [
            operation
            for found in selectors(tool.input_schema)[:1]
            for operation in found.operations
        ]
        denied.add((tool.name, random.choice([None, *operations])))
    guards = {
        "access": random.choice(["read-only", "read-write", "read-write"]),
        "deny": tuple(f"s__{name}:{one}" if one else f"s__{name}" for name, one in denied),
    }
    # The guards come before the cut, or are added to it afterwards.
    base = replace(OPEN, **guards) if random.random() < 0.5 else OPEN
    policy = replace(policy_at_granularity(catalog, granularity, base), **guards)
    surface, made = Surface(catalog, policy), 0
    assert {violation.constraint.about for violation in violations(surface.tools)} <= {"list"}
    for tool in catalog:
        arguments = with_defaults(tool, sample(tool.input_schema, tool.input_schema, random))
        if ArgumentCheck(tool.input_schema).errors(arguments) or tool.name == "ui_get":
            continue
        name, given_ = surface.call_for(tool.key, arguments)
        if is_allowed(tool, arguments, policy, denied):
            call = surface.resolve(name, given_)
            assert (call.tool, call.arguments, name in surface.shown) == (tool, arguments, True)
            made += 1
        else:
            with pytest.raises(Refusal):
                surface.resolve(name, given_)
    return made


@settings(max_examples=12)
@given(
    st.sampled_from(["home", "orders", "shards"]),
    st.sampled_from(GRANULARITIES),
    st.randoms(use_true_random=True),
)
def test_calls_survive_on_the_examples(name, granularity, random):
    check(example(name), granularity, random)


@pytest.mark.parametrize("server", ["github", "gitlab", "azure-devops"])
@pytest.mark.parametrize("granularity", GRANULARITIES)
def test_calls_survive_on_real_servers(data, server, granularity):
    made = []

    @settings(max_examples=2)
    @given(st.randoms(use_true_random=True))
    def run(random):
        made.append(check(real_servers(data)[server], granularity, random))

    run()
    assert sum(made) > 10


@pytest.mark.parametrize(
    ("granularity", "count"), [("primitive", 12), ("4", 4), ("2", 2), ("1", 1)]
)
def test_reads_join_writes_only_in_a_single_tool(granularity, count):
    catalog = catalog_of(home=example("home"))
    surface = Surface(catalog, policy_at_granularity(catalog, granularity, OPEN))
    assert (len(surface.tools), surface.notices) == (count, [])
    for tool in surface.reachable:
        kinds = {native.read_only_hint for native in surface.natives(tool)}
        assert kinds == ({True, False} if count == 1 else {tool.read_only_hint})
        assert tool.read_only_hint == all(kinds)


def test_groups_follow_meaning():
    merges = policy_at_granularity(catalog_of(home=example("home")), "4", OPEN).merge
    assert set(merges["home__manage_music"].tools) == {
        "play_music",
        "stop_music",
        "set_music_volume",
    }


def test_a_group_is_named_for_all_that_it_holds_or_else_is_the_rest():
    def tools(names, *needed):
        fields = dict.fromkeys(needed, "string")
        return [definition(name, "", list(needed), READS, **fields) for name in names.split()]

    catalog = catalog_of(
        forge=[
            *tools("list_pull_requests search_pull_requests get_pull_request_diff"),
            *tools("list_reviewers", "pull_number"),
            *tools("get_me list_gists list_tags get_branch list_teams"),
        ]
    )
    assert {
        key: set(one.tools) for key, one in policy_at_granularity(catalog, "2", OPEN).merge.items()
    } == {
        "forge__read_pull_requests": {tool.name for tool in catalog.tools[:4]},
        "forge__read_other": {tool.name for tool in catalog.tools[4:]},
    }
    shards = policy_at_granularity(catalog_of(s=example("shards")), "2", OPEN)
    assert list(shards.merge) == ["s__read_000_to_011", "s__read_012_to_024"]


def test_tools_that_differ_by_a_filter_need_no_action():
    tools = [
        definition(f"list_orders_by_{key}", "Lists orders.", [key], READS, **{key: "string"})
        for key in ("customer", "status")
    ]
    catalog = catalog_of(shop=tools)
    surface = Surface(catalog, policy_at_granularity(catalog, "1", OPEN))
    assert surface.resolve("shop", {"status": "open"}).tool.name == "list_orders_by_status"


def test_primitive_splits_dispatch_tools_and_says_that_it_costs_more():
    action = {"type": "string", "enum": ["add", "drop", "list"]}
    catalog = catalog_of(
        s=[definition("labels", "Labels.", ["action"], action=action, id="string")]
    )
    made = plan(catalog=catalog, granularity="primitive")
    assert list(made.surface.shown) == ["labels_add", "labels_drop", "labels_list"]
    assert made.transform_tokens[1] > made.transform_tokens[0]


def test_a_merge_takes_no_name_that_a_tool_has():
    catalog = catalog_of(git=[definition("git"), definition("log")])
    assert list(policy_at_granularity(catalog, "1", OPEN).merge) == ["git__git_2"]
    with pytest.raises(TooltaxError, match="primitive, 4, 2, 1"):
        policy_at_granularity(catalog, "3", OPEN)


def test_home_ends_the_same_through_the_gateway_at_every_granularity(tmp_path):
    steps = [
        ("switch_light", {"room": "office", "power": "on"}),
        ("dim_light", {"room": "office", "brightness": 40}),
        ("set_temperature", {"celsius": 22.5}),
        ("lock_door", {"door": "back"}),
        ("play_music", {"playlist": "jazz"}),
        ("get_light", {"room": "office"}),
        ("get_temperature", {}),
        ("get_door", {"door": "back"}),
        ("get_music", {}),
    ]
    for granularity in GRANULARITIES:
        made = plan(catalog=catalog_of(home=example("home")), granularity=granularity)
        path = tmp_path / f"{granularity}.toml"
        path.write_text(made.text)
        command = [*TOOLTAX, "serve", "example:home", "--policy", str(path)]
        with Client(command, tmp_path) as client:
            calls = [made.surface.call_for(*step) for step in steps]
            results = [client.call(name, **arguments) for name, arguments in calls]
        assert [result["structuredContent"] for result in results[-4:]] == [
            {"room": "office", "on": True, "brightness": 40},
            {"target_celsius": 22.5, "current_celsius": 19.0},
            {"door": "back", "locked": True},
            {"playlist": "jazz", "playing": True, "volume": 30},
        ]
