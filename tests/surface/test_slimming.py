import copy

import pytest
from hypothesis import given

from tests.strategies import wild_schemas
from tests.surface.support import real_servers
from tooltax._util.text import compact_json
from tooltax.schema import ArgumentCheck
from tooltax.surface.slimming import dedent, slim, unreachable_definitions, without_dialect

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"


def test_trimming_takes_out_only_what_says_nothing():
    tool = {
        "name": "get_log",
        "description": "\n    Show the log.\n\n    Args:\n        n: how many  \n    ",
        "inputSchema": {
            "title": "get_logArguments",
            "properties": {
                "repo_path": {"title": "Repo Path", "default": {"title": "Repo Path"}},
                "title": {"title": "The commit's subject", "$ref": "#/$defs/Used/items"},
            },
            "$defs": {
                "Used": {"title": "Used", "items": {"$ref": "#/$defs/Deep"}},
                "Deep": {"type": "string"},
                "Loop": {"$ref": "#/$defs/Loop"},
            },
        },
    }
    before = copy.deepcopy(tool)
    assert slim(tool) == {
        "name": "get_log",
        "description": "Show the log.\n\nArgs:\n    n: how many",
        "inputSchema": {
            "properties": {
                "repo_path": {"default": {"title": "Repo Path"}},
                "title": {"title": "The commit's subject", "$ref": "#/$defs/Used/items"},
            },
            "$defs": {"Used": {"items": {"$ref": "#/$defs/Deep"}}, "Deep": {"type": "string"}},
        },
    }
    assert tool == before


@pytest.mark.parametrize(
    ("node", "left"),
    [
        ({"minimum": 1 - 2**53, "maximum": 2**53 - 1}, {}),
        ({"minimum": 1, "maximum": 2**63 - 1}, {"minimum": 1}),
        ({"minLength": 0, "minItems": 0, "propertyNames": {"type": "string"}}, {}),
        ({"type": ["string", "null"], "default": None}, {"type": ["string", "null"]}),
        ({"minimum": 0, "maximum": 2**31 - 1, "minItems": 1, "default": 0}, None),
        ({"minimum": 2**53, "maximum": "many", "const": {"default": None}}, None),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, None),
    ],
)
def test_null_defaults_and_a_types_own_limits_go(node, left):
    slimmed = slim({"name": "a", "inputSchema": {"properties": {"default": node}}})
    assert slimmed["inputSchema"]["properties"]["default"] == (node if left is None else left)


@pytest.mark.parametrize("text", ["Example:\n    code()", "Steps:\n  - one\n  - two", "a\n\tb"])
def test_indentation_that_carries_meaning_stays(text):
    assert dedent(text) == text


def test_definitions_stay_when_a_reference_cannot_be_followed():
    assert not unreachable_definitions({"$ref": "#here", "$defs": {"a": {"$anchor": "here"}}})


@pytest.mark.parametrize("dialect", [DRAFT_7, DRAFT_2020])
@pytest.mark.parametrize(
    ("node", "value"),
    [
        ({"items": [{"type": "string"}, {"type": "string"}]}, [1]),
        ({"prefixItems": [{"type": "string"}]}, [1]),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}),
        ({"unevaluatedProperties": False}, {"a": 1}),
        ({"contains": {}, "minContains": 2}, [1]),
        ({"$ref": "#/definitions/text", "maxLength": 1}, "long"),
    ],
)
def test_a_dialect_that_matters_stays(dialect, node, value):
    bare = {"properties": {"x": node}, "definitions": {"text": {"type": "string"}}}
    checks = [ArgumentCheck(bare | {"$schema": draft}) for draft in (DRAFT_7, DRAFT_2020)]
    assert {check.accepts({"x": value}) for check in checks} == {True, False}
    assert without_dialect(bare | {"$schema": dialect}) == bare | {"$schema": dialect}


@pytest.mark.parametrize(
    ("dialect", "stays"),
    [(DRAFT_7, False), (DRAFT_2020, False), ("http://json-schema.org/draft-04/schema#", True)],
)
def test_a_usual_dialect_that_does_not_matter_goes(dialect, stays):
    nodes = {"a": {"const": 1}, "b": {"$ref": "#/properties/a", "description": "As a."}}
    assert ("$schema" in without_dialect({"$schema": dialect, "properties": nodes})) is stays


@given(wild_schemas)
def test_trimming_twice_changes_nothing_more(schema):
    once = slim({"name": "a", "inputSchema": schema})
    assert slim(once) == once


def test_real_schemas_shrink_and_still_compile(data):
    tools = real_servers(data)["notion"]
    slimmed = [slim(tool) for tool in tools]
    assert len(compact_json(slimmed)) < len(compact_json(tools)) / 2
    assert all(ArgumentCheck(tool["inputSchema"]).errors(1) for tool in slimmed)
