import pytest
from hypothesis import given

from tests.strategies import wild_schemas
from tests.support import definition
from tooltax.providers import Api, from_wire, to_wire, wire_tools

WEATHER = definition("weather", "Today's forecast.", required=["city"], city="string")
NO_PARAMETERS = {"type": "object", "properties": {}}


@pytest.mark.parametrize("api", Api)
def test_a_definition_survives_the_round_trip_without_what_no_model_sees(api):
    full = WEATHER | {"outputSchema": {"type": "object"}, "_meta": {"a": 1}, "icons": []}
    assert from_wire({"model": "m", "tools": wire_tools([full], api)}) == [WEATHER]


def test_each_api_has_its_own_shape():
    assert list(to_wire(WEATHER, Api.ANTHROPIC)) == ["name", "description", "input_schema"]
    assert "parametersJsonSchema" in wire_tools([WEATHER], Api.GEMINI)[0]["functionDeclarations"][0]
    assert to_wire(WEATHER, Api.OPENAI_CHAT)["function"]["parameters"] == WEATHER["inputSchema"]
    assert to_wire(WEATHER, Api.OPENAI_RESPONSES)["strict"] is False


def test_openai_always_gets_properties():
    bare = {"name": "me", "inputSchema": {"type": "object"}}
    assert to_wire(bare, Api.OPENAI_RESPONSES)["parameters"] == NO_PARAMETERS


def test_hosted_tools_are_not_functions_and_namespaces_are_opened():
    tools = [
        {"type": "web_search_20250305", "name": "web_search"},
        {"type": "mcp", "server_label": "docs"},
        {"googleSearch": {}},
        {"type": "namespace", "name": "n", "tools": [to_wire(WEATHER, Api.OPENAI_RESPONSES)]},
        {"type": "function", "function": {"name": "now"}},
    ]
    assert from_wire(tools) == [WEATHER, {"name": "now", "inputSchema": NO_PARAMETERS}]


def test_geminis_own_schema_becomes_json_schema():
    tags = {"type": "ARRAY", "min_items": "1", "items": {"any_of": [{"type": "STRING"}]}}
    parameters = {"type": "OBJECT", "properties": {"any_of": tags}}
    [found] = from_wire({"function_declarations": [{"name": "tag", "parameters": parameters}]})
    assert found["inputSchema"] == {
        "type": "object",
        "properties": {
            "any_of": {"type": "array", "minItems": 1, "items": {"anyOf": [{"type": "string"}]}}
        },
    }


def test_what_is_in_no_providers_form_is_passed_on():
    entries = [WEATHER, {"name": "schemaless"}, "junk", None]
    assert from_wire(entries) == entries


@given(wild_schemas)
def test_any_entry_can_be_read(entry):
    assert len(from_wire([entry, WEATHER])) >= 1
