"""How the installed gateways and their servers are doing, and what they save."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tooltax._util.programs import find_program
from tooltax.catalog import Catalog, Server, ServerSpec
from tooltax.clients import (
    CLIENTS,
    RECORD_NAME,
    ClientSetup,
    ConfiguredServer,
    Machine,
    client_profile,
    command_words,
    find_setup,
    is_installed,
)
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import ClientLoad, client_load, installed_load
from tooltax.install.listing import listed
from tooltax.install.store import installs_folder
from tooltax.runtime import CatalogCache


@dataclass(frozen=True)
class ServerStatus:
    name: str
    gateway: str | None
    """The entry that it is behind, if any."""
    state: Literal["ok", "failing", "skipped"]
    tools: int | None
    error: str | None
    """The last one, which may be over."""
    error_at: float | None


@dataclass(frozen=True)
class ClientStatus:
    setup: ClientSetup
    servers: tuple[ServerStatus, ...]
    without: ClientLoad
    now: ClientLoad | None
    """None if a gateway cannot start."""
    faults: tuple[str, ...]


def read_status(client: str | None, meter: Meter, *, check: bool = False) -> list[ClientStatus]:
    """Of the clients that have a gateway here. A server starts if `check`, or if it is unknown."""
    machine, setups = Machine.current(), []
    for profile in [client_profile(client)] if client else CLIENTS.values():
        if not (client or is_installed(profile, machine)):
            continue  # It would only read another client's project file.
        try:
            setups.append(find_setup(profile, machine))
        except TooltaxError:
            if client or any(installs_folder().glob(f"{profile.id}-*/{RECORD_NAME}")):
                raise
    return [_status(setup, meter, check) for setup in setups if setup.gateways]


def _status(setup: ClientSetup, meter: Meter, check: bool) -> ClientStatus:
    servers = {name: _vetted(server) for name, server in (setup.servers or {}).items()}
    cache = CatalogCache()
    known = {name: found for name, server in servers.items() if (found := _known(server, cache))}
    wanted = [server for name, server in servers.items() if check or name not in known]
    known |= {server.name: server for server in listed(wanted, DEFAULT_TIMEOUT).servers}
    catalog = Catalog(tuple(known[name] for name in servers))
    faults = [server.entry.error for server in servers.values() if server.entry.error]
    for gateway in setup.gateways:
        program = command_words(gateway.entry.raw)[0]
        if not find_program(program):
            faults.append(f"{program} has gone, so the gateway cannot start. Install again.")
    try:
        now = installed_load(setup, catalog, meter)
    except TooltaxError as error:
        now, faults = None, [*faults, str(error)]
    names: dict[Path | None, str] = {
        gateway.record: gateway.entry.name for gateway in setup.gateways
    }
    rows = (
        _row(catalog.server(name), server, names.get(server.entry.record))
        for name, server in servers.items()
    )
    without = client_load(setup, catalog, meter)
    return ClientStatus(setup, tuple(rows), without, None if faults else now, tuple(faults))


def _vetted(server: ConfiguredServer) -> ConfiguredServer:
    """A project's server is someone else's code, unless this user has installed it."""
    record = server.entry.record
    if server.entry.scope != "project" or (
        record and record.resolve().is_relative_to(installs_folder().resolve())
    ):
        return server
    reason = "it belongs to the project, so status does not start it."
    return replace(server, member=Server(server.entry.name, status="skipped", error=reason))


def _known(server: ConfiguredServer, cache: CatalogCache) -> Server | None:
    if not isinstance(spec := server.member, ServerSpec):
        return spec
    if listing := cache.listing(spec):
        return listing.server
    state = cache.state(spec)
    return Server(spec.name, status="failed", error=state.error) if state.failing else None


def _row(listing: Server, server: ConfiguredServer, gateway: str | None) -> ServerStatus:
    tools = len(listing.tools) if listing.status == "ok" else None
    if listing.status == "skipped":
        return ServerStatus(listing.name, gateway, "skipped", None, listing.error, None)
    if not isinstance(server.member, ServerSpec):
        return ServerStatus(listing.name, gateway, "failing", None, listing.error, None)
    last = CatalogCache().state(server.member)
    state: Literal["ok", "failing"] = "failing" if last.failing or tools is None else "ok"
    return ServerStatus(
        listing.name, gateway, state, tools, last.error or listing.error, last.error_at
    )
