import json
import random

import pytest
from hypothesis import given, strategies as st
from mcp_types.methods import validate_server_result

from tests.strategies import wild_schemas
from tests.support import catalog_of, definition
from tests.surface.support import (
    READS,
    TRACKER,
    WRITE,
    names,
    outcome,
    real_servers,
    refusal,
    shown,
    surface_of,
)
from tooltax._util.text import compact_json
from tooltax.catalog import Catalog, Server, Tool
from tooltax.policy import Policy
from tooltax.providers import Api, violations
from tooltax.surface import META_TOOLS, Search, Surface, Target

STATIC = WRITE + "mode = 'static'\n"


def assert_the_sdk_takes(tools):
    validate_server_result("tools/list", "2025-11-25", {"tools": tools})
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    validate_server_result("tools/list", "2026-07-28", {"tools": tools, **modern})


def test_the_progressive_list_needs_only_the_servers_names():
    full = surface_of(WRITE, a=TRACKER, b=TRACKER)
    cold = Surface(Catalog((Server("b", status="failed"), Server("a"))), full.policy)
    assert (cold.tools, cold.instructions) == (full.tools, full.instructions)
    assert (
        names(full) == ["find_tools", "call_read_tool", "call_write_tool"] and not full.mode.awaited
    )
    assert "a, b" in full.instructions and "a, b" in full.tools[0]["description"]
    assert names(surface_of()) == ["find_tools", "call_read_tool"]


@pytest.mark.parametrize("tiers", [STATIC, WRITE + "eager = ['*get*']\nlisted = ['*issue*']"])
def test_the_list_is_the_same_in_any_order(tiers):
    one = surface_of(tiers, a=TRACKER, b=TRACKER[:3])
    other = surface_of(tiers, b=TRACKER[:3][::-1], a=TRACKER[::-1])
    assert json.dumps([one.tools, one.instructions]) == json.dumps(
        [other.tools, other.instructions]
    )


def test_three_tiers():
    policy = "eager = ['a__get_issue', 'a__gone']\nlisted = ['a__list_issues', 'a__create_issue']"
    surface = surface_of(WRITE + policy, a=TRACKER, b=TRACKER)
    assert shown(surface, "a__get_issue") == TRACKER[0] | {"name": "a__get_issue"}
    reads, writes = (
        shown(surface, name)["description"] for name in ("call_read_tool", "call_write_tool")
    )
    assert reads.endswith("\na__list_issues(repo:string,state?,limit?,tags?) List issues")
    assert writes.endswith("\na__create_issue(repo:string,title:string) Open an issue")
    assert surface.mode.awaited == {"a"}
    assert surface.notices == ["`eager` holds 'a__gone', which matches no tool."]


def test_descriptions_stay_within_the_limit():
    tools = [definition(f"tool_{n}", "Does a thing.", hints=READS) for n in range(200)]
    servers = {f"server-{n}": tools[:1] for n in range(500)} | {"s": tools}
    surface = surface_of("listed = ['s__tool_199', 's__*']", **servers)
    assert all(len(tool["description"]) <= 2048 for tool in surface.tools)
    assert len(surface.instructions) <= 2048
    assert "s__tool_199" in surface.listed and 50 < len(surface.listed) < 200
    assert surface.notices[0].startswith(f"No room to list {200 - len(surface.listed)} tools")


def test_static_mode_marks_eager_tools_and_passes_on_instructions():
    server = Server.from_definitions("t", TRACKER, instructions="Be brief.")
    policy = Policy(mode="static", eager=("get_user",), always_load=True)
    surface = Surface(Catalog((server,)), policy)
    marks = {tool["name"]: tool.get("_meta") for tool in surface.tools}
    assert marks == {
        "get_issue": None,
        "get_user": {"anthropic/alwaysLoad": True},
        "list_issues": None,
    }
    assert surface.instructions == "Be brief."


def test_odd_names_are_fitted_and_lead_back():
    own = ["a.b", "a_b", "x" * 90, "x" * 91, "find_tools", "find.tools", "1 é"]
    surface = surface_of(STATIC, Target(name_limit=40), s=[definition(name) for name in own])
    assert not violations(surface.tools) and max(map(len, names(surface))) <= 40
    assert sorted(surface.resolve(name).tool.name for name in names(surface)) == sorted(own)
    assert not set(META_TOOLS) & set(names(surface))


