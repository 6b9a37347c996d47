"""The facts of the Chat Completions and Responses APIs."""

from tooltax.providers.api import ApiSpec, CountRequest, UsagePaths
from tooltax.providers.models import model_profile
from tooltax.schema import Json


class _OpenAISpec(ApiSpec):
    default_model = "gpt-5.6"
    base_url = "https://api.openai.com/v1"
    url_variable = "OPENAI_BASE_URL"
    key_variables = ("OPENAI_API_KEY",)
    constraints = frozenset(
        {
            *("invalid-schema", "root-combinator", "root-type", "root-properties"),
            *("pattern-syntax", "pattern-lookaround", "array-items", "name-characters"),
            *("name-length", "strict-open-object", "strict-optional", "strict-keyword"),
            "strict-size",
        }
    )


class ChatSpec(_OpenAISpec):
    label = "OpenAI Chat Completions"
    reader_path = "openai.messages:read_chat"
    dialect_path = "openai.chat:ChatDialect"
    usage_paths = UsagePaths(
        input="prompt_tokens",
        output="completion_tokens",
        cache_read="prompt_tokens_details.cached_tokens",
        cache_write="prompt_tokens_details.cache_write_tokens",
    )
    constraints = _OpenAISpec.constraints | {"tool-count"}
    name_limit = 64
    tool_limit = 128

    def function(self, head: Json, schema: Json) -> Json:
        return {"type": "function", "function": head | _parameters(schema)}

    def count_request(self, body: Json, text: str, key: str) -> CountRequest:
        # This API has no count endpoint, so the model is asked for as little as it allows.
        profile = model_profile(body["model"])
        reasons = profile.layout.startswith(("gpt-5", "gpt-6", "o-"))
        body = body | ({"max_completion_tokens": 256} if reasons else {"max_tokens": 1})
        body["messages"] = [{"role": "user", "content": text}]
        if profile.chat_tools == "without-reasoning":
            body["reasoning_effort"] = "none"
        return CountRequest("/chat/completions", _bearer(key), body, ("usage", "prompt_tokens"))


class ResponsesSpec(_OpenAISpec):
    label = "OpenAI Responses"
    history_field = "input"
    reader_path = "openai.messages:read_responses"
    dialect_path = "openai.responses:ResponsesDialect"
    usage_paths = UsagePaths(
        input="input_tokens",
        output="output_tokens",
        cache_read="input_tokens_details.cached_tokens",
        cache_write="input_tokens_details.cache_write_tokens",
    )

    def function(self, head: Json, schema: Json) -> Json:
        # Left unsaid, Responses tries strict mode, which makes optional parameters required.
        return {"type": "function", **head, **_parameters(schema), "strict": False}

    def count_request(self, body: Json, text: str, key: str) -> CountRequest:
        body = body | {"input": [{"role": "user", "content": text}]}
        return CountRequest("/responses/input_tokens", _bearer(key), body, ("input_tokens",))


def _parameters(schema: Json) -> Json:
    # Some models answer "object schema missing properties" without this.
    if schema.get("type") == "object" and "properties" not in schema:
        schema = schema | {"properties": {}}
    return {"parameters": schema}


def _bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}
