import json

from hypothesis import given

from tests.strategies import wild_schemas
from tooltax.schema import RefResolver, inlined, walk

TREE = {
    "$defs": {"node": {"type": "object", "properties": {"child": {"$ref": "#/$defs/node"}}}},
    "properties": {"top": {"$ref": "#/$defs/node", "description": "The root."}},
}


def test_recursion_ends_in_a_bare_type():
    assert inlined(TREE["properties"]["top"], TREE) == {
        "type": "object",
        "properties": {"child": {"type": "object"}},
        "description": "The root.",
    }


def test_a_reference_is_entered_once_on_each_path():
    resolver = RefResolver(TREE)
    top, trail = resolver.enter(TREE["properties"]["top"])
    assert (top["type"], top["description"]) == ("object", "The root.")
    assert resolver.enter(top["properties"]["child"], trail)[0] == {"$ref": "#/$defs/node"}


def test_references_that_multiply_stay_small():
    levels = {
        str(level): {"properties": {key: {"$ref": f"#/$defs/{level + 1}"} for key in "abcdefghij"}}
        for level in range(30)
    }
    assert len(json.dumps(inlined({"$ref": "#/$defs/0"}, {"$defs": levels}))) < 200_000


@given(wild_schemas)
def test_no_reference_is_left_in_any_schema(wild):
    assert not any("$ref" in node for _, node in walk(inlined(wild, wild)))
    assert isinstance(RefResolver(wild).enter(wild)[0], dict)