def test_a_fitted_name_does_not_take_a_hidden_tools():
    surface = surface_of(WRITE + "eager = ['a.b']", s=[definition("a.b"), definition("a_b")])
    assert surface.resolve(names(surface)[-1]).tool.name == "a.b"
    assert surface.resolve("a_b").tool.name == "a_b"


def test_a_native_tool_with_a_meta_tools_name_is_reached_by_its_key():
    surface = surface_of(s=[definition("find_tools", hints=READS), definition("call_read_tool")])
    assert surface.resolve("find_tools", {"query": "x"}) == Search("x")
    assert surface.resolve(*surface.call_for("s__find_tools", {})).tool.key == "s__find_tools"
    assert outcome(surface, "call_read_tool", {"name": "call_read_tool"}) == "off"


def test_a_repair_is_undone_and_the_native_schema_still_holds():
    tool = definition("query", "", ["$top"], READS, **{"$top": "integer", "ids": "array"})
    tool["inputSchema"]["anyOf"] = [{"required": ["ids"]}]
    surface = surface_of(STATIC, s=[tool])
    assert not violations(surface.tools)
    name, arguments = surface.call_for("s__query", {"$top": 1, "ids": []})
    assert arguments.keys() == surface.tools[0]["inputSchema"]["properties"].keys()
    assert surface.resolve(name, arguments).arguments == {"$top": 1, "ids": []}
    assert outcome(surface, "query", {"$top": 1}) == "invalid"


junk = st.sampled_from(
    [None, 1, "yes", [], [1], {}, {"readOnlyHint": "yes", "title": 1}, [{"src": 1}]]
)
FIELDS = st.sampled_from(["title", "annotations", "_meta", "icons", "outputSchema", "execution"])


@given(wild_schemas, wild_schemas, st.dictionaries(FIELDS, junk))
def test_any_tool_can_be_listed_found_recut_and_called(schema, output, fields):
    tool = {"name": "x", "inputSchema": schema, "outputSchema": output} | fields
    for more in (
        "",
        "deny = ['*:a']",
        "[merge.m]\ntools = ['x', 'labels']",
        "[split.x]",
        "[tools.x]\nfixed.a = 1\ntighten.b.enum = ['a']",
    ):
        surface = surface_of(STATIC + more, s=[tool, TRACKER[5]])
        assert_the_sdk_takes(surface.tools)
        assert surface.replies.text(Search("q"), surface.searchable)
        assert outcome(surface, "x", {"a": 1}) in ("allow", "invalid", "denied", "unknown")


def patterns(*texts):
    return [{"type": "string", "pattern": text} for text in texts]


# Each was given to the validator of @modelcontextprotocol/sdk.
FAILS_IN_AJV = [
    *({"$ref": "#/$defs/gone"}, {"$ref": "other.json"}, {"type": "file"}, {"enum": []}),
    *({"minimum": 0, "exclusiveMinimum": True}, {"nullable": True}, {"id": "x"}),
    *patterns("(?P<n>a)", "(?i)a", r"a\Z", r"\_", r"[\w-.]", r"\d\-\d", "a++", "("),
]
COMPILES_IN_AJV = [
    *({"$ref": "#"}, {"items": [{}]}, {"prefixItems": [{}]}, {"type": "string", "nullable": True}),
    *patterns("(?<n>a)", r"\\Z", r"[a\-z]", r"[\w-]", r"\p{L}", r"^(?!^[-+.]*$)[+-]?\d*\.?\d*$"),
]


@pytest.mark.parametrize("node", FAILS_IN_AJV + COMPILES_IN_AJV, ids=str)
def test_an_output_schema_that_would_cost_a_client_its_whole_list_is_left_out(node):
    output = {"type": "object", "properties": {"id": node}}
    surface = surface_of(STATIC, s=[definition("x", hints=READS) | {"outputSchema": output}])
    assert surface.tools[0].get("outputSchema") == (output if node in COMPILES_IN_AJV else None)


def test_a_tool_that_needs_the_user_is_confirmed_unless_the_client_sees_it():
    tool = definition("pay") | {"_meta": {"anthropic/requiresUserInteraction": True}}
    assert outcome(surface_of(WRITE, s=[tool]), "pay") == "confirm"
    assert (
        outcome(surface_of(STATIC + "[merge.m]\ntools = ['pay']", s=[tool]), "m", {"action": "pay"})
        == "confirm"
    )
    assert outcome(surface_of(STATIC, Target(Api.ANTHROPIC), s=[tool]), "pay") == "confirm"
    surface = surface_of(WRITE + "eager = ['pay']", s=[tool])
    assert shown(surface, "pay")["_meta"] == tool["_meta"]
    assert outcome(surface, "pay") == "allow"
    assert outcome(surface, "call_write_tool", {"name": "pay"}) == "confirm"


