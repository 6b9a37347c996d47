"""Token counts from the provider itself: the same minimal request, with and without the tools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tooltax.cost.counter import TokenCounter
from tooltax.errors import TooltaxError
from tooltax.providers import TOOL_LIMITS, Api, Endpoint, fit_names, repair
from tooltax.schema import Json

_AT_ONCE = 4
# Ollama cuts a prompt to its context, 4,096 tokens unless told otherwise, and reports what is left.
_SMALLEST_CONTEXT = 4096
_SUSPICIOUS_SHARE = 0.5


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
    from concurrent.futures import ThreadPoolExecutor

    from tooltax.cost.count_api import prompt_tokens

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
        bare = pool.submit(prompt_tokens, endpoint, []).result()
        answers = pool.map(
            lambda span: prompt_tokens(endpoint, sent[span.start : span.stop]), spans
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
