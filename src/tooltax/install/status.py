"""Finds out how the servers that tooltax is installed for are doing, and what it has saved."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tooltax._util.shell import find_program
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
from tooltax.install.hook_entry import hooked_prefixes
from tooltax.install.listing import list_tools
from tooltax.install.old_gateway import installs_folder
from tooltax.runtime import CatalogCache
from tooltax.sessions import Saving, read_savings

Through = Literal["wrap", "hook", "gateway", "direct"]


@dataclass(frozen=True)
class ServerStatus:
    name: str
    through: Through
    gateway: str | None
    """The entry of version 0.1's gateway that it is behind, if any."""
    state: Literal["ok", "failing", "skipped"]
    tools: int | None
    error: str | None
    """The last one, which may be over."""
    error_at: float | None
    saved: Saving | None
    """What the usage log shows of it."""


@dataclass(frozen=True)
class ClientStatus:
    setup: ClientSetup
    servers: tuple[ServerStatus, ...]
    without: ClientLoad
    now: ClientLoad | None
    """None if something that is installed cannot start."""
    errors: tuple[str, ...]


def read_status(client: str | None, meter: Meter, *, check: bool = False) -> list[ClientStatus]:
    """Read the clients that have tooltax here. A server starts if `check`, or if it is unknown."""
    machine, setups = Machine.current(), []
    for profile in [client_profile(client)] if client else CLIENTS.values():
        if not (client or is_installed(profile, machine)):
            continue  # It would only read another client's project file.
        try:
            setups.append(find_setup(profile, machine))
        except TooltaxError:
            if client or any(installs_folder().glob(f"{profile.id}-*/{RECORD_NAME}")):
                raise
    savings = read_savings()
    return [_status(setup, savings, meter, check) for setup in setups if _has_tooltax(setup)]


def _has_tooltax(setup: ClientSetup) -> bool:
    ways = {_through(setup, server) for server in (setup.servers or {}).values()}
    return bool(setup.gateways or ways - {"direct"})


def _through(setup: ClientSetup, server: ConfiguredServer) -> Through:
    if server.wrapper:
        return "wrap"
    prefix = setup.profile.naming.full(server.entry.name, "")
    if any(
        prefix in hooked_prefixes(groups)
        for groups in setup.settings.values("hooks", "PostToolUse")
    ):
        return "hook"
    return "gateway" if server.entry.record else "direct"


def _status(setup: ClientSetup, savings: list[Saving], meter: Meter, check: bool) -> ClientStatus:
    servers, cache = setup.servers or {}, CatalogCache()
    known = {name: found for name, server in servers.items() if (found := _known(server, cache))}
    unknown = {name: server for name, server in servers.items() if check or name not in known}
    refusals = {name: _why_not_started(setup, server) for name, server in unknown.items()}
    for name in filter(refusals.get, unknown):
        known.setdefault(name, Server(name, status="skipped", error=refusals[name]))
    wanted = [server for name, server in unknown.items() if not refusals[name]]
    known |= {server.name: server for server in list_tools(wanted, DEFAULT_TIMEOUT).servers}
    catalog = Catalog(tuple(known[name] for name in servers))
    errors = [server.entry.error for server in servers.values() if server.entry.error]
    errors += [f"{program} has gone. Install again." for program in _missing_programs(setup)]
    try:
        now = installed_load(setup, catalog, meter)
    except TooltaxError as error:
        now, errors = None, [*errors, str(error)]
    own = [saving for saving in savings if saving.client == setup.profile.id]
    rows = (_row(setup, catalog.server(name), server, own) for name, server in servers.items())
    without = client_load(setup, catalog, meter)
    return ClientStatus(setup, tuple(rows), without, None if errors else now, tuple(errors))


def _missing_programs(setup: ClientSetup) -> list[str]:
    wrappers = (server.wrapper for server in (setup.servers or {}).values())
    programs = {wrapper.program[0] for wrapper in wrappers if wrapper}
    programs |= {command_words(gateway.entry.raw)[0] for gateway in setup.gateways}
    return sorted(program for program in programs if not find_program(program))


def _why_not_started(setup: ClientSetup, server: ConfiguredServer) -> str:
    if _through(setup, server) == "hook":
        return f"{setup.profile.title} connects to it itself."
    # A project's server is someone else's code, unless this user has installed it.
    record = server.entry.record
    is_own = record and record.resolve().is_relative_to(installs_folder().resolve())
    if server.entry.scope == "project" and not is_own:
        return "it belongs to the project, so status does not start it."
    return ""


def _known(server: ConfiguredServer, cache: CatalogCache) -> Server | None:
    if not isinstance(spec := server.member, ServerSpec):
        return spec
    if listing := cache.listing(spec):
        return listing.server
    state = cache.state(spec)
    return Server(spec.name, status="failed", error=state.error) if state.failing else None


def _row(
    setup: ClientSetup, listing: Server, server: ConfiguredServer, savings: list[Saving]
) -> ServerStatus:
    gateways: dict[Path | None, str] = {found.record: found.entry.name for found in setup.gateways}
    naming = setup.profile.naming
    # A hook knows a server only by the client's spelling of its name.
    prefix = naming.full(server.entry.name, "")
    spellings = [saving for saving in savings if naming.full(saving.server, "") == prefix]
    saved = max(spellings, key=lambda saving: saving.server == server.entry.name, default=None)
    tools = len(listing.tools) if listing.status == "ok" else None
    through, gateway = _through(setup, server), gateways.get(server.entry.record)
    row = ServerStatus(listing.name, through, gateway, "ok", tools, listing.error, None, saved)
    if listing.status == "skipped" or not isinstance(server.member, ServerSpec):
        return replace(row, state="skipped" if listing.status == "skipped" else "failing")
    last = CatalogCache().state(server.member)
    return replace(
        row,
        state="failing" if last.failing or tools is None else "ok",
        error=last.error or listing.error,
        error_at=last.error_at,
    )
