"""Token counts from the provider itself: the same minimal request, with and without the tools."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from tooltax._util.reading import dig
from tooltax._util.retry import Retrier, TryAgain
from tooltax.cost.counter import TokenCounter
from tooltax.errors import TooltaxError
from tooltax.providers import (
    TOOL_LIMITS,
    Api,
    CountRequest,
    Endpoint,
    fit_names,
    repair,
    wire_tools,
)
from tooltax.schema import Json

_AT_ONCE = 4
# Ollama cuts a prompt to its context, 4,096 tokens unless told otherwise, and reports what is left.
_SMALLEST_CONTEXT = 4096
_SUSPICIOUS_SHARE = 0.5
_RETRIES = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 20
_WORTH_RETRYING = (429, 503, 529)
# A model on a CPU can take minutes to read a large prompt.
_TIMEOUT = httpx2.Timeout(600, connect=10)


@dataclass(frozen=True)
class LiveCount:
    total: int
    """What all the definitions add to one request, the overhead included."""
    overhead: int
    groups: dict[str, int]
    """Each group's own tokens."""
    method: str
    caution: str | None
    """A sentence to show when the figures are probably too low."""


def count_live(
    groups: Mapping[str, Sequence[Json]], endpoint: Endpoint, overhead: int | None = None
) -> LiveCount:
    """Count definitions in MCP's form, grouped as the caller likes, such as by server.

    Takes one request a group and five more, or two more if an earlier count has given `overhead`.
    They are free where the provider has a count endpoint; Chat Completions bills each as input.
    What a provider would refuse is repaired first.
    """

    given = [tool for group in groups.values() for tool in group]
    # A lone tool is paired with its copy.
    sent = _acceptable(given * 2 if len(given) == 1 else given, endpoint.api)
    tools = sent[: len(given)]
    limit = TOOL_LIMITS.get(endpoint.api, len(tools) or 1)
    parts = _parts(groups, limit)
    fits = len(tools) <= limit
    # Two tools apart and together show what a request pays only once.
    pair = [range(1), range(1, 2), range(2)] if tools and overhead is None else []
    spans = [*pair, *(span for spans in parts.values() for span in spans)]
    spans = list(dict.fromkeys([*spans, *([range(len(tools))] if fits and tools else [])]))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        bare = pool.submit(_prompt_tokens, endpoint, []).result()
        answers = pool.map(
            lambda span: _prompt_tokens(endpoint, sent[span.start : span.stop]), spans
        )
        added = {span: answer - bare for span, answer in zip(spans, answers, strict=True)}

    once = added[pair[0]] + added[pair[1]] - added[pair[2]] if pair else overhead or 0
    overhead = max(min([once, *added.values()]), 0) if tools else 0
    own = {name: sum(added[span] - overhead for span in spans) for name, spans in parts.items()}
    total = added.get(range(len(tools)), overhead + sum(own.values()))
    if tools and total <= 0:
        raise TooltaxError(
            f"{endpoint.host} counts the same with and without tools, so it does not show them to "
            f"{endpoint.model}. Choose a model that takes tools, or leave out --live."
        )
    how = "billed usage" if endpoint.api == Api.OPENAI_CHAT else "count endpoint"
    method = f"live: the {how} of {endpoint.host}, with and without the tools"
    expected = TokenCounter(endpoint.model, endpoint.api).total(tools)
    return LiveCount(total, overhead, own, method, _caution(total, expected))


def _acceptable(definitions: list[Json], api: Api) -> list[Json]:
    seen: Counter[str] = Counter()
    names = []
    for definition in definitions:
        name = definition["name"]
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    fitted = fit_names(names)
    return [
        repair(definition, [api]).definition | {"name": fitted[name]}
        for definition, name in zip(definitions, names, strict=True)
    ]


def _parts(groups: Mapping[str, Sequence[Json]], limit: int) -> dict[str, list[range]]:
    """Return each group's positions in the whole list, in runs that fit one request."""
    parts = {}
    end = 0
    for name, group in groups.items():
        start, end = end, end + len(group)
        parts[name] = [range(at, min(at + limit, end)) for at in range(start, end, limit)]
    return parts


def _caution(total: int, expected: int) -> str | None:
    if expected > _SMALLEST_CONTEXT and total < expected * _SUSPICIOUS_SHARE:
        return (
            f"The endpoint counted {total:,} tokens where about {expected:,} were expected. It may "
            "cut long prompts silently; for Ollama, raise OLLAMA_CONTEXT_LENGTH."
        )
    return None


def _prompt_tokens(endpoint: Endpoint, definitions: list[Json]) -> int:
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
