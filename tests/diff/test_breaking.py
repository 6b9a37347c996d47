import copy

import pytest
from hypothesis import given, settings, strategies as st

from tests.strategies import wild_schemas
from tooltax.catalog import Tool
from tooltax.diff.definitions import tool_differences
from tooltax.schema import ArgumentCheck

STRING, INTEGER, NUMBER, NULL = ({"type": kind} for kind in ("string", "integer", "number", "null"))


def object_of(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array_of(items):
    return {"type": "array", "items": items}


def differences(old, new, field="inputSchema"):
    tools = (Tool("s", {"name": "t", "inputSchema": {}, field: schema}) for schema in (old, new))
    return tool_differences(*tools)


def breaks(old, new, field="inputSchema"):
    return [change.text for change in differences(old, new, field) if change.breaking]


PLACES = {
    "plain": lambda node: object_of(x=node),
    "nested": lambda node: object_of(rows=array_of(object_of(x=node))),
    "nullable": lambda node: object_of(box={"anyOf": [object_of(x=node), NULL]}),
    "referenced": lambda node: object_of(x={"$ref": "#/$defs/X"}) | {"$defs": {"X": node}},
    "recursive": lambda node: object_of(children=array_of({"$ref": "#"}), x=node),
}
# Each pair is a narrowing, so its reverse is safe.
NARROWINGS = [
    (NUMBER, INTEGER, "no longer accepts number, only integer"),
    ({"type": ["string", "integer"]}, STRING, "no longer accepts integer"),
    ({"anyOf": [STRING, NULL]}, STRING, "no longer accepts null"),
    (STRING | {"nullable": True}, STRING, "no longer accepts null"),
    ({"enum": ["a", "b"]}, {"enum": ["a"]}, 'no longer accepts "b"'),
    ({"oneOf": [{"const": 1}, {"const": 2}]}, {"const": 1}, "no longer accepts 2"),
    ({"type": "boolean"}, {"const": True}, "no longer accepts false"),
    (STRING, STRING | {"enum": ["a"]}, 'now accepts only "a"'),
    (STRING, STRING | {"pattern": "^a"}, 'must now match "^a"'),
    (STRING | {"maxLength": 9}, STRING | {"maxLength": 5}, "maxLength 5 (was 9)"),
    (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}, "minimum 0, exclusive"),
    (INTEGER, {"allOf": [INTEGER, {"maximum": 3}]}, "maximum 3"),
    (INTEGER | {"multipleOf": 2}, INTEGER | {"multipleOf": 4}, "multiple of 4"),
    (array_of({}), array_of(STRING), "x[]` no longer accepts every type, only string"),
    (array_of(STRING), array_of(STRING) | {"uniqueItems": True}, "repeated items"),
    ({"type": "array"}, {"type": "array", "prefixItems": [STRING]}, "x[]` no longer accepts"),
    (object_of(a=STRING), object_of("a", a=STRING), "x.a` is now required"),
    (object_of(a=STRING, b=STRING), object_of(a=STRING), "x.b` was removed"),
    (object_of(a=STRING), object_of(a=STRING) | {"additionalProperties": False}, "undeclared"),
    ({"type": "object"}, {"type": "object", "additionalProperties": STRING}, "x.*` no longer"),
    ({"type": "object"}, object_of(a=STRING), "x.a` no longer accepts"),
    (STRING, STRING | {"not": {"const": "a"}}, "`not` rule"),
]


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_narrowing_breaks_wherever_it_is_and_a_widening_does_not(place):
    for wide, narrow, reason in NARROWINGS:
        assert reason in "; ".join(breaks(place(wide), place(narrow)))
        assert breaks(place(narrow), place(wide)) == [], reason


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"type": ["string", "null"]}, {"anyOf": [NULL, STRING]}),
        (STRING, {"anyOf": [{"not": {}}, STRING]}),
        ({"enum": ["a", "b"]}, {"anyOf": [{"const": "b"}, STRING | {"const": "a"}]}),
        ({"type": "boolean"}, {"enum": [True, False]}),
        (INTEGER | {"minimum": 1}, INTEGER | {"exclusiveMinimum": 0}),
        (NUMBER | {"minimum": 0, "exclusiveMinimum": True}, NUMBER | {"exclusiveMinimum": 0}),
        (INTEGER, INTEGER | {"minimum": -(2**53) + 1, "maximum": 2**53 - 1}),
        (STRING, STRING | {"minLength": 0, "format": "uri", "default": "a", "title": "A"}),
        (STRING, STRING | {"maximum": 3, "minItems": 1}),
        ({"enum": ["ab"]}, {"enum": ["ab"], "pattern": "^a", "maxLength": 2}),
        (
            {"type": "object"},
            {"type": "object", "propertyNames": STRING, "additionalProperties": {}},
        ),
        (
            object_of("a", a=STRING, b=STRING),
            {"allOf": [object_of("a", a=STRING), object_of(b=STRING)]},
        ),
    ],
)
def test_another_spelling_of_the_same_rule_breaks_nothing(one, other):
    assert breaks(object_of(x=one), object_of(x=other)) == []
    assert breaks(object_of(x=other), object_of(x=one)) == []


def test_variants_of_a_union_are_matched_in_any_order():
    cat = object_of("kind", kind={"const": "cat"}, lives=INTEGER)
    dog = object_of("kind", kind={"const": "dog"}, name=STRING)
    pets = object_of(pet={"oneOf": [cat, dog]})
    assert breaks(object_of(pet=dog), pets) == []
    assert breaks(pets, object_of(pet={"oneOf": [dog, cat]})) == []
    assert '`pet.kind` no longer accepts "cat"' in breaks(pets, object_of(pet=dog))


