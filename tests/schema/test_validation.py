import json

import pytest
from hypothesis import given, strategies as st

from tests.strategies import wild_schemas
from tests.support import definition
from tooltax.schema import ArgumentCheck, coerce

SCHEMA = {
    "type": "object",
    "required": ["id"],
    "$defs": {"Size": {"properties": {"width": {"type": "number"}}, "type": "object"}},
    "properties": {
        "id": {"type": "string"},
        "count": {"type": "integer"},
        "urgent": {"type": "boolean"},
        "level": {"enum": [1, 2]},
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "either": {"type": ["string", "integer"]},
        "sizes": {"type": "array", "items": {"$ref": "#/$defs/Size"}},
    },
}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"count": "5", "level": "2", "limit": "-3"}, {"count": 5, "level": 2, "limit": -3}),
        ({"urgent": "true"}, {"urgent": True}),
        ({"urgent": "False"}, {"urgent": False}),
        ({"id": 7}, {"id": "7"}),
        ({"sizes": '[{"width": "1.5"}]'}, {"sizes": [{"width": 1.5}]}),
        ({"sizes": ['{"width": null}']}, {"sizes": [{}]}),
        ({"count": None, "level": None, "limit": None}, {"limit": None}),
    ],
)
def test_a_value_of_one_meaning_is_converted(written, meant):
    assert json.dumps(coerce(written, SCHEMA)) == json.dumps(meant)


@pytest.mark.parametrize(
    "written",
    [
        *({"count": text} for text in ("5.5", "007", "five", "", "1e999", "NaN", "true", True)),
        *({"urgent": value} for value in ("yes", "1", 1)),
        *({"id": value} for value in (None, "5", 1.5, True, [1])),
        {"either": "5", "undeclared": "5", "other": None},
        {"sizes": "a, b"},
        {"sizes": "[" * 100_000},
    ],
    ids=lambda written: str(written)[:40],
)
def test_any_other_value_is_left_alone(written):
    assert json.dumps(coerce(written, SCHEMA)) == json.dumps(written)


def test_a_parameter_of_one_branch_of_a_union_is_converted():
    branches = [{"properties": {"page": {"type": "integer"}}}, {"properties": {"cursor": {}}}]
    assert coerce({"page": "2", "cursor": "2"}, {"oneOf": branches}) == {"page": 2, "cursor": "2"}


VALID = st.fixed_dictionaries(
    {},
    optional={
        "count": st.integers(-(2**53), 2**53),
        "urgent": st.booleans(),
        "level": st.sampled_from([1, 2]),
        "sizes": st.lists(st.fixed_dictionaries({"width": st.floats(-9, 9)}), max_size=3),
    },
)


@given(VALID)
def test_valid_arguments_come_back_from_their_json_text(arguments):
    assert ArgumentCheck(SCHEMA).accepts(arguments | {"id": "a"})
    assert coerce(arguments, SCHEMA) == arguments
    assert coerce({key: json.dumps(arguments[key]) for key in arguments}, SCHEMA) == arguments


@given(wild_schemas, st.dictionaries(st.sampled_from("ab"), st.sampled_from([None, "1", 1, "[]"])))
def test_any_schema_can_be_used_and_adds_no_argument(wild, arguments):
    before = dict(arguments)
    assert coerce(arguments, wild).keys() <= arguments.keys()
    assert arguments == before


def test_arguments_are_checked_unless_the_schema_will_not_compile():
    check = ArgumentCheck(definition("t", required=["b"], a="string")["inputSchema"])
    assert sorted(check.errors({"a": 1})) == [
        '"b" is a required property',
        'a: 1 is not of type "string"',
    ]
    assert ArgumentCheck({"$ref": "other.json"}).errors({"a": 1}) == []
