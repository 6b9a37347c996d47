"""The facts of the Messages API."""

from tooltax.providers.api import ApiSpec, CountRequest, UsagePaths
from tooltax.providers.models import DEFAULT_MODEL
from tooltax.schema import Json


class MessagesSpec(ApiSpec):
    label = "Anthropic"
    default_model = DEFAULT_MODEL
    base_url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variables = ("ANTHROPIC_API_KEY",)
    reader_path = "anthropic.messages:read"
    dialect_path = "anthropic.conversation:MessagesDialect"
    usage_paths = UsagePaths(
        input="input_tokens cache_read_input_tokens cache_creation_input_tokens",
        output="output_tokens",
        cache_read="cache_read_input_tokens",
        cache_write="cache_creation_input_tokens",
        cache_write_1h="cache_creation.ephemeral_1h_input_tokens",
    )
    constraints = frozenset(
        {
            *("invalid-schema", "root-combinator", "root-type", "property-key"),
            *("name-characters", "name-length", "duplicate-name", "strict-open-object"),
            *("strict-bounds", "strict-recursion", "strict-request-size"),
        }
    )

    def function(self, head: Json, schema: Json) -> Json:
        return head | {"input_schema": schema}

    def count_request(self, body: Json, text: str, key: str) -> CountRequest:
        return CountRequest(
            "/v1/messages/count_tokens",
            {"x-api-key": key, "anthropic-version": "2023-06-01"},
            body | {"messages": [{"role": "user", "content": text}]},
            ("input_tokens",),
        )
