"""Brief definitions, and the check code that goes with them."""

import json
import random

import pytest
from jsonschema_rs import validator_for

from tests.support import definition
from tests.surface.support import READS, WRITE, enum, names, outcome, real_servers, surface_of, text
from tooltax.providers import violations
from tooltax.results import Display
from tooltax.surface import brief_definitions, with_definition, without_code
from tooltax.surface.brief import brief_definition, brief_schema
from tooltax.surface.slimming import slim
from tooltax.surface.whole_definition import check_code

MORE = " It goes on at some length about the details." * 10
CREDIT = definition("credit", "Credit an account." + MORE, ["amount"], amount=text("In cents"))
BRIEF = WRITE + 'mode = "brief"\n'
KEYS = ("a", "b", "c")
SCALARS = (None, True, 0, 7, 1.5, "", "x", "long text")


def wordy(count):
    return [CREDIT | {"name": f"tool_{number}"} for number in range(count)]


def test_a_brief_definition_keeps_what_a_call_needs():
    deep = {"type": "object", "properties": {"deeper": text("Gone")}}
    row = {"type": "object", "properties": {"id": text("Gone"), "deep": deep}, "required": ["id"]}
    whole = definition(
        "put",
        "Store rows. Then more.",
        ["rows"],
        {"destructiveHint": False},
        rows={"type": "array", "items": {"$ref": "#/$defs/row"}, "minItems": 1},
        kind=enum("a", "b", description="Gone"),
        zone={"enum": [f"zone/{number}" for number in range(99)]},
    )
    whole["inputSchema"] |= {"$defs": {"row": row}, "additionalProperties": False}
    short_row = {"id": {"type": "string"}, "deep": {"type": "object", "additionalProperties": True}}
    assert brief_definition(whole | {"outputSchema": {}}, may_write=True) == {
        "name": "put",
        "description": "Store rows.",
        "annotations": {"destructiveHint": False},
        "inputSchema": {
            "type": "object",
            "properties": {
                "rows": {"type": "array", "items": row | {"properties": short_row}},
                "kind": enum("a", "b"),
                "zone": {"type": "string"},
                "checked": {"type": "string"},
            },
            "required": ["rows"],
        },
    }


def random_schema(rng, depth):
    def inner():
        return random_schema(rng, depth - 1)

    def fields():
        return {key: inner() for key in rng.sample(KEYS, rng.randint(1, 3))}

    kinds = ["string", "integer", "number", "object", "array", "null", ["string", "null"]]
    options = {
        "type": lambda: rng.choice(kinds),
        "enum": lambda: rng.sample(SCALARS, 4),
        "const": lambda: rng.choice(SCALARS),
        "required": lambda: [rng.choice(KEYS)],
        "minimum": lambda: 1,
    }
    if depth:
        options |= dict.fromkeys(("items", "not", "additionalProperties"), inner)
        lists = ("anyOf", "oneOf", "allOf", "prefixItems")
        options |= dict.fromkeys(lists, lambda: [inner(), inner()])
        options |= {"properties": fields, "patternProperties": fields}
        options["$ref"] = lambda: rng.choice(["#/$defs/leaf", "#"])
    return {key: options[key]() for key in rng.sample(sorted(options), rng.randint(0, 2))}


def random_value(rng, depth):
    kind = rng.random() if depth else 1
    if kind < 0.35:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(0, 2))}
    if kind < 0.5:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(SCALARS)


