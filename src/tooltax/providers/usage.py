"""What a response says that it was billed for."""

from dataclasses import astuple, dataclass
from typing import Any

from tooltax._util.documents import dig
from tooltax.providers.api import Api


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` is the whole prompt: the cache figures are parts of it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


# For each field of `Usage`, the paths in a response's usage object that add up to it.
_FIELDS = {
    Api.ANTHROPIC: {
        "input": "input_tokens cache_read_input_tokens cache_creation_input_tokens",
        "output": "output_tokens",
        "cache_read": "cache_read_input_tokens",
        "cache_write": "cache_creation_input_tokens",
        "cache_write_1h": "cache_creation.ephemeral_1h_input_tokens",
    },
    Api.OPENAI_RESPONSES: {
        "input": "input_tokens",
        "output": "output_tokens",
        "cache_read": "input_tokens_details.cached_tokens",
        "cache_write": "input_tokens_details.cache_write_tokens",
    },
    Api.OPENAI_CHAT: {
        "input": "prompt_tokens",
        "output": "completion_tokens",
        "cache_read": "prompt_tokens_details.cached_tokens",
        "cache_write": "prompt_tokens_details.cache_write_tokens",
    },
    Api.GEMINI: {
        "input": "promptTokenCount toolUsePromptTokenCount",
        "output": "candidatesTokenCount thoughtsTokenCount",
        "cache_read": "cachedContentTokenCount",
    },
}


def read_usage(response: Any, api: Api) -> Usage | None:
    """From a response body, as JSON data. None if it does not say what the prompt was billed."""
    reported = dig(response, ["usageMetadata" if api == Api.GEMINI else "usage"])
    figures = {
        field: [n for path in paths.split() if isinstance(n := dig(reported, path.split(".")), int)]
        for field, paths in _FIELDS[api].items()
    }
    if not figures["input"]:
        return None
    tokens = {field: sum(values) for field, values in figures.items()}
    # The OpenAI-compatible endpoints of Gemini and xAI count thinking only in the total.
    if isinstance(total := dig(reported, ["total_tokens"]), int):
        tokens["output"] = max(tokens["output"], total - tokens["input"])
    return Usage(**tokens)
