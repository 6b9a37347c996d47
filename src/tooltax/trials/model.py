"""Sends requests to the model under test through its provider's SDK, and reads its errors."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tooltax._util.reading import parse_json
from tooltax._util.retry import Retrier, TryAgain
from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.providers import Api, Endpoint, Provider, model_profile
from tooltax.trials.runs import RunError

# The package, its client and the path.
_SDKS = {
    Api.OPENAI_CHAT: ("openai", "AsyncOpenAI", "/chat/completions"),
    Api.OPENAI_RESPONSES: ("openai", "AsyncOpenAI", "/responses"),
    Api.ANTHROPIC: ("anthropic", "AsyncAnthropic", "/v1/messages"),
}
_NEUTRAL_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")
_RETRIES_WHEN_LIMITED, _RETRIES_WHEN_FAILED = 9, 3
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 120.0
_TIMEOUT = 1200.0  # A small model on a CPU takes minutes to read a long list of tools.

# The wording of Anthropic, OpenAI, Gemini, vLLM, llama.cpp and LM Studio.
_OVERFLOW = re.compile(
    r"prompt is too long|context.?(length|window|size)|exceeds the maximum number of tokens"
    r"|maximum model length|too many tokens|request.too.large",
    re.IGNORECASE,
)
# Anthropic and LiteLLM say so with 400, OpenAI and Gemini with 429, xAI and OpenRouter with 403.
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(hard_limit|not_active)|credit balance|credits are depleted"
    r"|spend(ing)?.(limit|cap)|API usage limits|budget.(has been )?exceeded|key limit exceeded",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"invalid.api.key|api key not valid|incorrect api key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown) model|not a valid model"
    r"|model.{0,80}(not found|does not exist)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"does not support tools|enable-auto-tool-choice", re.IGNORECASE)


@dataclass
class Clock:
    """The seconds that a run spent on the provider's answers, and on failed attempts."""

    provider: float = 0.0
    waited: float = 0.0


