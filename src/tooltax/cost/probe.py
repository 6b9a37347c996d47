"""Asking an endpoint how many input tokens a minimal request with some tools has."""

import json
import time
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import httpx2

from tooltax._util.documents import dig
from tooltax.errors import TooltaxError
from tooltax.providers import Api, Endpoint, model_profile, wire_tools
from tooltax.schema import Json

_GREETING = "Hi"
_ATTEMPTS = 4
_LONGEST_WAIT = 20
_WORTH_RETRYING = (429, 503, 529)
# A model on a CPU can take minutes to read a large prompt.
_TIMEOUT = httpx2.Timeout(600, connect=10)


class _Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: Json
    answer: tuple[str, ...]
    """Where the reply holds the count."""


def prompt_tokens(endpoint: Endpoint, definitions: list[Json]) -> int:
    request = _request(endpoint, definitions)
    response = _send(endpoint, request)
    if not response.is_success:
        raise _refusal(endpoint, response)
    try:
        answer = dig(response.json(), request.answer)
    except ValueError:
        answer = None
    if not isinstance(answer, int):
        raise TooltaxError(
            f"The reply of {endpoint.host} has no {'.'.join(request.answer)}. Check that the base "
            f"URL is that of an API like {endpoint.api.label}, or leave out --live."
        )
    return answer


def _request(endpoint: Endpoint, definitions: list[Json]) -> _Request:
    tools: Json = {"tools": wire_tools(definitions, endpoint.api)} if definitions else {}
    body = {"model": endpoint.model, **tools}
    messages = [{"role": "user", "content": _GREETING}]
    bearer = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    match endpoint.api:
        case Api.ANTHROPIC:
            headers = {"x-api-key": endpoint.key, "anthropic-version": "2023-06-01"}
            body["messages"] = messages
            return _Request("/v1/messages/count_tokens", headers, body, ("input_tokens",))
        case Api.OPENAI_RESPONSES:
            body["input"] = messages
            return _Request("/responses/input_tokens", bearer, body, ("input_tokens",))
        case Api.OPENAI_CHAT:
            reasons = model_profile(endpoint.model).layout.startswith(("gpt-5", "gpt-6", "o-"))
            body["messages"] = messages
            body |= {"max_completion_tokens": 256} if reasons else {"max_tokens": 1}
            return _Request("/chat/completions", bearer, body, ("usage", "prompt_tokens"))
        case Api.GEMINI:
            model = f"models/{endpoint.model.removeprefix('models/')}"
            body |= {"model": model, "contents": [{"role": "user", "parts": [{"text": _GREETING}]}]}
            return _Request(
                f"/v1beta/{quote(model)}:countTokens",
                {"x-goog-api-key": endpoint.key},
                {"generateContentRequest": body},
                ("totalTokens",),
            )


def _send(endpoint: Endpoint, request: _Request) -> httpx2.Response:
    base = urlsplit(endpoint.base_url)
    url = base._replace(path=base.path.rstrip("/") + request.path).geturl()
    headers = request.headers | {"Content-Type": "application/json"}
    content = json.dumps(request.body)  # Escaped, so that half a surrogate pair can be sent.
    attempt = 0
    while True:
        attempt += 1
        try:
            response = httpx2.post(url, headers=headers, content=content, timeout=_TIMEOUT)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = endpoint.redactor().quote(str(error) or type(error).__name__)
            raise TooltaxError(
                f"Cannot reach {endpoint.host}: {cause}. Check the base URL, or leave out --live."
            ) from None
        if response.status_code not in _WORTH_RETRYING or attempt == _ATTEMPTS:
            return response
        asked = response.headers.get("retry-after", "")
        time.sleep(min(float(asked) if asked.isdecimal() else 2**attempt, _LONGEST_WAIT))


def _refusal(endpoint: Endpoint, response: httpx2.Response) -> TooltaxError:
    status = response.status_code
    if status in (401, 403):
        # Its own words are left out: providers quote part of the key in them.
        return TooltaxError(
            f"{endpoint.host} refused the key (HTTP {status}). Check {endpoint.key_variable}."
        )
    try:
        said = response.json()["error"]["message"]
    except (ValueError, KeyError, TypeError):
        said = response.text
    cure = (
        f"Check the base URL and the model's name, {endpoint.model!r}."
        if status == 404 or response.is_redirect
        else "Without --live, the count needs no provider."
    )
    cause = endpoint.redactor().quote(said, 300).rstrip(".")
    return TooltaxError(f"{endpoint.host} answered HTTP {status}: {cause}. {cure}")
