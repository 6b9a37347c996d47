"""The facts of the generateContent API, and the subset of OpenAPI that its `parameters` holds."""

import re
from urllib.parse import quote

from tooltax.providers.api import ApiSpec, CountRequest, UsagePaths
from tooltax.schema import Json, rewrite

GEMINI_KEYWORDS = frozenset(
    {
        *("type", "format", "title", "description", "nullable", "default", "example", "enum"),
        *("properties", "required", "propertyOrdering", "minProperties", "maxProperties"),
        *("items", "minItems", "maxItems", "anyOf"),
        *("minLength", "maxLength", "pattern", "minimum", "maximum"),
    }
)
_TYPES = frozenset({"STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"})
_SNAKE_CASE = {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
    **{
        f"{end}_{noun}": end + noun.title()
        for end in ("min", "max")
        for noun in ("items", "length", "properties")
    },
}
_COUNTS = tuple(key for key in _SNAKE_CASE.values() if key[:3] in ("min", "max"))


class GeminiSpec(ApiSpec):
    label = "Gemini"
    default_model = "gemini-3.8-flash"
    base_url = "https://generativelanguage.googleapis.com"
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    history_field = "contents"
    reader_path = "gemini.messages:read"
    usage_field = "usageMetadata"
    usage_paths = UsagePaths(
        input="promptTokenCount toolUsePromptTokenCount",
        output="candidatesTokenCount thoughtsTokenCount",
        cache_read="cachedContentTokenCount",
    )
    constraints = frozenset(
        {
            *("dangling-ref", "name-characters", "name-length", "tool-count", "gemini-subset"),
            *("gemini-empty-enum", "gemini-object-keyword", "gemini-required"),
            "gemini-property-key",
        }
    )
    name_pattern = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]*")
    tool_limit = 512

    def function(self, head: Json, schema: Json) -> Json:
        return head | {"parametersJsonSchema": schema}

    def tools(self, functions: list[Json]) -> list[Json]:
        return [{"functionDeclarations": functions}] if functions else []

    def count_request(self, body: Json, text: str, key: str) -> CountRequest:
        model = f"models/{body['model'].removeprefix('models/')}"
        body = body | {"model": model, "contents": [{"role": "user", "parts": [{"text": text}]}]}
        return CountRequest(
            f"/v1beta/{quote(model)}:countTokens",
            {"x-goog-api-key": key},
            {"generateContentRequest": body},
            ("totalTokens",),
        )


def from_openapi(schema: Json) -> Json:
    """Translate Gemini's `Schema` message into JSON Schema."""

    def change(node: Json) -> Json:
        if isinstance(branches := node.get("any_of"), list):
            node["any_of"] = [from_openapi(b) if isinstance(b, dict) else b for b in branches]
        # The SDK's `model_dump` writes every field that is not set as null.
        fields = ((key, value) for key, value in node.items() if value is not None)
        node = {_SNAKE_CASE.get(key, key): value for key, value in fields}
        if isinstance(kind := node.get("type"), str) and kind in _TYPES:
            node["type"] = kind.lower()
        for key in _COUNTS:  # Protobuf writes 64-bit integers as strings.
            if isinstance(count := node.get(key), str) and count.isdecimal() and len(count) < 20:
                node[key] = int(count)
        return node

    return rewrite(schema, change)