class Model:
    """The endpoint under test. Rate limits and passing errors are retried."""

    def __init__(
        self, endpoint: Endpoint, max_tokens: int, temperature: float, *, dry_run: bool
    ) -> None:
        self.endpoint = endpoint
        if endpoint.api not in _SDKS:
            raise TooltaxError(
                f"{endpoint.api.label}'s own API is not supported. Set LLM_BASE_URL and "
                "LLM_API_KEY for its OpenAI-compatible endpoint."
            )
        self.redactor = endpoint.redactor()
        self._client: Any = None
        self._headers: Json = {}
        if not dry_run:
            self._open()
        profile = model_profile(endpoint.model)
        self._max_tokens = max_tokens
        takes_temperature = profile.takes_temperature and endpoint.api != Api.ANTHROPIC
        self._temperature = temperature if takes_temperature else None
        self._limit_name = {
            Api.OPENAI_CHAT: "max_completion_tokens"
            if profile.provider == Provider.OPENAI
            else "max_tokens",
            Api.OPENAI_RESPONSES: "max_output_tokens",
            Api.ANTHROPIC: "max_tokens",
        }[endpoint.api]
        self._reached = False
        self._retrier = Retrier(_FIRST_PAUSE, _LONGEST_PAUSE)

    def _open(self) -> None:
        package, client, self._path = _SDKS[self.endpoint.api]
        try:
            self._sdk = import_module(package)
        except ImportError:
            raise TooltaxError(
                f"This needs the {package} package. In tooltax's clone, run "
                '`pip install ".[trials]"` or `pipx install --force ".[trials]"`.'
            ) from None
        # With no key at all, the SDK would send the provider's own from the environment.
        key = self.endpoint.key or "none"
        self._client = getattr(self._sdk, client)(
            api_key=key,
            base_url=self.endpoint.base_url,
            max_retries=0,
            timeout=self._sdk.Timeout(_TIMEOUT, connect=10.0),
        )
        if self.endpoint.key_variable == "LLM_API_KEY":
            # The SDKs add headers from the environment, which may hold secrets for the provider.
            names = (name.lower() for name in self._client.default_headers)
            self._headers = {
                name: self._sdk.Omit() for name in names if name not in _NEUTRAL_HEADERS
            }
            self._headers |= (
                {"x-api-key": key} if package == "anthropic" else {"authorization": f"Bearer {key}"}
            )

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def complete(self, request: Json, clock: Clock, max_tokens: int | None = None) -> Json:
        """Return the response's body. Only the last attempt counts as the provider's time."""
        started = time.perf_counter()
        seconds = 0.0
        try:
            text, seconds = await self._retrier.run(
                lambda: self._attempt(request, max_tokens or self._max_tokens)
            )
        finally:
            clock.provider += seconds
            clock.waited += time.perf_counter() - started - seconds
        with suppress(TooltaxError):
            if isinstance(body := parse_json(text, ""), dict) and not body.get("error"):
                return body
        raise RunError("error", f"not a model's response: {self.redactor.quote(text)}")

    async def _attempt(self, request: Json, max_tokens: int) -> tuple[str, float]:
        body: Json = request | {self._limit_name: max_tokens}
        if self._temperature is not None:
            body["temperature"] = self._temperature
        options = {"headers": self._headers | body.pop("extra_headers", {})}
        started = time.perf_counter()
        try:
            # The SDK's `create` would spend milliseconds walking each tool's schema.
            reply = await self._client.post(self._path, cast_to=str, body=body, options=options)
        except self._sdk.APIStatusError as error:
            self._reached = True
            message = error.body if isinstance(error.body, str) else compact_json(error.body)
            text = self.redactor.quote(message, 400)
            if error.status_code == 400 and self._drop_refused_parameter(body, text):
                return await self._attempt(request, max_tokens)
            raise _error_of(
                error.status_code, text, error.response.headers, self.endpoint
            ) from None
        except self._sdk.APIConnectionError as error:
            raise self._connection_error(error) from None
        self._reached = True
        return reply, time.perf_counter() - started

    def _drop_refused_parameter(self, body: Json, complaint: str) -> bool:
        """Change a parameter that the endpoint refused, and say whether there was one.

        Behind a proxy's own name for a model, the model table cannot tell which ones it takes.
        """
        if "temperature" in body and "temperature" in complaint.lower():
            self._temperature = None
            return True
        if "max_tokens" in body and "use 'max_completion_tokens'" in complaint.lower():
            self._limit_name = "max_completion_tokens"
            return True
        return False

    def _connection_error(self, error: Exception) -> Exception:
        cause = error.__cause__ or error
        text = f"{type(cause).__name__}: {self.redactor.quote(cause)}"
        if not self._reached and type(cause).__name__.startswith("Connect"):
            return TooltaxError(
                f"{self.endpoint.host} cannot be reached ({text}). Check LLM_BASE_URL or "
                "--base-url, and that the endpoint is running."
            )
        return TryAgain(RunError("error", f"no usable answer ({text})"), _RETRIES_WHEN_FAILED)


def _error_of(code: int, text: str, headers: Any, endpoint: Endpoint) -> Exception:
    """Say what an HTTP error leads to: another attempt, the run's end or the experiment's."""
    detail, answer = f"HTTP {code}: {text}", f"{endpoint.host} answered {code}: {text}"
    if code == 402 or _NO_CREDIT.search(text):
        return TooltaxError(
            f"The account of {endpoint.key_variable} is out of credit, or at its spending limit. "
            + answer
        )
    if code in (401, 403) or _BAD_KEY.search(text):
        return TooltaxError(f"The key is missing or refused. Set {endpoint.key_variable}. {answer}")
    if code == 413 or (code != 404 and _OVERFLOW.search(text)):
        # OpenAI answers so, with 429, when one request passes a minute's whole allowance.
        return RunError("refused" if code == 429 else "overflow", detail)
    if code in (404, 405) or (code < 500 and _BAD_MODEL.search(text)):
        return TooltaxError(
            f"The model {endpoint.model!r} was not found. Check LLM_MODEL or --model, and that "
            f"LLM_BASE_URL or --base-url ends as the endpoint wants, such as in /v1. {answer}"
        )
    if _NO_TOOLS.search(text):
        return TooltaxError(
            f"{endpoint.model!r} takes no tools. Set LLM_MODEL or --model. {answer}"
        )
    if "tools with reasoning_effort are not supported" in text:
        return TooltaxError(
            f"While it reasons, {endpoint.model!r} takes no tools on Chat Completions. "
            f"Add --api openai-responses. {answer}"
        )
    if code in (429, 529):
        return TryAgain(
            RunError("error", detail), _RETRIES_WHEN_LIMITED, headers, rate_limited=True
        )
    if code >= 500 or code in (408, 409):
        return TryAgain(RunError("error", detail), _RETRIES_WHEN_FAILED, headers)
    return RunError("refused", detail)
