"""The facts of the generateContent API."""

import re
from urllib.parse import quote

from tooltax.providers.api import ApiSpec, CountRequest, Json, UsagePaths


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
