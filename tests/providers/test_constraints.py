import json
from copy import deepcopy

import pytest

from tests.support import definition
from tooltax.providers import CONSTRAINTS, Api, violations

OPENAI = {Api.OPENAI_CHAT, Api.OPENAI_RESPONSES}
TEXT = {"type": "string"}


def tool(**schema):
    return {"name": "t", "inputSchema": {"type": "object", "properties": {}} | schema}


def holding(child, **schema):
    return tool(properties={"a": child}, **schema)


def found(definitions, **options):
    return [(v.constraint.id, v.pointer) for v in violations(definitions, **options)]


@pytest.mark.parametrize(
    ("broken", "rule", "pointer"),
    [
        (tool(anyOf=[{"required": ["a"]}]), "root-combinator", "/anyOf"),
        ({"name": "t", "inputSchema": {"$ref": "#/$defs/a", "$defs": {"a": {}}}}, "root-type", ""),
        (tool(type=["object", "null"]), "root-type", ""),
        (holding({"type": ["array", "null"]}), "array-items", "/properties/a"),
        (holding({"type": "array", "prefixItems": [TEXT]}), "array-items", "/properties/a"),
        (
            holding({"$ref": "#/$defs/b"}, **{"$defs": {"b": {"type": "array"}}}),
            "array-items",
            "/$defs/b",
        ),
        (tool(properties={"a/b": TEXT}), "property-key", "/properties/a~1b"),
        (tool(properties={"a" * 65: TEXT}), "property-key", "/properties/" + "a" * 65),
        (tool(properties={"a\n": TEXT}), "property-key", "/properties/a\n"),
        (holding({"type": "array", "items": [TEXT]}), "invalid-schema", "/properties/a/items"),
        (holding({"exclusiveMinimum": True}), "invalid-schema", "/properties/a/exclusiveMinimum"),
        (holding({"required": True}), "invalid-schema", "/properties/a/required"),
        (holding({"type": "int"}), "invalid-schema", "/properties/a/type"),
        (holding({"$ref": "#/$defs/gone"}), "dangling-ref", "/properties/a/$ref"),
        ({"name": "t", "inputSchema": {"type": "object"}}, "root-properties", ""),
        (holding({"pattern": r"^\p{L}+$"}), "pattern-syntax", "/properties/a/pattern"),
        (
            holding({"items": {"pattern": "(?<n>a)"}}),
            "pattern-syntax",
            "/properties/a/items/pattern",
        ),
        (holding({"pattern": "a{99999999999}"}), "pattern-syntax", "/properties/a/pattern"),
        (tool(patternProperties={r"\P{N}": TEXT}), "pattern-syntax", r"/patternProperties/\P{N}"),
        (holding({"$ref": "other.json"}), "dangling-ref", "/properties/a/$ref"),
    ],
)
def test_a_refused_form_is_found_where_it_is(broken, rule, pointer):
    assert found([broken]) == [(rule, pointer)]


@pytest.mark.parametrize(
    "valid",
    [
        holding({"anyOf": [TEXT, {"type": "null"}]}),
        tool(properties={"anyOf": TEXT, "items": TEXT, "type": TEXT, "a.b-c": TEXT}),
        holding({"type": "array", "items": {}}),
        holding({"default": {"type": "array", "$ref": "#/nowhere"}}),
        holding({"not": {"type": "array"}}),
        holding({"type": "object", "properties": {"$nested[key]": TEXT}}),
        holding({"$ref": "#"}),
        holding({"$ref": "#/definitions/a%20b"}, definitions={"a b": True}),
        holding({"$ref": "#here"}, **{"$defs": {"b": {"$anchor": "here"}}}),
        holding({"$id": "urn:a", "$ref": "#/$defs/b", "$defs": {"b": TEXT}}),
        holding(TEXT, **{"$defs": {"unused": {"type": "array", "not": {"$ref": "#/gone"}}}}),
        holding({"nullable": True, "format": "made-up", "pattern": r"[[(?=]\(?!x", "x-any": 1}),
        holding({"description": "half a pair \ud83d", "maximum": 10**40}),
        holding(
            TEXT,
            dependencies={"a": ["b"]},
            **{"$schema": "http://json-schema.org/draft-07/schema#"},
        ),
    ],
)
def test_the_nearest_valid_form_is_left_alone(valid):
    assert found([valid]) == []


