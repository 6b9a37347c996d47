import pytest

from tests.support import definition
from tests.surface.support import (
    READS,
    TRACKER,
    WRITE,
    enum,
    names,
    outcome,
    refusal,
    shown,
    surface_of,
)

STATIC = WRITE + "mode = 'static'\n"
MERGE = """
[merge.tracker]
tools = ["get_issue", "list_issues", "get_user", "labels"]
actions = { remove = "delete_issue" }
"""
ORDERS = [
    definition("by_customer", "", ["customer"], READS, customer="string", limit="integer"),
    definition("by_status", "", ["status"], READS, status="string", limit="integer"),
    definition("recent", "", [], READS, limit="integer"),
]
LIMITS = """
[tools.list_issues]
name = "issues"
description = "Our issues."
examples = ["what is open"]
fixed = { repo = "site" }
tighten.state = { enum = ["closed", "merged"] }
tighten.limit = { maximum = 50 }
tighten.tags = { format = "date" }
"""


def native(surface, name, arguments):
    call = surface.resolve(name, arguments)
    return call.tool.name, call.arguments


def test_a_merge_tells_apart_parameters_of_one_name():
    surface = surface_of(STATIC + MERGE)
    tool = shown(surface, "tracker")
    nodes = tool["inputSchema"]["properties"]
    assert nodes["action"] == enum("get_issue", "list_issues", "get_user", "labels", "remove")
    assert nodes["id"]["description"] == "get_issue: The issue's id\nremove: The issue to remove"
    assert nodes["get_user_id"] == {"type": "integer"}
    assert tool["inputSchema"]["required"] == ["action"]
    assert "- labels(sub_action, label?): Manage labels." in tool["description"]
    assert native(surface, "tracker", {"action": "get_user", "get_user_id": 7}) == (
        "get_user",
        {"id": 7},
    )
    call = {"action": "labels", "sub_action": "list", "id": None}
    assert native(surface, "tracker", call) == ("labels", {"action": "list"})


def test_enums_of_one_name_are_united_and_explained():
    tools = [
        definition("a", method=enum("get", "put", default="get")),
        definition("b", method=enum("get", "run")),
    ]
    surface = surface_of(STATIC + "[merge.m]\ntools = ['a', 'b']", s=tools)
    assert shown(surface, "m")["inputSchema"]["properties"]["method"] == enum(
        "get", "put", "run", description="a: (enum: get, put; default: get)\nb: (enum: get, run)"
    )
    assert outcome(surface, "m", {"action": "a", "method": "run"}) == "invalid"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({}, "must be one of get_issue, list_issues"),
        ({"action": "list_issues"}, "The action list_issues takes (repo, state?, limit?, tags?)."),
        ({"action": "get_issue", "id": "1", "repo": "r"}, "repo: is not a parameter of this"),
        ({"action": "get_user", "id": 7}, "id is called get_user_id"),
    ],
)
def test_an_error_names_what_the_action_needs(arguments, advice):
    assert advice in str(refusal(surface_of(WRITE + MERGE), "tracker", arguments))


def test_a_merge_writes_if_any_reachable_member_does():
    assert not surface_of(WRITE + MERGE).reachable.resolve("tracker").read_only_hint
    surface = surface_of(MERGE)
    assert surface.reachable.resolve("tracker").read_only_hint
    assert outcome(surface, "tracker", {"action": "remove", "id": "1"}) == "invalid"
    surface = surface_of(WRITE + "confirm = ['delete_issue']\n" + MERGE)
    assert outcome(surface, "tracker", {"action": "remove", "id": "1"}) == "confirm"
    through_read = {"name": "tracker", "arguments": {"action": "remove", "id": "1"}}
    assert outcome(surface, "call_read_tool", through_read) == "invalid"


def test_parameters_alone_can_select_the_tool():
    policy = "[merge.orders]\nby = 'parameters'\ntools = ['by_customer', 'by_status', 'recent']"
    surface = surface_of(STATIC + policy, s=ORDERS)
    assert list(surface.tools[0]["inputSchema"]["properties"]) == ["customer", "limit", "status"]
    assert native(surface, "orders", {"status": "paid", "customer": None}) == (
        "by_status",
        {"status": "paid"},
    )
    assert native(surface, "orders", {"limit": 3}) == ("recent", {"limit": 3})
    error = refusal(surface, "orders", {"status": "paid", "customer": "ann"})
    assert "(customer, limit?); (status, limit?); (limit?)" in str(error)


