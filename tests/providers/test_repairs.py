from copy import deepcopy

import jsonschema_rs
import pytest
from hypothesis import given, settings, strategies as st

from tests.strategies import wild_schemas
from tooltax.providers import Api, repair, violations

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def repaired(schema, **options):
    return repair({"name": "t", "inputSchema": schema}, **options)


def schema_after(schema):
    result = repaired(schema)
    assert violations([result.definition]) == []
    return result.definition["inputSchema"]


def takes(schema, arguments):
    return jsonschema_rs.validator_for(schema, offline=True).is_valid(arguments)


def test_a_sound_definition_is_returned_as_it_is():
    definition = {"name": "t", "inputSchema": {"type": "object", "properties": {"$top": NUMBER}}}
    assert repair(definition, [Api.OPENAI_CHAT]).definition is definition
    assert repair(definition).native_keys == {"top": "$top"}


def test_a_root_union_becomes_one_object_that_says_what_goes_together():
    def case(kind, key):
        own = {"kind": {"const": kind}, key: TEXT}
        return {"properties": own, "required": ["kind", key], "additionalProperties": False}

    assert schema_after({"oneOf": [case("id", "id"), case("url", "url")]}) == {
        "type": "object",
        "properties": {
            "kind": {"anyOf": [{"const": "id"}, {"const": "url"}]},
            "id": TEXT,
            "url": TEXT,
        },
        "required": ["kind"],
        "description": 'Give one of: kind="id" + id; kind="url" + url.',
    }


def test_a_root_ref_is_written_in_place_and_may_recurse():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/n"}, "n": NUMBER}}
    schema = schema_after({"$ref": "#/$defs/n", "$defs": {"n": node}})
    assert schema["properties"] == node["properties"]
    assert not takes(schema, {"next": {"n": "one"}})


def test_renamed_keys_map_back_and_leave_references_whole():
    keys = {"filter[id]": NUMBER, "filter_id": TEXT, "$top": {"$ref": "#/properties/filter[id]"}}
    native = {"type": "object", "properties": keys | {"more": {"$ref": "#"}}, "required": ["$top"]}
    result = repaired(native)
    shown = {old: new for new, old in result.native_keys.items()}
    call = {shown["filter[id]"]: 1, "filter_id": "x", "top": 2, "more": {"$top": 3}}
    assert takes(result.definition["inputSchema"], call)
    assert not takes(result.definition["inputSchema"], call | {"top": "two"})
    assert takes(native | {"properties": keys | {"$top": NUMBER}}, result.native_arguments(call))
    assert result.native_arguments(call).keys() == native["properties"].keys()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            {"type": "array", "items": [TEXT], "additionalItems": False},
            {"type": "array", "prefixItems": [TEXT], "items": False},
        ),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 9, "exclusiveMaximum": False}, {"maximum": 9}),
        ({"type": "Float", "required": True, "examples": 1}, {"type": "number"}),
        ({"type": "any", "description": "Anything."}, {"description": "Anything."}),
        (
            {"properties": {"0": "string", "b": TEXT}},
            {"type": "object", "properties": {"0": {}, "b": TEXT}},
        ),
        (TEXT | {"pattern": r"^\p{L}+$"}, TEXT),
        (TEXT | {"pattern": "(?<=a)b", "format": "email"}, TEXT | {"format": "email"}),
        (TEXT | {"pattern": r"[(?=]\(?!"}, TEXT | {"pattern": r"[(?=]\(?!"}),
        (
            {"patternProperties": {"^(?!_)": TEXT}, "additionalProperties": False},
            {"additionalProperties": TEXT},
        ),
        ({"enum": ["a", ""]}, TEXT | {"description": 'One of: "a", "".'}),
        (TEXT | {"properties": {"b": TEXT}, "required": ["b"]}, TEXT),
        (
            {"type": "object", "properties": {"b": TEXT}, "required": ["b", "c"]},
            {
                "type": "object",
                "properties": {"b": TEXT},
                "required": ["b"],
                "description": "Must include: c.",
            },
        ),
        ({"$ref": "#/components/Pet", "title": "Pet"}, {"title": "Pet"}),
        ({"oneOf": [{"$ref": "#/gone"}, TEXT]}, {"anyOf": [{}, TEXT]}),
        ({"type": "array"}, {"type": "array", "items": {}}),
    ],
)
def test_a_property_is_repaired(old, new):
    assert schema_after({"type": "object", "properties": {"a": old}})["properties"]["a"] == new


def test_a_bomb_of_root_references_is_cut_short():
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 9} for n in range(60)}
    assert schema_after({"$ref": "#/$defs/d0", "$defs": levels | {"d60": {}}})["type"] == "object"


@settings(max_examples=300)
@given(wild_schemas)
def test_any_schema_is_repaired_without_being_touched(schema):
    before = deepcopy(schema)
    schema_after(schema)
    violations([{"name": "t", "inputSchema": schema}], opt_in=["strict", "gemini-openapi"])
    assert schema == before


KEYS = st.sampled_from(["a", "b", "$c"])
objects = st.fixed_dictionaries(
    {"additionalProperties": st.sampled_from([False, True, TEXT])},
    optional={
        "properties": st.dictionaries(KEYS, st.sampled_from([TEXT, NUMBER, {"type": "array"}, {}])),
        "required": st.lists(KEYS, unique=True, max_size=2),
    },
)
roots = st.recursive(
    objects,
    lambda inner: st.builds(
        lambda base, keyword, branches: base | {keyword: branches},
        objects | st.just({}),
        st.sampled_from(["anyOf", "oneOf", "allOf"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=5,
)
VALUES = ({}, *({key: value} for key in ("a", "b", "$c") for value in ("x", 1, [])))
CALLS = [first | second for first in VALUES for second in VALUES]


@settings(max_examples=200)
@given(roots)
def test_every_valid_native_call_can_still_be_made(native):
    result = repaired(native)
    shown = {old: new for new, old in result.native_keys.items()}
    before = jsonschema_rs.validator_for(native)
    after = jsonschema_rs.validator_for(result.definition["inputSchema"])
    for call in filter(before.is_valid, CALLS):
        made = {shown.get(key, key): value for key, value in call.items()}
        assert after.is_valid(made)
        assert result.native_arguments(made) == call


def test_an_untyped_root_keeps_its_parameters_for_gemini():
    schema = repaired({"properties": {"a": TEXT}}, apis=[Api.GEMINI]).definition["inputSchema"]
    assert schema == {"type": "object", "properties": {"a": TEXT}}
