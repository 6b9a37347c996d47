"""What tool definitions have cost a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tooltax._util.text import plural
from tooltax.catalog import Json
from tooltax.cost import TokenCounter, count_request, prices_of
from tooltax.hosts.desk import Desk
from tooltax.providers import Api, Usage


@dataclass(frozen=True)
class Exposure:
    """What one request showed of the tools, beyond the prefix."""

    loaded: Sequence[Json]
    signatures: Sequence[str]
    loading: Sequence[Json] = ()
    """The messages that brought `loaded` in, unless those are in `tools`."""


@dataclass(frozen=True)
class Tax:
    requests: int
    usage: Usage
    """The sum of what the responses reported."""
    tool_tokens: int
    """The part of `usage.input` that definitions and signatures took, counted offline."""
    static_tokens: int
    """What that would have been with every allowed tool in every request."""
    dollars: float | None
    """For `tool_tokens`, at the reported share of cache reads; None if the price is unknown."""

    def __str__(self) -> str:
        money = "" if self.dollars is None else f" (${self.dollars:.4f})"
        return (
            f"Tools took about {self.tool_tokens:,} of {self.usage.input:,} input tokens{money} "
            f"in {plural(self.requests, 'request')}. Listing them all would have taken "
            f"{self.static_tokens:,}."
        )


def tax_of(desk: Desk, paid: Sequence[tuple[Exposure, Usage | None]]) -> Tax:
    model = desk.settings.profile.id
    counter, prices = TokenCounter(model, desk.settings.api), prices_of(model)
    prefix = counter.total(desk.prefix.visible)
    if desk.settings.way == "provider":
        prefix = (prefix or counter.overhead) + desk.settings.profile.search_tool
    tokens, dollars = 0, 0.0
    for exposure, usage in paid:
        own = prefix + _loaded_tokens(exposure, counter) + sum(counter.texts(exposure.signatures))
        own = min(own, usage.input) if usage else own
        tokens += own
        if prices and usage:
            tier = replace(prices, tiers=(prices.at(usage.input),))
            dollars += tier.charge(_share(usage, own))
    static = counter.total(map(desk.shelf.definition, desk.shelf.tools.values()))
    total = sum((usage for _, usage in paid if usage), Usage())
    return Tax(len(paid), total, tokens, static * len(paid), dollars if prices else None)


def _loaded_tokens(exposure: Exposure, counter: TokenCounter) -> int:
    """With the text that the provider puts around them."""
    style, loading = counter.style, list(exposure.loading)
    if loading and counter.api == Api.OPENAI_RESPONSES:  # These items hold nothing but tools.
        count = count_request({"input": loading}, counter.api, counter.profile.id)
        return count.tokens - style.request
    frames = (style.added if one.get("role") == "system" else style.found for one in loading)
    return sum(frames) + sum(count.total for count in counter.tools(exposure.loaded))


def _share(usage: Usage, tokens: int) -> Usage:
    """Tools stand early in a prompt, so they are the first to be cached."""
    read = min(tokens, usage.cache_read)
    written = min(tokens - read, usage.cache_write)
    return Usage(tokens, 0, read, written, min(written, usage.cache_write_1h))
