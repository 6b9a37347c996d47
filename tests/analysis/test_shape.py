import pytest

from tests.support import definition
from tooltax.analysis import ServerShape, ToolShape, tool_shape
from tooltax.catalog import Tool


def test_a_tool_counts_its_parameters_operations_and_loose_strings():
    tool = definition(
        "t",
        METHOD={"anyOf": [{"type": "string", "enum": ["a", "b", "c"]}, {"type": "null"}]},
        note={"type": ["string", "null"]},
        day={"type": "string", "format": "date"},
        owner={"$ref": "#/$defs/Name"},
        count="integer",
    )
    tool["inputSchema"]["$defs"] = {"Name": {"type": "string"}}
    assert tool_shape(Tool("s", tool)) == ToolShape(params=5, operations=3, loose=2)


def test_a_user_can_name_another_selector():
    tool = Tool("s", definition("t", kind={"enum": ["a", "b"]}))
    assert (tool_shape(tool).operations, tool_shape(tool, ["Kind"]).operations) == (1, 2)


@pytest.mark.parametrize(
    ("tools", "operations", "kind", "words"),
    [
        (10, 12, "primitive", "primitive"),
        (10, 13, "composite", "large and mixed"),
        (8, 8, "composite", "composite"),
        (2, 8, "dispatch", "dispatch"),
        (2, 7, "composite", "composite"),
        (3, 30, "composite", "composite"),
        (0, 0, "composite", "composite"),
    ],
)
def test_a_server_kind_at_its_boundaries(tools, operations, kind, words):
    shape = ServerShape(tools=tools, params=0, operations=operations, loose=0)
    assert (shape.kind, shape.words) == (kind, words)
