import pytest
from hypothesis import given

from tests.strategies import wild_schemas
from tests.support import definition
from tooltax.providers import Api, Usage, from_wire, read_usage, to_wire, wire_tools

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


def test_usage_counts_cached_tokens_once_in_every_api():
    replies = {
        Api.ANTHROPIC: {
            "usage": {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
        },
        Api.OPENAI_CHAT: {
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cached_tokens": 90},
            }
        },
        Api.OPENAI_RESPONSES: {
            "usage": {
                "input_tokens": 100,
                "output_tokens": 5,
                "input_tokens_details": {"cached_tokens": 90, "cache_write_tokens": None},
            }
        },
        Api.GEMINI: {
            "usageMetadata": {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 90,
                "candidatesTokenCount": 2,
                "thoughtsTokenCount": 3,
            }
        },
    }
    for api, reply in replies.items():
        assert read_usage(reply, api) == Usage(100, 5, cache_read=90)
        assert read_usage({"usage": None}, api) is None
    assert Usage(1, 2) + Usage(3, 4, 1) == Usage(4, 6, 1)


def test_thinking_that_only_the_total_shows_counts_as_output():
    chat = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 905}
    assert read_usage({"usage": chat}, Api.OPENAI_CHAT) == Usage(100, 805)
    assert read_usage({"usage": chat | {"total_tokens": 0}}, Api.OPENAI_CHAT) == Usage(100, 5)
    responses = {"input_tokens": 100, "total_tokens": 160}
    assert read_usage({"usage": responses}, Api.OPENAI_RESPONSES) == Usage(100, 60)
