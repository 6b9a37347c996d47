"""Finds a client's setup: as it is installed, in a named file, or behind an installed gateway."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax.catalog import Json
from tooltax.clients.config_files import (
    ConfigFile,
    Layer,
    counted_layers,
    existing_layers,
    is_file,
    places,
    readable_layers,
    settings_of,
)
from tooltax.clients.dialect import Entry
from tooltax.clients.environment import Machine, same_file
from tooltax.clients.installed_gateway import InstalledGateway, entries_behind, seen_through
from tooltax.clients.profile import ClientProfile
from tooltax.clients.record import Record
from tooltax.clients.registry import CLIENTS, READABLE_CLIENTS
from tooltax.clients.setup import ClientSetup, added_environment, layered_setup, setup_of
from tooltax.clients.unknown import UNKNOWN_CLIENT

PROJECT_VARIABLE = "TOOLTAX_PROJECT"
"""Where an editor fills in the folder that it has open."""
RELAY_PREFIX = "TOOLTAX_VAR_"
"""Before the name of a variable that the client fills in, but would not pass on."""


def find_setup(profile: ClientProfile, machine: Machine) -> ClientSetup:
    """Return the client as it is installed, with no `files` if it is not.

    A broken file is an error.
    """
    found = list(places(profile, machine))
    configured = any(kind.root and is_file(path) for kind, path in found)
    layers = (existing_layers if configured else readable_layers)(found, machine)
    plugins = list(profile.plugins.installed(layers, machine)) if profile.plugins else []
    return _assemble(profile, layers, layers, machine, plugins)


def named_setup(path: Path, data: Any, machine: Machine) -> ClientSetup | None:
    """Return the setup in one parsed file, or None if it is no client's config.

    Servers and filters come from it and its project's shared settings alone, so that they are the
    same for everyone.
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if not isinstance(data, dict):
        return None
    for profile in READABLE_CLIENTS.values():
        if profile.plugins and (entries := profile.plugins.in_file(path, data, machine)):
            found = [(kind, at) for kind, at in places(profile, machine) if kind.root is None]
            return _assemble(profile, [], readable_layers(found, machine), machine, entries)
    by_content = list(_owners_by_content(path, data, machine))
    if not (owner := _owner_by_path(path, data, machine) or next(iter(by_content), None)):
        return None
    profile, layers, machine = owner
    unread = _other_tables(layers, [layer for _, found, _ in by_content for layer in found])
    beside: list[Layer] = []
    for kind, place in places(profile, machine):
        if kind.root is not None:
            continue
        if kind.scope == layers[0].kind.scope == "project" and not kind.personal:
            shared = existing_layers([(kind, place)], machine)
            layers, beside = layers + shared, beside + shared
        else:
            # These bear only on deferral and the model, and the client passes over a broken one.
            beside += readable_layers([(kind, place)], machine)
    return replace(_assemble(profile, layers, [layers[0], *beside], machine), notices=unread)


_Owner = tuple[ClientProfile, list[Layer], Machine]
"""A file's client, what the file is to it, and the machine with the file's project open."""


def _owner_by_path(path: Path, data: Json, machine: Machine) -> _Owner | None:
    for profile in READABLE_CLIENTS.values():
        kinds, there = _kinds_at(path, profile, machine)
        layers = [Layer.of(kind, path, data, there) for kind in kinds if not kind.foreign]
        if any(layer.table is not None for layer in layers):
            return profile, layers, there
    return None


def _owners_by_content(path: Path, data: Json, machine: Machine) -> Iterator[_Owner]:
    for profile in (*READABLE_CLIENTS.values(), UNKNOWN_CLIENT):
        if kind := profile.recognize(path, data):
            yield profile, [Layer.of(kind, path, data, machine)], machine


def _kinds_at(
    path: Path, profile: ClientProfile, machine: Machine
) -> tuple[list[ConfigFile], Machine]:
    own = [kind for kind, at in places(profile, machine) if at == path and kind.scope != "project"]
    if own:
        return own, machine
    for kind in reversed(profile.files):  # `.opencode/opencode.json` before `opencode.json`.
        if kind.scope == "project" and kind.root and path.match(ending := str(kind.path)):
            return [kind], replace(machine, project=path.parents[ending.count("/")])
    if any(map(path.match, profile.known_as)):
        return [kind for kind in profile.files if kind.path == profile.files[0].path], machine
    return [], machine


