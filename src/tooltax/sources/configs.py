"""Adds clients' servers to the sources: from a named config, `--client`, or all installed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax._util.text import one_line
from tooltax.catalog import Server, ServerSpec
from tooltax.clients import (
    READABLE_CLIENTS,
    UNKNOWN_CLIENT,
    ClientSetup,
    Machine,
    Record,
    client_profile,
    find_setup,
    is_installed,
    is_record,
    named_setup,
    places,
    record_setup,
)
from tooltax.errors import TooltaxError
from tooltax.sources.inventory import InventoryBuilder


def add_config(builder: InventoryBuilder, path: Path, document: Any) -> bool:
    """Add a named config's servers, or return False if the file is none.

    To name a file is to consent to its commands.
    """
    setup = named_setup(path, document, Machine.current())
    if setup:
        _add(builder, setup, named=path)
    return setup is not None


def add_record(builder: InventoryBuilder, path: Path, document: Any) -> bool:
    """Add an install record's servers, or return False if the file is none."""
    if not is_record(document):
        return False
    record = Record.of(document, path)
    _add(builder, record_setup(path.absolute(), record, Machine.current()), named=path)
    return True


def add_client(builder: InventoryBuilder, name: str) -> None:
    profile, machine = client_profile(name), Machine.current()
    setup = find_setup(profile, machine)
    if not setup.files:
        tried = dict.fromkeys(
            str(kind.path if kind.scope == "project" else path)
            for kind, path in places(profile, machine)
            if kind.root and not kind.foreign
        )
        raise TooltaxError(
            f"{profile.title} has no MCP config here. If it is elsewhere, name the file. "
            "Looked for:" + "".join(f"\n  {path}" for path in tried)
        )
    _add(builder, setup)


def add_installed_clients(builder: InventoryBuilder) -> None:
    machine = Machine.current()
    for profile in READABLE_CLIENTS.values():
        if not is_installed(profile, machine):
            continue
        try:
            setup = find_setup(profile, machine)
        except TooltaxError as error:
            builder.add_saved(Server(profile.id, status="failed", error=str(error)), "config")
        else:
            if setup.entries:
                _add(builder, setup)
    if not (builder.notices or builder.inventory().members):
        raise TooltaxError(
            "No installed client has an MCP server. Name a source: a saved list, a config file, "
            "a URL, a command after --, or example:orders."
        )


def _add(builder: InventoryBuilder, setup: ClientSetup, named: Path | None = None) -> None:
    known = setup.profile is not UNKNOWN_CLIENT
    origin = named.stem if named and not known else setup.profile.id
    servers = {}
    for server in (setup.servers or {}).values():
        entry, member = server.entry, server.member
        if isinstance(member, ServerSpec):
            found_in = entry.file if entry.scope == "project" and not named else None
            name = builder.add_live(member, origin, found_in)
        else:
            name = builder.add_unreachable(member, origin)
        servers[name] = replace(server, member=replace(member, name=name))
        if server.unset:
            builder.notices.append(
                one_line(f"{name}: not set here: {', '.join(server.unset)}.", 300)
            )
        if server.unread:
            keys = one_line(", ".join(f"`{key}`" for key in server.unread), 200)
            reader = f"in {setup.profile.title}'s config" if known else "in this file"
            builder.notices.append(
                f"{one_line(name, 80)}: not applied: {keys}. tooltax does not read that {reader}."
            )
    builder.notices += setup.notices
    if setup.disabled and not (known and servers):
        off = one_line(", ".join(setup.disabled), 200)
        builder.notices.append(f"{named or setup.profile.title}: switched off: {off}.")
    if known:
        builder.add_setup(replace(setup, servers=servers))