@pytest.mark.parametrize("draft", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_a_brief_schema_accepts_all_that_the_whole_one_does(draft):
    rng, accepted, refused = random.Random(7), 0, 0
    for _ in range(1000):
        fields = {"a": random_schema(rng, 3)}
        schema = {"type": "object", "properties": fields, "$defs": {"leaf": random_schema(rng, 0)}}
        whole, brief = validator_for(schema | draft), validator_for(brief_schema(schema))
        for call in ({"a": random_value(rng, 3)} for _ in range(30)):
            if whole.is_valid(call):
                assert brief.is_valid(call), (schema, call)
                accepted += 1
            refused += not brief.is_valid(call)
    assert min(accepted, refused) > 3000


def test_references_that_stand_for_gigabytes_stay_small():
    levels = {
        f"d{level}": {"anyOf": [{"items": {"$ref": f"#/$defs/d{level + 1}"}} for _ in range(30)]}
        for level in range(30)
    }
    schema = {"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": levels}
    assert len(json.dumps(brief_schema(schema))) < 10_000


def test_only_what_pays_is_shortened():
    bare = definition("bare", "One sentence.", limit={"type": "integer", "minimum": 1})
    own = definition("tick", "Tick a box." + MORE, checked="boolean")
    tools = [*wordy(10), bare, own, CREDIT, CREDIT]
    assert list(brief_definitions(tools, whole={"tool_0"})) == [f"tool_{n}" for n in range(1, 10)]
    assert brief_definitions(wordy(3)) == {}
    assert brief_definitions([*wordy(10), definition("describe_tool", "Its own.")]) == {}


def test_only_a_tool_that_may_write_takes_the_code():
    short = brief_definitions([*wordy(10), CREDIT | {"annotations": READS}])
    assert "checked" in short["tool_0"]["inputSchema"]["properties"]
    assert "checked" not in short["credit"]["inputSchema"]["properties"]


def test_the_code_follows_what_the_definition_means():
    code = check_code(CREDIT)
    assert code.isalnum()
    assert check_code(dict(reversed(slim(CREDIT).items()))) == code
    assert check_code(json.loads(json.dumps(CREDIT).replace("cents", "dollars"))) != code
    assert check_code(CREDIT | {"name": "debit"}) != code


@pytest.mark.parametrize("given", [None, "", "yes", "c000000"])
def test_a_wrong_code_does_not_count_and_is_not_sent(given):
    assert without_code(CREDIT, {"amount": "1", "checked": given}) == ({"amount": "1"}, False)


def test_a_tool_that_is_shown_whole_loses_only_a_code():
    assert without_code(CREDIT, {"checked": "yes"}, shortened=False)[0] == {"checked": "yes"}
    assert without_code(CREDIT, {"checked": check_code(CREDIT)}, shortened=False) == ({}, True)


def test_the_definition_reaches_a_client_that_shows_only_structured_content():
    result = {"content": [], "structuredContent": {"total": 1}}
    assert with_definition(result, CREDIT)["structuredContent"] == {"total": 1}
    structured = with_definition(result, CREDIT, Display(shows="structured"))["structuredContent"]
    assert structured["total"] == 1
    assert "In cents" in structured["tool_definition"]


def test_no_provider_refuses_a_real_tool_for_being_brief(data):
    for tools in real_servers(data).values():
        short = brief_definitions(tools)
        before = {(error.constraint.id, error.index) for error in violations(tools)}
        after = violations([short.get(tool["name"], tool) for tool in tools])
        assert {(error.constraint.id, error.index) for error in after} <= before


def test_a_servers_own_describe_tool_goes_by_its_key():
    surface = surface_of(BRIEF, s=[*wordy(10), definition("describe_tool", "Its own.")])
    assert names(surface)[:2] == ["describe_tool", "s__describe_tool"]
    assert surface.resolve("s__describe_tool").tool.name == "describe_tool"


def test_a_server_whose_page_calls_its_tools_stays_whole():
    page = definition("chart") | {"_meta": {"ui": {"resourceUri": "ui://chart"}}}
    for policy in (BRIEF, WRITE + 'named = ["*"]\n'):
        surface = surface_of(policy + "apps = true", s=[*wordy(10), page])
        assert outcome(surface, "tool_1", {"amount": "1"}) == "allow"
    through = {"name": "tool_1", "arguments": {"amount": "1"}}
    assert outcome(surface, "call_write_tool", through) == "unchecked"
