"""What a client loads of its servers' tools before the model has asked for any."""

from dataclasses import dataclass

from tooltax.catalog import Catalog
from tooltax.clients import ClientSetup, Exposure, up_front
from tooltax.cost import Deferral, Meter, TaskCost


@dataclass(frozen=True)
class ClientLoad:
    setup: ClientSetup
    catalog: Catalog
    meter: Meter
    """Counts and prices in the model that the client runs."""
    exposure: Exposure
    loaded_tokens: int
    """The definitions that load whole, and what stands in for the deferred ones."""
    full_tokens: int
    prefix_tokens: int
    """What the client's own name prefixes add to the definitions that load whole."""
    instruction_tokens: int
    deferral: Deferral
    cost: TaskCost | None
    through_gateway: bool = False
    """What loads is an installed gateway's list, while `catalog` has the servers behind it."""

    @property
    def up_front_tokens(self) -> int:
        """All that the servers put into this client's first request."""
        return self.loaded_tokens + self.prefix_tokens + self.instruction_tokens


def client_load(setup: ClientSetup, catalog: Catalog, meter: Meter) -> ClientLoad:
    own, meter = setup.own(catalog), meter.for_default(setup.model)
    exposure = up_front(
        setup,
        catalog,
        model=meter.model.name,
        context_window=meter.context_window,
        count_tokens=meter.total,
    )
    whole = [tool.with_description_cut(setup.description_limit()) for tool in exposure.full]
    names = meter.texts([f"{setup.tool_name(tool)}\n" for tool in exposure.named])
    prefixed = meter.texts([setup.tool_name(tool) for tool in whole])
    # Where not even names load, the client adds a search tool for the servers' sake.
    search = meter.model.search_tool if exposure.hidden else 0
    full_tokens = meter.request(own.tools)
    if exposure.defers:
        deferred = (*exposure.named, *exposure.hidden)
        deferral = meter.deferral(deferred, meter.total(whole) + sum(names))
    else:
        deferral = meter.deferral(own.tools)
    return ClientLoad(
        setup,
        own,
        meter,
        exposure,
        loaded_tokens=meter.request(whole) + sum(names) + search,
        full_tokens=full_tokens,
        prefix_tokens=sum(prefixed) - sum(meter.texts([tool.name for tool in whole])),
        instruction_tokens=sum(meter.texts(exposure.instructions)),
        deferral=deferral,
        cost=meter.cost(full_tokens, deferral),
    )
