"""The providers, their APIs, and what tooltax has to know of an API.

To add an API, subclass `ApiSpec` in the provider's folder, and name it in `Api` and `_SPECS`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from operator import add
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from tooltax._util.reading import dig
from tooltax.errors import TooltaxError
from tooltax.schema import Json

if TYPE_CHECKING:
    from tooltax.providers.dialect import ApiDialect
    from tooltax.providers.prompt import Prompt


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    GOOGLE = "google"
    OTHER = "other"


class Api(StrEnum):
    ANTHROPIC = "anthropic"
    OPENAI_CHAT = "openai-chat"
    OPENAI_RESPONSES = "openai-responses"
    GEMINI = "gemini"

    @classmethod
    def named(cls, name: str) -> "Api":
        """Return `Api(name)`, or raise an error that lists the APIs."""
        try:
            return cls(name)
        except ValueError:
            raise TooltaxError(f"Unknown API {name!r}. Use one of {', '.join(cls)}.") from None

    @cached_property
    def spec(self) -> "ApiSpec":
        spec: ApiSpec = _load(_SPECS[self])()
        return spec

    @property
    def label(self) -> str:
        return self.spec.label


_SPECS = {
    Api.ANTHROPIC: "anthropic.spec:MessagesSpec",
    Api.OPENAI_CHAT: "openai.spec:ChatSpec",
    Api.OPENAI_RESPONSES: "openai.spec:ResponsesSpec",
    Api.GEMINI: "gemini.spec:GeminiSpec",
}


class CountRequest(NamedTuple):
    """An HTTP request whose reply says how many input tokens a prompt has."""

    path: str
    headers: dict[str, str]
    body: Json
    count_path: tuple[str, ...]
    """The keys that lead to the count in the reply."""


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


class UsagePaths(NamedTuple):
    """For each field of `Usage`, the dotted paths in a usage object that add up to it."""

    input: str
    output: str
    cache_read: str
    cache_write: str = ""
    cache_write_1h: str = ""


class ApiSpec(ABC):
    """The facts of one API. Its reader and dialect are named, and imported on first use."""

    label: str
    default_model: str
    """The model to assume where none is named."""

    base_url: str
    url_variable: str
    key_variables: tuple[str, ...]
    """The variables from which the provider's SDK reads a key, in its order."""

    history_field = "messages"
    usage_field = "usage"
    usage_paths: UsagePaths
    reader_path: str
    dialect_path: str | None = None
    """None if the host library does not speak this API."""

    constraints: frozenset[str]
    """The ids of the constraints that the API enforces."""
    name_pattern = re.compile(r"[a-zA-Z0-9_-]+")
    name_limit = 128
    tool_limit: int | None = None

    @property
    def reader(self) -> "Callable[[Json, Prompt], None]":
        reader: Callable[[Json, Prompt], None] = _load(self.reader_path)
        return reader

    @property
    def dialect(self) -> "type[ApiDialect] | None":
        return _load(self.dialect_path) if self.dialect_path else None

    @abstractmethod
    def function(self, head: Json, schema: Json) -> Json:
        """Write one tool in the API's form. `head` holds its name and description."""

    def tools(self, functions: list[Json]) -> list[Json]:
        """Wrap functions as the `tools` field of a request."""
        return functions

    @abstractmethod
    def count_request(self, body: Json, text: str, key: str) -> CountRequest:
        """Build the cheapest request that counts `body` (a model and tools) and a user's text."""


@cache
def _load(path: str) -> Any:
    return resolve_name(f"tooltax.providers.{path}")