def test_tools_that_take_the_same_call_get_an_action_after_all():
    surface = surface_of(
        WRITE + "[merge.m]\nby = 'parameters'\ntools = ['get_issue', 'delete_issue']"
    )
    assert "cannot tell get_issue from delete_issue" in surface.notices[0]
    assert outcome(surface, "m", {"id": "1"}) == "invalid"


def test_descriptions_follow_a_transform():
    surface = surface_of(STATIC + "[merge.read]\nactions = { one = 'get_issue' }")
    assert "Use read(action=one) for" in shown(surface, "list_issues")["description"]


def test_a_split_makes_single_tools_and_groups():
    policy = "read_only = ['labels:list']\n[split.labels]\ngroups = { edit = ['create', 'delete'] }"
    surface = surface_of(STATIC + policy)
    assert shown(surface, "labels_list")["inputSchema"]["properties"].keys() == {"label"}
    assert shown(surface, "labels_list")["annotations"] == READS
    assert shown(surface, "edit")["inputSchema"]["properties"]["action"] == enum("create", "delete")
    assert "labels" not in names(surface)
    assert native(surface, "labels_list", {}) == ("labels", {"action": "list"})
    for other in ({"action": "delete"}, {"ACTION": "delete"}):
        assert outcome(surface, "labels_list", other) == "invalid"
    assert outcome(surface, "edit", {"action": "list"}) == "invalid"


def test_each_part_of_a_split_has_a_title_of_its_own():
    titled = TRACKER[5] | {"title": "Labels", "annotations": {"title": "Manage labels"}}
    policy = "[split.labels]\ngroups = { edit = ['create', 'delete'] }"
    surface = surface_of(STATIC + policy, t=[titled])
    assert shown(surface, "labels_list")["title"] == "Labels (list)"
    assert shown(surface, "edit")["annotations"]["title"] == "Manage labels (create, delete)"


def test_a_split_keeps_the_call_without_an_optional_selector():
    surface = surface_of(STATIC + "[split.hooks]")
    assert [name for name in names(surface) if "hooks" in name] == [
        "hooks",
        "hooks_drop",
        "hooks_pause",
    ]
    assert native(surface, "hooks", {"repo": "r"}) == ("hooks", {"repo": "r"})
    assert "hooks" not in names(surface_of(STATIC + "deny = ['hooks:drop']\n[split.hooks]"))


def test_an_override_is_shown():
    surface = surface_of(STATIC + LIMITS)
    tool = shown(surface, "issues")
    assert tool["description"] == "Our issues."
    assert tool["inputSchema"] == {
        "type": "object",
        "properties": {
            "state": enum("closed"),
            "limit": {"type": "integer", "maximum": 50},
            "tags": {"type": "array", "items": {"type": "string", "format": "date"}},
        },
        "required": ["state"],
    }
    assert surface.lookup.examples() == [("what is open", "t__issues")]


@pytest.mark.parametrize("name", ["issues", "list_issues", "t__list_issues"])
def test_limits_hold_under_every_name(name):
    surface = surface_of(LIMITS)
    good = {"state": "closed", "tags": ["2026-01-31"]}
    assert native(surface, name, good) == ("list_issues", good | {"repo": "site"})
    ways_round = [
        {"repo": "x"},
        {"Repo": "x"},
        {"state": "open"},
        {"STATE": "open"},
        {"limit": 51},
        {"tags": ["soon"]},
    ]
    for arguments in ({}, *(good | change for change in ways_round)):
        assert outcome(surface, name, arguments) == "invalid"


def test_a_key_adds_to_a_bare_name():
    surface = surface_of(
        "[tools.list_issues]\nfixed.repo = 'r'\n[tools.t__list_issues]\nfixed.limit = 1"
    )
    assert native(surface, "list_issues", {})[1] == {"repo": "r", "limit": 1}


