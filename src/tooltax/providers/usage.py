"""The tokens that a response says it was billed for."""

from dataclasses import dataclass
from operator import add
from typing import Any

from tooltax._util.reading import dig
from tooltax.providers.api import Api


@dataclass(frozen=True)
class Usage:
    """Billed tokens. `input` is the whole prompt, and the cache figures are parts of it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, vars(self).values(), vars(other).values()))


def read_usage(response: Any, api: Api) -> Usage | None:
    """Read the usage in a response's JSON, or return None if it does not state the input."""
    reported = dig(response, [api.spec.usage_field])
    figures = {
        field: [n for path in paths.split() if isinstance(n := dig(reported, path.split(".")), int)]
        for field, paths in api.spec.usage_paths._asdict().items()
    }
    if not figures["input"]:
        return None
    tokens = {field: sum(values) for field, values in figures.items()}
    # The OpenAI-compatible endpoints of Gemini and xAI count thinking only in the total.
    if isinstance(total := dig(reported, ["total_tokens"]), int):
        tokens["output"] = max(tokens["output"], total - tokens["input"])
    return Usage(**tokens)
