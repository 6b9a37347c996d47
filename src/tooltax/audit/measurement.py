"""What a catalog costs: by tool, by server, in one request and over a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tooltax.analysis import FEW_TOKENS, FEW_TOOLS, ServerShape, ToolShape, server_shape, tool_shape
from tooltax.audit.parameters import ParameterTokens, parameter_tokens
from tooltax.catalog import Catalog, Server, Tool
from tooltax.cost import Deferral, Meter, TaskCost, ToolTokens, characters
from tooltax.sources import LoadedSources

# Loading these is a quarter of a repeat audit, and most have no client and no policy.
if TYPE_CHECKING:
    from tooltax.exposure import ClientLoad, Served
    from tooltax.policy import Policy


@dataclass(frozen=True)
class ToolMeasure:
    tool: Tool
    tokens: ToolTokens
    shape: ToolShape


@dataclass(frozen=True)
class ServerMeasure:
    server: Server
    tools: tuple[ToolMeasure, ...]
    instruction_tokens: int

    @cached_property
    def tokens(self) -> ToolTokens:
        return sum((measured.tokens for measured in self.tools), ToolTokens())

    @cached_property
    def shape(self) -> ServerShape:
        return server_shape([measured.shape for measured in self.tools])

    @property
    def characters(self) -> int:
        return characters(tool.definition for tool in self.server.tools)

    @property
    def description_characters(self) -> int:
        return sum(len(tool.description) for tool in self.server.tools)


@dataclass(frozen=True)
class Measurement:
    meter: Meter = field(repr=False)
    reading: LoadedSources = field(repr=False)
    servers: tuple[ServerMeasure, ...]
    clients: "tuple[ClientLoad, ...]"
    """The heaviest first. They are never summed."""
    request: Catalog
    """What one request carries when all is loaded: with several clients, the heaviest one's."""
    tokens: int
    deferral: Deferral
    cost: TaskCost | None
    served: "Served | None"

    @property
    def partial(self) -> bool:
        return self.reading.catalog.partial

    @property
    def sole_client(self) -> "ClientLoad | None":
        """The client, if the sources are just one client's servers."""
        only = len(self.clients) == 1 and len(self.clients[0].catalog) == len(self.request)
        return self.clients[0] if only else None

    @property
    def is_small(self) -> bool:
        return len(self.request) < FEW_TOOLS and self.tokens < FEW_TOKENS

    @property
    def context_share(self) -> float | None:
        window = self.meter.context_window
        return self.tokens / window if window else None

    def by_weight(self) -> list[ServerMeasure]:
        return sorted(self.servers, key=lambda measured: -measured.tokens.total)

    def parameters(self, tools: Sequence[ToolMeasure]) -> list[list[ParameterTokens]]:
        """Count the parameters of each of these tools. It is faster to ask for many at once."""
        return parameter_tokens([measured.tool for measured in tools], self.meter)

    def heaviest_tools(self) -> list[ToolMeasure]:
        tools = (measured for server in self.servers for measured in server.tools)
        return sorted(tools, key=lambda measured: -measured.tokens.total)


def measure(reading: LoadedSources, meter: Meter, policy: "Policy | None" = None) -> Measurement:
    """Count every tool, server and client, and what the gateway would serve under a policy."""
    catalog = reading.catalog
    selectors = policy.audit.selectors if policy else ()
    clients = _heaviest_first(reading, meter) if reading.setups else ()
    # The totals are those of the heaviest client, so they are in its model.
    meter = clients[0].meter if clients else meter.for_default(catalog.model)
    servers = _measure_servers(catalog, meter, selectors)
    request = _one_request(catalog, clients)
    tokens = meter.request(request.tools)
    if clients and clients[0].exposure.defers and len(clients[0].catalog) == len(request):
        deferral = clients[0].deferral
    elif request.deferred:
        deferred = [tool for tool in request if tool.key in request.deferred]
        deferral = meter.deferral(deferred, meter.total(request.tools) - meter.total(deferred))
    else:
        deferral = meter.deferral(request.tools)
    served = None
    if policy:
        from tooltax.exposure import served_by

        served = served_by(request, policy, meter)
    cost = meter.cost(tokens, deferral)
    return Measurement(meter, reading, servers, clients, request, tokens, deferral, cost, served)


def _heaviest_first(reading: LoadedSources, meter: Meter) -> "tuple[ClientLoad, ...]":
    from tooltax.exposure import current_load

    loads = [current_load(setup, reading.catalog, meter) for setup in reading.setups]
    return tuple(sorted(loads, key=lambda load: -load.full_tokens))


def _measure_servers(
    catalog: Catalog, meter: Meter, selectors: Sequence[str]
) -> tuple[ServerMeasure, ...]:
    tokens = iter(meter.tools(catalog.tools))
    instructions = meter.texts([server.instructions for server in catalog.servers])
    return tuple(
        ServerMeasure(
            server,
            tuple(
                ToolMeasure(tool, next(tokens), tool_shape(tool, selectors))
                for tool in server.tools
            ),
            instruction_tokens,
        )
        for server, instruction_tokens in zip(catalog.servers, instructions, strict=True)
    )


def _one_request(catalog: Catalog, clients: "Sequence[ClientLoad]") -> Catalog:
    """Keep the heaviest client's servers, and those that belong to no client."""

    def names(loads: "Iterable[ClientLoad]") -> set[str]:
        return {server.name for load in loads for server in load.catalog.servers}

    elsewhere = names(clients[1:]) - names(clients[:1])
    return Catalog(tuple(server for server in catalog.servers if server.name not in elsewhere))
