"""Sends requests to the model under test through its provider's SDK, and reads its errors."""

import asyncio
import math
import os
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from tooltax._util.reading import parse_json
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
# The SDKs turn these into headers, which may hold secrets. They are for the provider alone.
_HEADER_VARIABLES = (
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_CUSTOM_HEADERS",
    "OPENAI_ORG_ID",
    "OPENAI_PROJECT_ID",
)
_RETRIES = {"limited": 9, "failed": 3}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 120.0
_TIMEOUT = 1200.0  # A small model on a CPU takes minutes to read a long list of tools.

# The wording of Anthropic, OpenAI, Gemini, vLLM, llama.cpp and LM Studio.
_OVERFLOW = re.compile(
    r"prompt is too long|context.?(length|window|size)|exceeds the maximum number of tokens"
    r"|maximum model length|too many tokens|request.too.large",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|spend_limit|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"invalid.api.key|api key not valid|incorrect api key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown) model|not a valid model"
    r"|model.{0,80}(not found|does not exist)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"does not support tools|enable-auto-tool-choice", re.IGNORECASE)


@dataclass
class Clock:
    provider: float = 0.0
    waited: float = 0.0


class Model:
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
        if not dry_run:
            self._open()
        profile = model_profile(endpoint.model)
        self._max_tokens = max_tokens
        self._temperature = temperature if profile.takes_temperature else None
        self._limit_name = {
            Api.OPENAI_CHAT: "max_completion_tokens"
            if profile.provider == Provider.OPENAI
            else "max_tokens",
            Api.OPENAI_RESPONSES: "max_output_tokens",
            Api.ANTHROPIC: "max_tokens",
        }[endpoint.api]
        self._reached = False
        self._quiet_until = 0.0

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
        with _unset(_HEADER_VARIABLES if self.endpoint.key_variable == "LLM_API_KEY" else ()):
            self._client = getattr(self._sdk, client)(
                api_key=self.endpoint.key or "none",
                base_url=self.endpoint.base_url,
                max_retries=0,
                timeout=self._sdk.Timeout(_TIMEOUT, connect=10.0),
            )

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def complete(self, request: Json, clock: Clock, max_tokens: int | None = None) -> Json:
        """The response's body. Only the attempt that worked counts as the provider's time."""
        started = time.perf_counter()
        seconds = 0.0
        try:
            text, seconds = await self._persist(request, max_tokens or self._max_tokens)
        finally:
            clock.provider += seconds
            clock.waited += time.perf_counter() - started - seconds
        with suppress(TooltaxError):
            if isinstance(body := parse_json(text, ""), dict) and not body.get("error"):
                return body
        raise RunError("error", f"not a model's response: {self.redactor.quote(text)}")

    async def _persist(self, request: Json, max_tokens: int) -> tuple[str, float]:
        tries: Counter[str] = Counter()
        while True:
            if (pause := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(pause * random.uniform(1, 1.2))
            body = request | {self._limit_name: max_tokens}
            if self._temperature is not None:
                body["temperature"] = self._temperature
            options = {"headers": body.pop("extra_headers", {})}
            pause = _FIRST_PAUSE * 2 ** tries.total()
            started = time.perf_counter()
            try:
                # Not `create`, which spends milliseconds walking each tool's schema.
                reply = await self._client.post(self._path, cast_to=str, body=body, options=options)
            except self._sdk.APIStatusError as error:
                self._reached = True
                message = error.body if isinstance(error.body, str) else compact_json(error.body)
                text = self.redactor.quote(message, 400)
                if error.status_code == 400 and self._drop_refused_parameter(body, text):
                    continue
                kind: str = classify(error.status_code, text, self.endpoint)
                error = f"HTTP {error.status_code}: {text}"
                pause = _retry_after(error.response.headers) or pause
            except self._sdk.APIConnectionError as error:
                kind, error = "failed", self._no_answer(error)
            else:
                self._reached = True
                return reply, time.perf_counter() - started
            tries[kind] += 1
            if kind in ("overflow", "refused"):
                raise RunError("overflow" if kind == "overflow" else "refused", error)
            if tries[kind] > _RETRIES[kind]:
                raise RunError("error", error)
            await self._back_off(min(pause, _LONGEST_PAUSE), everyone=kind == "limited")

    async def _back_off(self, pause: float, *, everyone: bool) -> None:
        if everyone:
            self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
        else:
            await asyncio.sleep(pause)

    def _drop_refused_parameter(self, body: Json, complaint: str) -> bool:
        """Behind a proxy's own name, the table cannot tell which parameters a model refuses."""
        if "temperature" in body and "temperature" in complaint.lower():
            self._temperature = None
            return True
        if "max_tokens" in body and "use 'max_completion_tokens'" in complaint.lower():
            self._limit_name = "max_completion_tokens"
            return True
        return False

    def _no_answer(self, error: Exception) -> str:
        cause = error.__cause__ or error
        text = f"{type(cause).__name__}: {self.redactor.quote(cause)}"
        if not self._reached and type(cause).__name__.startswith("Connect"):
            raise TooltaxError(
                f"{self.endpoint.host} cannot be reached ({text}). Check LLM_BASE_URL or "
                "--base-url, and that the endpoint is running."
            ) from None
        return f"no usable answer ({text})"


@contextmanager
def _unset(variables: tuple[str, ...]) -> Iterator[None]:
    kept = {name: os.environ.pop(name) for name in variables if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(kept)


def _retry_after(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(TypeError, ValueError):
            if math.isfinite(seconds := float(headers.get(name)) * unit):
                return max(seconds, 0.001)
    return None


def classify(
    code: int, text: str, endpoint: Endpoint
) -> Literal["overflow", "refused", "limited", "failed"]:
    """Raises `TooltaxError` for what no later request would get past. `text` has no secrets."""
    message = f"{endpoint.host} answered {code}: {text}"
    if code in (401, 403) or _BAD_KEY.search(text):
        raise TooltaxError(f"The key is missing or refused. Set {endpoint.key_variable}. {message}")
    if code == 402 or _NO_CREDIT.search(text):
        raise TooltaxError(f"The account of {endpoint.key_variable} is out of credit. {message}")
    if code == 413 or (code != 404 and _OVERFLOW.search(text)):
        # OpenAI answers so, with 429, when one request passes a minute's whole allowance.
        return "refused" if code == 429 else "overflow"
    if code in (404, 405) or (code < 500 and _BAD_MODEL.search(text)):
        raise TooltaxError(
            f"The model {endpoint.model!r} was not found. Check LLM_MODEL or --model, and that "
            f"LLM_BASE_URL or --base-url ends as the endpoint wants, such as in /v1. {message}"
        )
    if _NO_TOOLS.search(text):
        raise TooltaxError(
            f"{endpoint.model!r} takes no tools. Set LLM_MODEL or --model. {message}"
        )
    if "tools with reasoning_effort are not supported" in text:
        raise TooltaxError(
            f"While it reasons, {endpoint.model!r} takes no tools on Chat Completions. "
            f"Add --api openai-responses. {message}"
        )
    if code in (429, 529):
        return "limited"
    return "failed" if code >= 500 or code in (408, 409) else "refused"
