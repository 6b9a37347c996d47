"""Asking an endpoint how many input tokens a minimal request with some tools has."""

import asyncio
import json
from urllib.parse import urlsplit

import httpx2

from tooltax._util.documents import dig
from tooltax._util.retry import Retrier, TryAgain
from tooltax.errors import TooltaxError
from tooltax.providers import CountRequest, Endpoint, wire_tools
from tooltax.schema import Json

_RETRIES = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 20
_WORTH_RETRYING = (429, 503, 529)
# A model on a CPU can take minutes to read a large prompt.
_TIMEOUT = httpx2.Timeout(600, connect=10)


def prompt_tokens(endpoint: Endpoint, definitions: list[Json]) -> int:
    """Return the endpoint's count. Call it in a thread that runs no event loop."""
    body: Json = {"model": endpoint.model}
    if definitions:
        body["tools"] = wire_tools(definitions, endpoint.api)
    request = endpoint.api.spec.count_request(body, "Hi", endpoint.key)
    retrier = Retrier(_FIRST_PAUSE, _LONGEST_PAUSE)
    response = asyncio.run(retrier.run(lambda: _send(endpoint, request)))
    try:
        count = dig(response.json(), request.count_path)
    except ValueError:
        count = None
    if not isinstance(count, int):
        raise TooltaxError(
            f"The reply of {endpoint.host} has no {'.'.join(request.count_path)}. Check that the "
            f"base URL is that of an API like {endpoint.api.label}, or leave out --live."
        )
    return count


async def _send(endpoint: Endpoint, request: CountRequest) -> httpx2.Response:
    base = urlsplit(endpoint.base_url)
    url = base._replace(path=base.path.rstrip("/") + request.path).geturl()
    headers = request.headers | {"Content-Type": "application/json"}
    content = json.dumps(request.body)  # It is escaped, so half a surrogate pair can be sent.
    try:
        async with httpx2.AsyncClient(timeout=_TIMEOUT) as client:
            response = await client.post(url, headers=headers, content=content)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = endpoint.redactor().quote(str(error) or type(error).__name__)
        raise TooltaxError(
            f"Cannot reach {endpoint.host}: {cause}. Check the base URL, or leave out --live."
        ) from None
    if response.status_code in _WORTH_RETRYING:
        raise TryAgain(_refusal(endpoint, response), _RETRIES, response.headers)
    if not response.is_success:
        raise _refusal(endpoint, response)
    return response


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
    remedy = (
        f"Check the base URL and the model's name, {endpoint.model!r}."
        if status == 404 or response.is_redirect
        else "Without --live, the count needs no provider."
    )
    cause = endpoint.redactor().quote(said, 300).rstrip(".")
    return TooltaxError(f"{endpoint.host} answered HTTP {status}: {cause}. {remedy}")