def test_apps():
    page = definition("chart", hints=READS) | {"_meta": {"ui": {"resourceUri": "ui://chart"}}}
    inner = definition("poll", hints=READS) | {"_meta": {"ui": {"visibility": ["app"]}}}
    surface = surface_of(STATIC, s=[page, inner])
    assert surface.tools == [page] and outcome(surface, "poll") == "unknown"
    surface = surface_of("apps = true", s=[page, inner], t=TRACKER)
    assert names(surface)[2:] == ["s__chart", "s__poll"] and outcome(surface, "poll") == "allow"
    assert outcome(surface, "call_read_tool", {"name": "s__poll"}) == "unknown"
    assert not surface.searchable.matching("poll") and not surface.replies.exact(Search("poll"))


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("a__get_isue", {}, "The nearest: a__get_issue"),
        ("get_issue", {}, "Use one of: a__get_issue, b__get_issue."),
        ("a__get_issue", {"id": [1]}, "id: string // The issue's id"),
        ("call_read_tool", {"name": "a__get_issue", "idd": "1"}, '"arguments": {'),
        ("call_read_tool", {"name": "a__get_issue", "arguments": "{"}, "not valid JSON"),
        ("call_read_tool", {"name": "a__get_issue", "arguments": [1]}, "a JSON object"),
        ("find_tools", {}, "needs `query`"),
        ("find_tools", {"query": "x", "server": "zz"}, "a, b"),
        ("find_tools", {"query": "x", "limit": "many"}, "a whole number"),
    ],
)
def test_a_wrong_call_is_told_how_to_succeed(name, arguments, advice):
    assert advice in str(refusal(surface_of(a=TRACKER, b=TRACKER), name, arguments))


def test_slips_that_have_one_meaning_are_taken():
    surface = surface_of()
    call = surface.resolve("call_read_tool", {"name": "t__get_issue", "arguments": '{"id": "1"}'})
    assert call.arguments == {"id": "1"}
    assert surface.resolve("find_tools", {"server": "T", "limit": "999"}) == Search("", "t", 20)


def test_real_catalogs_are_listed_in_a_form_that_all_accept(data):
    surface = surface_of(STATIC, **real_servers(data))
    assert len(surface.tools) == len(surface.catalog) - 1  # One is app-only.
    assert_the_sdk_takes(surface.tools)
    assert {violation.constraint.id for violation in violations(surface.tools)} == {"tool-count"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:bpe_openai")
def test_real_catalogs_cost_a_few_hundred_tokens(data):
    from bpe_openai import get_encoding

    catalog = catalog_of(**real_servers(data))

    def tokens(listed):
        surface = Surface(catalog, Policy(access="read-write", listed=tuple(listed)))
        seen = [
            {key: t[key] for key in ("name", "description", "inputSchema")} for t in surface.tools
        ]
        return len(get_encoding("o200k_base").encode(compact_json(seen) + surface.instructions))

    assert tokens([]) <= 400
    for seed in range(10):
        assert tokens(tool.key for tool in random.Random(seed).sample(catalog.tools, 10)) <= 750


@pytest.mark.parametrize(
    "text",
    [STATIC, WRITE + "eager = ['get_issue']", "mode = 'static'", STATIC + "deny = ['get_issue']"],
)
def test_a_surface_under_another_policy_is_as_a_new_one(text):
    catalog, policy = catalog_of(tracker=TRACKER), Policy.parse(text)
    old = Surface(catalog, Policy.parse(WRITE))
    assert len(old.reachable) == len(TRACKER)
    changed, new = old.with_policy(policy), Surface(catalog, policy)
    assert (changed.tools, changed.reachable) == (new.tools, new.reachable)


def test_deciding_on_every_tool_compares_each_once(monkeypatch):
    catalog = catalog_of(big=[definition(f"tool_{number}") for number in range(50)])
    compared = []
    monkeypatch.setattr(Tool, "__eq__", lambda self, other: compared.append(1) or self is other)
    surface = Surface(catalog, Policy.parse(WRITE))
    assert all(surface.decide(tool, {}).allowed for tool in catalog)
    assert len(compared) <= len(catalog)