def test_a_renamed_parameter_is_one_change():
    old = object_of("ref", ref=STRING | {"description": "The element on the page"})
    new = object_of("target", target=STRING | {"description": "The element on the page, or CSS"})
    assert [change.text for change in differences(old, new)] == ["`ref` was renamed to `target`"]
    assert breaks(old, object_of("url", url=STRING)) == [
        "`ref` was removed",
        "`url` is new and required",
    ]


def test_what_is_safe_is_still_told():
    old = object_of("a", a={"enum": ["x"]}, n=INTEGER | {"default": 1, "description": "How many"})
    new = object_of(
        a={"enum": ["x", "y"]}, b=STRING, n=NUMBER | {"default": 2, "description": "How much"}
    )
    assert sorted(map(str, differences(old, new))) == [
        '`a` also accepts "y"',
        "`a` is now optional",
        "`b` was added",
        "`n` also accepts number",
        "`n` now has default 2 (was 1)",
        "description of `n`: How [-many-] {+much+}",
    ]


def test_an_output_breaks_by_promising_less():
    def rows(*required, **fields):
        return object_of(rows=array_of(object_of(*required, **fields)))

    full = rows("id", id=INTEGER, name=STRING)
    assert breaks(full, rows("id", id=INTEGER), "outputSchema") == [
        "output `rows[].name` was removed"
    ]
    assert breaks(full, rows(id={"anyOf": [INTEGER, NULL]}, name=STRING), "outputSchema") == [
        "output `rows[].id` may now be absent",
        "output `rows[].id` may now be null",
    ]
    assert breaks(full, None, "outputSchema") == ["the output schema was removed"]
    assert breaks(rows(id=NUMBER), full, "outputSchema") == []
    assert breaks(None, full, "outputSchema") == []


def test_a_tool_that_stops_being_read_only_breaks():
    assert breaks({"readOnlyHint": True}, {}, "annotations") == ["is no longer read-only"]
    assert breaks({}, {"readOnlyHint": True}, "annotations") == []


def test_definitions_that_fan_out_are_compared_once():
    def tower(leaf, height):
        below = [{"$ref": f"#/$defs/{level + 1}"} for level in range(height)]
        levels = {str(at): object_of(a=ref, b=dict(ref)) for at, ref in enumerate(below)}
        return {"$ref": "#/$defs/0", "$defs": levels | {str(height): leaf}}

    assert "no longer accepts" in breaks(tower(NUMBER, 40), tower(INTEGER, 40))[0]
    assert breaks(tower(INTEGER, 40), tower(NUMBER, 40)) == []
    assert "too intricate" in breaks(tower(INTEGER, 900), tower(NUMBER, 900))[0]


def test_unions_that_multiply_fail_closed():
    old = {
        "allOf": [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(40)]
    }
    assert "too intricate" in breaks(old, old | {"required": ["c"]})[0]


@given(wild_schemas, wild_schemas, st.sampled_from(["inputSchema", "outputSchema"]))
@settings(max_examples=100)
def test_any_schemas_can_be_compared(old, new, field):
    assert differences(old, new, field)
    assert breaks(old, copy.deepcopy(old) | {"description": "Reworded"}, field) == []


_small = st.integers(0, 3)
_scalars = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["string", "integer", "number", "boolean", ["string", "null"]]),
        "enum": st.lists(st.sampled_from(["", "a", "bb", 1, 2.5, None]), min_size=1, unique=True),
    },
) | st.fixed_dictionaries(
    {"type": st.sampled_from(["string", "integer", "number"])},
    optional=dict.fromkeys(["minimum", "exclusiveMaximum", "minLength", "maxLength"], _small),
)
_schemas = st.recursive(
    _scalars,
    lambda inner: st.one_of(
        inner.map(array_of),
        st.builds(
            lambda key, a, b: {key: [a, b]}, st.sampled_from(["anyOf", "allOf"]), inner, inner
        ),
        st.builds(
            lambda a, needed, closed: object_of(*needed, a=a) | {"additionalProperties": closed},
            inner,
            st.sampled_from(["", "a"]),
            st.booleans(),
        ),
    ),
    max_leaves=3,
)
_SCALARS = [None, True, False, -1, 0, 0.5, 1, 2, 2.5, 3, 9, "", "a", "bb", "ccc", "dddd"]
_SAMPLES = [[], {}, *(w for v in _SCALARS for w in (v, [v], {"a": v}, {"a": [v]}, [{"a": v}]))]


@given(st.lists(_schemas, min_size=4, max_size=4))
@settings(max_examples=100)
def test_a_change_called_safe_keeps_old_arguments_valid(nodes):
    schemas = [object_of(x=node) for node in nodes]
    checks = [ArgumentCheck(schema) for schema in schemas]
    valid = [
        {at for at, x in enumerate(_SAMPLES) if not check.errors({"x": x})} for check in checks
    ]
    for old, old_valid in zip(schemas, valid, strict=True):
        for new, new_valid in zip(schemas, valid, strict=True):
            assert breaks(old, new) or old_valid <= new_valid


@given(_schemas, _schemas)
def test_one_more_alternative_never_breaks(node, other):
    assert breaks(object_of(x=node), object_of(x={"anyOf": [other, node]})) == []
