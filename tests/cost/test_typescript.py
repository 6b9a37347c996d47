from tooltax.cost.typescript import function_type

TEXT = {"type": "string"}


def written(**properties):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    schema = {"properties": properties, "required": ["a"], "$defs": {"node": node}}
    return function_type("f", schema, one_line=False).splitlines()[1:-2]


def test_a_tool_without_parameters():
    assert function_type("f", {"type": "object"}, one_line=False) == "type f = () => any;\n\n"


def test_descriptions_go_before_and_bounds_after():
    limit = {"type": "integer", "description": " Rows.\n\nAt most. ", "maximum": 9, "default": 1}
    assert written(a=TEXT | {"pattern": "^x"}, b=limit) == [
        "a: string, // pattern: /^x/",
        "// Rows.",
        "// At most.",
        "b?: integer, // default: 1, maximum: 9",
    ]


def test_what_has_no_comments_stays_on_one_line():
    rows = {"type": "array", "items": {"type": "object", "properties": {"x": {"enum": ["y", 1]}}}}
    assert written(a=rows, b={"anyOf": [TEXT, {"type": "null"}]}) == [
        'a: { x?: "y" | 1 }[],',
        "b?: string | null,",
    ]


def test_each_member_of_a_list_of_types_repeats_the_description():
    lines = written(a={"type": ["string", "null"], "description": "Why."})
    assert lines == ["// Why.", "a:", "// Why.", " | string", "// Why.", " | null", ","]


def test_a_reference_is_written_in_place_until_it_recurses():
    assert written(a={"$ref": "#/$defs/node"}) == [
        "a: {",
        'next?: any, // $ref: "#/$defs/node"',
        "},",
    ]
