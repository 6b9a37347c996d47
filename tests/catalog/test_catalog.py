import copy

import pytest
from hypothesis import given

from tests.strategies import wild_schemas
from tests.support import catalog_of, definition
from tooltax import schema
from tooltax.catalog import Server, Tool, ToolFilter
from tooltax.catalog.tool import selectors
from tooltax.errors import TooltaxError


def digest_of(**properties):
    return Tool("s", definition("t", **properties)).digest


def test_names_resolve_by_key_or_where_unique():
    catalog = catalog_of(a=[definition("get"), definition("put")], b=[definition("get")])
    assert catalog.resolve("put").key == "a__put"
    assert catalog.resolve("b__get").server == "b"
    with pytest.raises(TooltaxError, match="a__get, b__get"):
        catalog.resolve("get")
    with pytest.raises(TooltaxError, match="Did you mean 'a__put'"):
        catalog.resolve("a__putt")
    with pytest.raises(TooltaxError, match="Did you mean 'git__git_log'"):
        catalog_of(git=[definition("git_status"), definition("git_log")]).resolve("git_lgo")


def test_a_malformed_tool_costs_only_itself():
    deep = {}
    for _ in range(200):
        deep = {"not": deep}
    listed = [definition("good"), {"name": "bare"}, 7, {"name": "deep", "inputSchema": deep}]
    server = Server.from_definitions("s", listed)
    assert ([tool.name for tool in server.tools], server.dropped) == (["good"], 3)
    assert "'bare' was left out: its inputSchema is missing" in server.notices[0]
    assert "limit of 100 levels" in server.notices[2]


def test_absurd_sizes_are_refused():
    server = Server.from_definitions("s", [definition("long", "x" * 1_000_000), definition("good")])
    assert [tool.name for tool in server.tools] == ["good"]
    assert "limit of 1,000,000 characters" in server.notices[0]
    with pytest.raises(TooltaxError, match="100,001 tools, over the limit of 100,000"):
        Server.from_definitions("s", [definition("t")] * 100_001)


def test_what_means_the_same_has_one_digest():
    first = definition("t", required=["a", "b"], a="string", b={"enum": [1, 2]})
    second = definition("t", required=["b", "a"], b={"enum": [2, 1]}, a="string")
    second["inputSchema"]["$schema"] = "http://json-schema.org/draft-07/schema#"
    assert Tool("s", first).digest == Tool("s", second).digest
    assert digest_of(fields={"default": "id,name"}) == digest_of(fields={"default": "name,id"})


def test_an_order_that_has_meaning_is_kept():
    assert digest_of(sort={"default": "id,name"}) != digest_of(sort={"default": "name,id"})
    assert digest_of(point={"default": "1,2"}) != digest_of(point={"default": "2,1"})


def test_a_property_named_like_a_keyword_is_a_property():
    assert digest_of(**{"$schema": "string"}) != digest_of()


def test_parameters_are_seen_through_refs_and_nullable_unions():
    root = {
        "$ref": "#/$defs/Input",
        "$defs": {
            "Input": {
                "properties": {
                    "Action": {"anyOf": [{"$ref": "#/$defs/Verb"}, {"type": "null"}]},
                    "note": {"type": ["string", "null"]},
                    "parent": {"$ref": "#/$defs/Input"},
                }
            },
            "Verb": {"oneOf": [{"const": "add"}, {"const": "drop"}]},
        },
    }
    assert schema.parameters(root)["note"] == {"type": "string"}
    assert selectors(root) == [("Action", ("add", "drop"))]


def test_each_branch_of_a_root_union_adds_its_operations():
    branches = [{"properties": {"op": {"const": name}}} for name in ("get", "drop", "get")]
    assert selectors({"oneOf": branches}) == [("op", ("get", "drop"))]


@given(wild_schemas)
def test_any_schema_can_be_walked_and_is_left_unchanged(wild):
    before = copy.deepcopy(wild)
    tool = Tool("s", {"name": "t", "inputSchema": wild})
    assert Tool("s", tool.canonical).digest == tool.digest
    for path, node in schema.walk(wild):
        assert schema.follow("#" + schema.pointer(path), wild) is node
    assert all(selector.operations for selector in selectors(wild))
    assert schema.rewrite(wild, lambda node: node) == wild == before


def test_exclusion_wins_in_a_filter():
    switches = ToolFilter(include=("get_*",), exclude=("get_secret",))
    assert [switches.admits(name) for name in ("get_a", "get_secret", "put")] == [
        True,
        False,
        False,
    ]
