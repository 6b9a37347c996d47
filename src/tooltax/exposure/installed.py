"""Counts what a client loads when some of its servers are wrapped, or behind a gateway."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tooltax._util.text import plural
from tooltax.catalog import Catalog, Server, ServerSpec, Tool
from tooltax.clients import (
    ClientSetup,
    ConfiguredServer,
    Entry,
    InstalledGateway,
    Wrapper,
    name_limit,
)
from tooltax.cost import Meter, TaskCost
from tooltax.errors import TooltaxError
from tooltax.exposure.direct import ClientLoad, client_load
from tooltax.policy import Policy
from tooltax.results import parse_setting
from tooltax.surface import Surface, Target
from tooltax.wrap import read_policy, shown_tools


def current_load(setup: ClientSetup, catalog: Catalog, meter: Meter) -> ClientLoad:
    """Count what loads now, and keep the servers' own tools and full figure beside it."""
    direct = client_load(setup, catalog, meter)
    wrapped = [server for server in (setup.servers or {}).values() if server.wrapper]
    if not (setup.gateways or wrapped):
        return direct
    try:
        now = installed_load(setup, catalog, meter)
    except TooltaxError as error:
        notes = (f"This is without tooltax: {error}", *direct.exposure.notes)
        return replace(direct, exposure=replace(direct.exposure, notes=notes))
    behind = len(wrapped) + sum(len(setup.behind(gateway)) for gateway in setup.gateways)
    reason = (
        f"tooltax is in front of {plural(behind, 'server')}. Without it, {setup.profile.title} "
        f"would load {direct.up_front_tokens:,} tokens."
    )
    return replace(
        now,
        setup=setup,
        catalog=direct.catalog,
        exposure=replace(now.exposure, reason=reason),
        full_tokens=direct.full_tokens,
        deferral=direct.deferral,
        cost=direct.cost,
        through_gateway=True,
    )


def installed_load(setup: ClientSetup, catalog: Catalog, meter: Meter) -> ClientLoad:
    """Count what loads through `wrap` and gateways, which `client_load` disregards."""
    return gateway_load(
        setup, _wrapped_catalog(setup, catalog), _installed_surfaces(setup, catalog), meter
    )


def unlisted(setup: ClientSetup, catalog: Catalog) -> frozenset[str]:
    """Return the keys of the tools that an installed gateway keeps out of the client's list."""
    try:
        surfaces = _installed_surfaces(setup, catalog).values()
    except TooltaxError:
        return frozenset()
    shown = {tool.key for surface in surfaces for tool in surface.shown.values()}
    return frozenset(tool.key for surface in surfaces for tool in surface.catalog) - shown


def _installed_surfaces(setup: ClientSetup, catalog: Catalog) -> dict[str, Surface]:
    return {
        gateway.entry.name: surface_of(
            replace(setup, servers=setup.behind(gateway)), catalog, policy_of(gateway)
        )
        for gateway in setup.gateways
    }


def _wrapped_catalog(setup: ClientSetup, catalog: Catalog) -> Catalog:
    """Return the catalog with each wrapped server's tools as the client gets them."""
    servers, listings = setup.servers or {}, []
    for listing in catalog.servers:
        if (server := servers.get(listing.name)) and server.wrapper and listing.tools:
            name = server.wrapper.option("--name") or listing.name
            definitions = [tool.definition for tool in listing.tools]
            shown = shown_tools(
                name, definitions, _wrap_policy(server.wrapper), setup.profile.display
            )
            if isinstance(spec := server.member, ServerSpec):
                shown = [tool for tool in shown if spec.tool_filter.admits(tool["name"])]
            listing = replace(listing, tools=tuple(Tool(listing.name, tool) for tool in shown))
        listings.append(listing)
    return Catalog(tuple(listings))


def _wrap_policy(wrapper: Wrapper) -> Policy:
    file, results = wrapper.option("--policy"), wrapper.option("--results")
    flags: dict[str, Any] = {name: wrapper.option(f"--{name}") for name in ("access", "mode")}
    policy = read_policy(Path(file) if file else None, wrapper.values("--set"))
    policy = policy.with_flags(**flags, results=parse_setting(results) if results else None)
    return replace(policy, eager=(*policy.eager, *wrapper.values("--whole")))


def policy_of(gateway: InstalledGateway) -> Policy:
    flags: dict[str, Any] = {name: gateway.option(f"--{name}") for name in ("access", "mode")}
    return Policy.load(gateway.option("--policy")).with_flags(**flags)


def surface_of(setup: ClientSetup, catalog: Catalog, policy: Policy) -> Surface:
    """Return the surface of a gateway in front of all the setup's servers."""
    members = {name: server.member for name, server in (setup.servers or {}).items()}
    filters = {
        name: spec.tool_filter for name, spec in members.items() if isinstance(spec, ServerSpec)
    }
    target = Target(name_limit=name_limit(setup.profile, Target.name_limit))
    return Surface(setup.own(catalog), policy, target, filters=filters)


def gateway_load(
    setup: ClientSetup, catalog: Catalog, surfaces: Mapping[str, Surface], meter: Meter
) -> ClientLoad:
    """Count what the client loads with these gateways in place of the servers behind them.

    `surfaces` has each gateway's surface, by the name of its entry.
    """
    behind = {server.name for surface in surfaces.values() for server in surface.catalog.servers}
    direct = [server for server in setup.own(catalog).servers if server.name not in behind]
    gateways = [
        Server.from_definitions(name, surface.tools, instructions=surface.instructions)
        for name, surface in surfaces.items()
    ]
    servers = dict(setup.servers or {}) | {
        gateway.name: ConfiguredServer(Entry(gateway.name, {}, Path(), "user", ()), gateway)
        for gateway in gateways
    }
    load = client_load(replace(setup, servers=servers), Catalog((*direct, *gateways)), meter)
    return replace(load, gateways=surfaces)


@dataclass(frozen=True)
class Served:
    """What a policy lists, and what it saves."""

    surface: Surface
    tokens: int
    """The listed definitions, the hidden prompt included."""
    instruction_tokens: int
    removed: tuple[Tool, ...]
    """Native tools that can no longer be called."""
    saved_by_removal: int
    saved_by_deferral: int
    """The rest of the saving, which loses no capability: deferral, slimming and transforms."""
    cost: TaskCost | None
    """Of the list alone. A search adds a turn, and what it finds."""


def served_by(catalog: Catalog, policy: Policy, meter: Meter) -> Served:
    surface = Surface(catalog, policy)
    tokens = meter.request([Tool("", definition) for definition in surface.tools])
    kept = {tool.key for tool in surface.natives()}
    removed = tuple(tool for tool in catalog if tool.key not in kept)
    saved_by_removal = meter.total(removed)
    return Served(
        surface,
        tokens,
        instruction_tokens=meter.texts([surface.instructions])[0],
        removed=removed,
        saved_by_removal=saved_by_removal,
        saved_by_deferral=meter.request(catalog.tools) - saved_by_removal - tokens,
        cost=meter.cost(tokens),
    )