def test_a_fixed_selector_is_guarded():
    surface = surface_of(
        WRITE + "deny = ['labels:delete']\n[tools.labels]\nfixed.action = 'delete'"
    )
    assert outcome(surface, "labels", {}) == "unknown"


@pytest.mark.parametrize(
    ("transform", "notice", "lost"),
    [
        ("[tools.gone]\nname = 'x'", "has no tool 'gone'", []),
        ("[merge.get_issue]\ntools = ['get_issue', 'get_isue']", "Did you mean 'get_issue'?", []),
        ("[merge.board]\ntools = ['get_issue']", "t__board is taken", []),
        ("[tools.get_user]\nname = 'board'", "t__board is taken", []),
        ("[merge.other__m]\ntools = ['get_issue']", "no server 'other'", []),
        ("[split.board]", "no enum to split by", []),
        ("[split.cache]\ngroups.cache = ['stats', 'purge', 'x']", "no operation 'x'", []),
        ("[tools.get_user]\nfixed.org = 'acme'", "no parameter 'org'", ["get_user"]),
    ],
)
def test_a_transform_that_cannot_be_made_says_so_and_the_rest_is_served(transform, notice, lost):
    surface = surface_of(STATIC + transform)
    assert [notice in line for line in surface.notices] == [True]
    assert names(surface) == [name for name in names(surface_of(STATIC)) if name not in lost]


def test_a_union_with_a_branch_per_operation_is_cut_like_an_enum():
    branches = [{"properties": {"op": {"const": op}, "id": {}}, "required": ["op"]} for op in "abc"]
    tool = {"name": "x", "inputSchema": {"oneOf": branches}}
    surface = surface_of(STATIC + "deny = ['x:b']", s=[tool])
    assert shown(surface, "x")["inputSchema"]["properties"]["op"] == enum("a", "c")
    surface = surface_of(STATIC + "deny = ['x:b']\n[split.x]", s=[tool])
    assert names(surface) == ["x_a", "x_c"]
    assert native(surface, "x_c", {"id": 1}) == ("x", {"op": "c", "id": 1})


@pytest.mark.parametrize("guards", ["", "deny = ['x:b']\n"])
def test_a_part_of_a_union_takes_only_its_own_parameters(guards):
    kinds = {
        op: {"properties": {"op": {"const": op}, f"for_{op}": {}}, "required": ["op", f"for_{op}"]}
        for op in "abcd"
    }
    schema = {"oneOf": [{"$ref": f"#/$defs/{op}"} for op in kinds], "$defs": kinds}
    policy = STATIC + guards + "[split.x]\ngroups = { rest = ['c', 'd'] }"
    surface = surface_of(policy, s=[{"name": "x", "inputSchema": schema}])
    own = {"type": "object", "properties": {"for_a": {}}, "required": ["for_a"]}
    assert shown(surface, "x_a")["inputSchema"] == own
    assert shown(surface, "rest")["inputSchema"]["properties"].keys() == {"op", "for_c", "for_d"}
    assert native(surface, "x_a", {"for_a": 1}) == ("x", {"op": "a", "for_a": 1})


def test_a_part_keeps_what_the_selector_said_of_its_operation():
    text = "One of:\n1. get - Reads it.\n2. get-all:\n  Reads all\n* `7`: Waits\nnot drop"
    action = {"enum": ["get", "get-all", 7, "drop"], "description": text}
    surface = surface_of(STATIC + "[split.x]", s=[definition("x", "", ["action"], action=action)])
    assert [tool["description"].removeprefix("Does only action ") for tool in surface.tools] == [
        "7: Waits.",
        "drop.",
        "get: Reads it.",
        "get-all: Reads all.",
    ]


def test_a_long_merge_explains_its_actions_where_no_client_cuts():
    tools = [definition(f"t{n}", f"Does thing {n}. " * 10) for n in range(30)]
    surface = surface_of(STATIC + f"[merge.m]\ntools = {[t['name'] for t in tools]}", s=tools)
    (tool,) = surface.tools
    assert len(tool["description"]) <= 2048
    assert "- t29(): Does thing 29." in tool["inputSchema"]["properties"]["action"]["description"]
