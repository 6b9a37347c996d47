"""What tool definitions have cost a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tooltax._util.text import plural
from tooltax.catalog import ToolCall
from tooltax.cost import PromptCounter, TokenCounter, prices_of
from tooltax.hosts.initial_tools import InitialTools
from tooltax.hosts.loaded_tools import ShownInRequest
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.providers import Usage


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
    """The price of `tool_tokens`, at the reported share of cache reads; None if it is unknown."""
    result_tokens: int = 0
    """An estimate for the tools' results as the model got them, each counted once."""
    raw_result_tokens: int = 0
    """The same for the results as the tools returned them."""

    def __str__(self) -> str:
        money = "" if self.dollars is None else f" (${self.dollars:.4f})"
        shown, raw = self.result_tokens, self.raw_result_tokens
        instead = "" if shown == raw else f", in place of {raw:,}"
        results = f" Results came to about {shown:,} tokens{instead}." if shown else ""
        return (
            f"Tools took about {self.tool_tokens:,} of {self.usage.input:,} input tokens{money} "
            f"in {plural(self.requests, 'request')}. Listing them all would have taken "
            f"{self.static_tokens:,}.{results}"
        )


def tax_of(
    tools: ProviderTools,
    initial: InitialTools,
    requests: Sequence[tuple[ShownInRequest, Usage | None]],
    calls: Sequence[ToolCall],
) -> Tax:
    settings = initial.settings
    counter = TokenCounter(settings.profile.id, settings.api)
    prices = prices_of(settings.profile.id)
    always = counter.total(initial.visible)
    if hosted_search := settings.strategy.hosted_search_tokens():
        always = (always or counter.overhead) + hosted_search
    tokens, dollars = 0, 0.0
    for shown, usage in requests:
        own = always + _loaded_tokens(shown, counter) + sum(counter.texts(shown.signatures))
        own = min(own, usage.input) if usage else own
        tokens += own
        if prices and usage:
            tier = replace(prices, tiers=(prices.at(usage.input),))
            dollars += tier.charge(_share(usage, own))
    static = counter.total(map(tools.definition, tools.by_name.values()))
    total = sum((usage for _, usage in requests if usage), Usage())
    return Tax(
        len(requests),
        total,
        tokens,
        static * len(requests),
        dollars if prices else None,
        sum(call.result_tokens for call in calls),
        sum(call.raw_tokens for call in calls),
    )


def _loaded_tokens(shown: ShownInRequest, counter: TokenCounter) -> int:
    """Count the loaded definitions, with the text that the provider puts around them."""
    # A message that holds its definitions holds nothing else, so all of it counts.
    if own := [tool for message in shown.loading for tool in message.definitions]:
        frames, definitions = map(PromptCounter(counter).message, shown.loading), own
    else:
        frames, definitions = map(PromptCounter(counter).frame, shown.loading), [*shown.definitions]
    return sum(frames) + sum(count.total for count in counter.tools(definitions))


def _share(usage: Usage, tokens: int) -> Usage:
    """Return the tools' share of a bill. They stand first in a prompt, so they are cached first."""
    read = min(tokens, usage.cache_read)
    written = min(tokens - read, usage.cache_write)
    return Usage(tokens, 0, read, written, min(written, usage.cache_write_1h))