def _other_tables(read: list[Layer], recognized: list[Layer]) -> tuple[str, ...]:
    """Say where else a file holds servers, as an editor's settings may for several agents."""
    taken = {layer.root[0] for layer in read if layer.root}
    others = (layer for layer in recognized if layer.root and layer.root[0] not in taken)
    return tuple(
        f"{layer.path}: the servers under `{'.'.join(layer.root or ())}` were not read. "
        "Copy them to a file of their own to read them."
        for layer in others
        if layer.table
    )


def _assemble(
    profile: ClientProfile,
    layers: list[Layer],
    all_layers: list[Layer],
    machine: Machine,
    plugins: Sequence[Entry] = (),
) -> ClientSetup:
    environ = {**machine.environ, **added_environment(profile, all_layers)}
    setup = layered_setup(profile, layers, replace(machine, environ=environ), plugins)
    return replace(setup, settings=settings_of(all_layers, machine))


def record_setup(path: Path, record: Record, machine: Machine) -> ClientSetup:
    """Return what an installed gateway serves, where its client has started it.

    That is the record's servers, less those that the client overrides or switches off here.
    """
    profile, machine = CLIENTS[record.client], _as_the_client(machine, record)
    locator = replace(machine, environ={**machine.environ, **record.locations})
    layers = readable_layers(list(places(profile, locator)), locator)
    stand_in = Entry("", None, record.file, record.scope, (*record.root, ""))
    behind = entries_behind(stand_in, path, record)
    tables = counted_layers(layers)
    entries = [] if any(_is_home(layer, record) for layer in tables) else behind
    for layer in tables:
        if _is_home(layer, record):
            entries = entries + _home_entries(layer, path, behind)
        elif isinstance(layer.table, dict):
            # A copy of the project holds a copy of this gateway's entry.
            others = [entry for entry in layer.entries() if not _starts(entry, path)]
            entries = entries + seen_through(others)
    environ = {**added_environment(profile, layers), **machine.environ}
    setup = setup_of(profile, entries, layers, replace(machine, environ=environ))
    served = {
        name: server
        for name, server in (setup.servers or {}).items()
        if server.entry.record == path
    }
    off = tuple(name for name in setup.disabled if name in record.entries)
    return replace(setup, servers=served, disabled=off, entries=tuple(behind), files=(path,))


def _is_home(layer: Layer, record: Record) -> bool:
    return layer.root == record.root and same_file(layer.path, record.file)


def _home_entries(layer: Layer, path: Path, behind: list[Entry]) -> list[Entry]:
    """Leave out an entry that was added beside the gateway, since the client starts it itself."""
    entries = layer.entries() if isinstance(layer.table, dict) else []
    installed = any(_starts(entry, path) for entry in entries)
    direct = {entry.name for entry in entries if installed and not InstalledGateway.of(entry)}
    return [entry for entry in behind if entry.name not in direct]


def _starts(entry: Entry, path: Path) -> bool:
    gateway = InstalledGateway.of(entry)
    return gateway is not None and same_file(gateway.record, path)


def _as_the_client(machine: Machine, record: Record) -> Machine:
    environ = dict(machine.environ)
    opened = Path(environ.pop(PROJECT_VARIABLE, ""))
    known = [path for path in (opened, record.project) if path and path.is_absolute()]
    return replace(
        machine,
        project=next((path for path in known if path.is_dir()), machine.project),
        working=machine.project,
        environ=_unrelayed(environ),
    )


def _unrelayed(environ: Mapping[str, str]) -> dict[str, str]:
    plain = {name: value for name, value in environ.items() if not name.startswith(RELAY_PREFIX)}
    relayed = {
        name.removeprefix(RELAY_PREFIX): environ[name] for name in environ if name not in plain
    }
    # A variable that is not set arrives empty, or as it was written.
    return plain | {
        name: value for name, value in relayed.items() if value not in ("", f"${{{name}}}")
    }