@pytest.mark.parametrize(
    ("definitions", "apis"),
    [
        ([definition("a.b")], OPENAI | {Api.ANTHROPIC}),
        ([definition("1st")], {Api.GEMINI}),
        ([definition("a" * 65)], {Api.OPENAI_CHAT}),
        ([definition("a" * 129)], set(Api)),
        ([definition("a"), definition("a")], {Api.ANTHROPIC}),
        ([definition(f"t{n}") for n in range(129)], {Api.OPENAI_CHAT}),
        ([definition(f"t{n}") for n in range(513)], {Api.OPENAI_CHAT, Api.GEMINI}),
        ([tool(**{"not": {"required": ["a"]}})], OPENAI),
        ([{"name": "t", "inputSchema": {}}], {Api.ANTHROPIC}),
    ],
)
def test_a_violation_names_only_those_who_refuse(definitions, apis):
    [violation] = violations(definitions)
    assert violation.apis == apis
    assert violations(definitions, set(Api) - apis) == []


def test_the_limits_themselves_are_allowed():
    assert found([definition(f"{n:a>64}") for n in range(128)]) == []


def closed(child, **more):
    return holding(child, required=["a"], additionalProperties=False, **more)


@pytest.mark.parametrize(
    ("definitions", "mode", "rule"),
    [
        ([holding(TEXT, required=["a"])], "strict", "strict-open-object"),
        ([holding(TEXT, additionalProperties=False)], "strict", "strict-optional"),
        ([closed({"allOf": [TEXT]})], "strict", "strict-keyword"),
        ([closed({"enum": list(range(1001))})], "strict", "strict-size"),
        ([closed({"type": "integer", "minimum": 1})], "strict", "strict-bounds"),
        ([closed(TEXT | {"maxLength": 9})], "strict", "strict-bounds"),
        ([closed({"type": "array", "items": TEXT, "minItems": 2})], "strict", "strict-bounds"),
        ([closed(TEXT | {"dependentRequired": {}})], "strict", "strict-keyword"),
        ([closed({"$ref": "#"})], "strict", "strict-recursion"),
        ([closed(TEXT) | {"name": f"t{n}"} for n in range(21)], "strict", "strict-request-size"),
        ([holding({"const": 1})], "gemini-openapi", "gemini-subset"),
        ([tool(properties={"a-b": TEXT})], "gemini-openapi", "gemini-property-key"),
    ],
)
def test_some_constraints_hold_only_on_request(definitions, mode, rule):
    assert found(definitions) == []
    assert [name for name, _ in found(definitions, opt_in=[mode])] == [rule]


def test_anthropics_strict_mode_takes_an_array_that_may_not_be_empty():
    assert found([closed({"type": "array", "items": TEXT, "minItems": 1})], opt_in=["strict"]) == []


def test_every_row_has_its_own_id_and_a_source():
    assert len({constraint.id for constraint in CONSTRAINTS}) == len(CONSTRAINTS)
    assert all(constraint.source.startswith("https://") for constraint in CONSTRAINTS)


def test_schemas_that_providers_accepted_break_no_constraint(data):
    from benchmarks.tokens import APIS
    from tooltax.providers import from_wire

    for line in (data / "token_truth.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        assert found(from_wire(row["request"]), apis=[APIS[row["api"]]]) == [], row["id"]


def test_a_fault_deep_in_a_real_schema_is_found(data):
    tools = json.loads((data / "catalogs" / "filesystem.json").read_bytes())["tools"]
    assert found(tools) == []
    edit = deepcopy(next(tool for tool in tools if tool["name"] == "edit_file"))
    edit["inputSchema"]["properties"]["edits"]["items"]["properties"]["x"] = {"type": "array"}
    assert found([edit]) == [("array-items", "/properties/edits/items/properties/x")]
