"""Counts what a client loads of its servers' tools before the model has asked for any."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tooltax.catalog import Catalog
from tooltax.clients import UNKNOWN_CLIENT, ClientSetup, FirstRequest, up_front
from tooltax.cost import Deferral, Meter, TaskCost

if TYPE_CHECKING:
    from tooltax.surface import Surface


@dataclass(frozen=True)
class ClientLoad:
    """What one client's servers add to its first request, in tokens."""

    setup: ClientSetup
    catalog: Catalog
    meter: Meter
    """Counts and prices in the model that the client runs."""
    exposure: FirstRequest
    loaded_tokens: int
    """The definitions that load whole, with the hidden prompt, and what stands in for the rest."""
    hidden_prompt_tokens: int
    """The part of `loaded_tokens` that is the provider's hidden prompt."""
    full_tokens: int
    prefix_tokens: int
    """What the client adds of its own: name prefixes, and any tools or parameters."""
    instruction_tokens: int
    deferral: Deferral
    cost: TaskCost | None
    through_gateway: bool = False
    """What loads is the list of `wrap` or a gateway, while `catalog` has the servers' own tools."""
    gateways: Mapping[str, "Surface"] = field(default_factory=dict)
    """The surface of each gateway that is counted, by the name of its entry."""

    @property
    def up_front_tokens(self) -> int:
        """All that the servers add to this client's first request."""
        # A known client has tools of its own, so it pays for the hidden prompt without any server.
        prepaid = 0 if self.setup.profile is UNKNOWN_CLIENT else self.hidden_prompt_tokens
        return self.loaded_tokens - prepaid + self.prefix_tokens + self.instruction_tokens


def client_load(setup: ClientSetup, catalog: Catalog, meter: Meter) -> ClientLoad:
    """Count the client's part of `catalog`, with each server connected directly."""
    own, meter = setup.own(catalog), meter.for_default(setup.model)
    first = up_front(
        setup,
        catalog,
        model=meter.model.name,
        context_window=meter.context_window,
        count_tokens=meter.total,
    )
    whole = [tool.with_description_cut(setup.description_limit()) for tool in first.full]
    shown = meter.total(whole) + sum(meter.texts(first.listings))
    prefixed = sum(meter.texts([setup.tool_name(tool) for tool in whole]))
    prefixes = prefixed - sum(meter.texts([tool.name for tool in whole]))
    hidden_prompt = meter.overhead if whole else 0
    full_tokens = meter.request(own.tools)
    if first.defers:
        deferral = meter.deferral((*first.named, *first.hidden), shown)
    else:
        deferral = meter.deferral(own.tools)
    return ClientLoad(
        setup,
        own,
        meter,
        first,
        loaded_tokens=shown + hidden_prompt,
        hidden_prompt_tokens=hidden_prompt,
        full_tokens=full_tokens,
        prefix_tokens=prefixes + first.added_tokens,
        instruction_tokens=sum(meter.texts(first.instructions)),
        deferral=deferral,
        cost=meter.cost(full_tokens, deferral),
    )
