"""A server lists something else after a restart, which voids the prompt cache."""

import json
from collections.abc import Iterator, Sequence

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Server, Tool
from tooltax.providers import Usage

_FIX = "List tools in a fixed order; sort sets, and keep times and ids out."


def check(context: RuleContext) -> Iterator[Finding]:
    if context.input.second_listing is None:
        return
    again = {server.name: server for server in context.input.second_listing.servers}
    for server in context.servers:
        second = again.get(server.name)
        if second is None or second.status != "ok":
            why = "it is not a live server" if second is None else "its second start failed"
            context.note(f"The stability of {server.name} was not checked: {why}.")
        elif shift := _shift(context, server, second):
            what, names = shift
            message = f"After a restart {what}. {_price(context, server)}"
            yield context.finding("warning", server.name, message, _FIX, map(Place, names))


def _shift(context: RuleContext, server: Server, second: Server) -> tuple[str, list[str]] | None:
    watched = {tool.name for tool in server.tools}
    muted = {tool.name for tool in context.catalog.server(server.name).tools} - watched
    old, new = _sent(server.tools), _sent([t for t in second.tools if t.name not in muted])
    if changed := [name for name in old | new if old.get(name) != new.get(name)]:
        return f"{few_names(changed)} changed", changed
    if moved := [name for name, other in zip(old, new, strict=True) if name != other]:
        return "the tools came in another order", moved
    if server.instructions != second.instructions:
        return "the instructions changed", []
    return None


def _sent(tools: Sequence[Tool]) -> dict[str, str]:
    """Serialize the tools in their own key order, since a prompt cache matches bytes."""
    return {tool.name: json.dumps([tool.description, tool.input_schema]) for tool in tools}


def _price(context: RuleContext, server: Server) -> str:
    """Price a cache miss. Tools open the prompt, so it takes those of other servers along."""
    counter, prices = context.meter.counter, context.meter.prices
    beside = max(context.tokens(group.tools) for group in context.groups if server in group.servers)
    tokens = counter.overhead + beside
    if tokens < counter.profile.cache_minimum:
        return "That voids the cached prompt that follows the tools."
    if prices is None:
        return f"That voids a cached prefix of {tokens:,} tokens or more."
    miss = prices.charge(Usage(tokens, cache_write=tokens))
    hit = prices.charge(Usage(tokens, cache_read=tokens))
    return f"Caching {tokens:,} tokens anew costs ${miss - hit:.4f} more each time."
