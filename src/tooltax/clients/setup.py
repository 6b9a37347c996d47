"""A client as it is configured: its servers, after precedence and switches, and its settings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from tooltax._util.documents import dig
from tooltax.catalog import Catalog, Json, Server, ServerSpec, Tool
from tooltax.clients.entries import ConfiguredServer, Entry, resolve_entry
from tooltax.clients.gateways import Gateway, may_serve_itself, seen_through
from tooltax.clients.layers import (
    Layer,
    counted_layers,
    existing_layers,
    holds_entries,
    places,
    readable_layers,
)
from tooltax.clients.machine import Machine
from tooltax.clients.naming import Rule, RuleFilter, rules_about
from tooltax.clients.profile import ClientProfile, ConfigFile
from tooltax.clients.settings import DeferralSetting, Settings
from tooltax.clients.table import CLIENTS, ROOTS


@dataclass(frozen=True)
class ClientSetup:
    """`ClientSetup(profile)` is the client with default settings and whatever catalog it meets."""

    profile: ClientProfile
    servers: Mapping[str, ConfiguredServer] | None = None
    """Those that are switched on, by their names in the catalog."""
    disabled: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()
    """Every entry, also the overridden and disabled ones, lowest precedence first."""
    files: tuple[Path, ...] = ()
    settings: Settings = field(default=Settings(), repr=False)
    gateways: tuple[Gateway, ...] = ()
    """Those that are installed. `servers` and `entries` hold what is behind them instead."""

    @property
    def model(self) -> str | None:
        return self.profile.default_model

    def behind(self, gateway: Gateway) -> dict[str, ConfiguredServer]:
        servers = (self.servers or {}).items()
        return {name: server for name, server in servers if server.entry.record == gateway.record}

    def own(self, catalog: Catalog) -> Catalog:
        """This client's part of a catalog."""
        if self.servers is None:
            return catalog
        return Catalog(tuple(each for each in catalog.servers if each.name in self.servers))

    def server_name(self, name: str) -> str:
        """What the client calls a server of the catalog."""
        return self.servers[name].entry.name if self.servers and name in self.servers else name

    def tool_name(self, tool: Tool) -> str:
        """The name that the model sees."""
        return self.profile.naming.shown(self.server_name(tool.server), tool.name)

    def description_limit(self, *, searched: bool = False) -> int | None:
        """Characters kept of a description that loads up front, or that a search loads."""
        profile = self.profile
        environ = {**self.settings.environ, **self.settings.merged(profile.env_setting or "")}
        override = str(environ.get(profile.description_limit_variable or ""))
        if override.isdecimal() and len(override) < 10 and int(override):
            return int(override)
        return profile.searched_description_limit if searched else profile.description_limit

    @property
    def deferral_setting(self) -> DeferralSetting:
        deferral = self.profile.deferral
        return deferral.setting(self.settings) if deferral else DeferralSetting()


def find_setup(profile: ClientProfile, machine: Machine) -> ClientSetup:
    """The client as installed. Its `files` are empty if it is not. A broken file is an error."""
    found = list(places(profile, machine))
    if not any(kind.root and os.path.isfile(path) for kind, path in found):  # noqa: PTH113
        return ClientSetup(profile, {})
    layers = existing_layers(found, machine)
    return _assemble(profile, layers, layers, machine)


def named_setup(path: Path, data: Any, machine: Machine) -> ClientSetup | None:
    """The setup in one parsed file, or None if it is no client's config.

    Servers and filters come from it and its project's shared settings alone, so that they are the
    same for everyone.
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if not isinstance(data, dict) or not (owner := _owner(path, data, machine)):
        return None
    profile, layers, machine = owner
    others = [(kind, place) for kind, place in places(profile, machine) if kind.root is None]
    beside: list[Layer] = []
    for kind, place in others:
        if kind.scope == layers[0].kind.scope == "project" and not kind.personal:
            shared = existing_layers([(kind, place)], machine)
            layers, beside = layers + shared, beside + shared
        else:
            # These bear only on deferral, and the client also passes over a broken one.
            beside += readable_layers([(kind, place)], machine)
    return _assemble(profile, layers, [layers[0], *beside], machine)


def _owner(
    path: Path, data: Json, machine: Machine
) -> tuple[ClientProfile, list[Layer], Machine] | None:
    for profile in CLIENTS.values():
        kinds, there = _kinds_at(path, profile, machine)
        layers = [Layer.of(kind, path, data, there) for kind in kinds]
        if any(layer.table is not None for layer in layers):
            return profile, layers, there
    for root, profile in ROOTS:
        table = dig(data, root)
        # Keys such as `servers` are also found in files that have nothing to do with MCP.
        unmistakable = root[0] in ("mcpServers", "mcp_servers", "context_servers")
        if holds_entries(table) or (unmistakable and table is not None):
            return profile, [Layer(ConfigFile("user", str(path), root), path, root, data)], machine
    return None


def _kinds_at(
    path: Path, profile: ClientProfile, machine: Machine
) -> tuple[list[ConfigFile], Machine]:
    """What the file is to this client, and the machine with the file's project open."""
    own = [kind for kind, at in places(profile, machine) if at == path and kind.scope != "project"]
    if own:
        return own, machine
    for kind in reversed(profile.files):  # `.opencode/opencode.json` before `opencode.json`.
        if kind.scope == "project" and path.match(ending := str(kind.path)):
            return [kind], replace(machine, project=path.parents[ending.count("/")])
    if any(map(path.match, profile.known_as)):
        return [kind for kind in profile.files if kind.path == profile.files[0].path], machine
    return [], machine


def _assemble(
    profile: ClientProfile, layers: list[Layer], all_layers: list[Layer], machine: Machine
) -> ClientSetup:
    launcher = replace(
        machine, environ={**machine.environ, **added_environment(profile, all_layers)}
    )
    settings = Settings(tuple(layer.settings for layer in all_layers), machine.environ)
    return replace(layered_setup(profile, layers, launcher), settings=settings)


def layered_setup(profile: ClientProfile, layers: list[Layer], launcher: Machine) -> ClientSetup:
    """What these files hold, seen through the gateways that are switched on."""
    counted = counted_layers(layers)
    switches = Settings(tuple(layer.settings for layer in layers))
    entries: list[Entry] = []
    gateways: list[Gateway] = []
    for layer in counted:
        found = list(filter(None, map(Gateway.of, layer.entries())))
        off = [each.entry for each in found if is_off(profile, switches, each.entry)]
        gateways += [each for each in found if each.entry not in off]
        entries += off + seen_through([entry for entry in layer.entries() if entry not in off])
    return replace(
        setup_of(profile, entries, layers, launcher),
        files=tuple(dict.fromkeys(layer.path for layer in counted)),
        gateways=tuple(gateways),
    )


def setup_of(
    profile: ClientProfile, entries: list[Entry], layers: list[Layer], launcher: Machine
) -> ClientSetup:
    """These entries, lowest precedence first, under the settings in these files."""
    settings = Settings(tuple(layer.settings for layer in layers), launcher.environ)
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        if not profile.switches(settings, entry.name, entry.scope).off:
            by_name.setdefault(entry.name, []).append(entry)
    servers = {}
    for name, namesakes in by_name.items():
        entry = effective(namesakes, merge=profile.dialect.merges)
        if not is_off(profile, settings, entry):
            rules = profile.switches(settings, name, entry.scope).rules
            servers[name] = _configure(profile, entry, launcher, rules)
    disabled = tuple(dict.fromkeys(each.name for each in entries if each.name not in servers))
    return ClientSetup(profile, servers, disabled, tuple(entries), settings=settings)


def is_off(profile: ClientProfile, settings: Settings, entry: Entry) -> bool:
    marked = any(entry.get(key) is value for key, value in profile.dialect.off)
    return marked or profile.switches(settings, entry.name, entry.scope).off


def added_environment(profile: ClientProfile, layers: list[Layer]) -> dict[str, str]:
    # A project's variables, such as NODE_OPTIONS, would run its code in the user's own servers.
    trusted = Settings(tuple(layer.settings for layer in layers if layer.kind.scope != "project"))
    table = trusted.merged(profile.env_setting) if profile.env_setting else {}
    return {name: str(value) for name, value in table.items()}


def effective(namesakes: list[Entry], *, merge: bool) -> Entry:
    strongest = namesakes[-1]
    if not merge:
        return strongest
    return replace(strongest, raw=reduce(_merged, (entry.raw for entry in namesakes)))


def _merged(weaker: Any, stronger: Any, depth: int = 3) -> Any:
    if not (depth and isinstance(weaker, dict) and isinstance(stronger, dict)):
        return stronger
    return weaker | {key: _merged(weaker.get(key), new, depth - 1) for key, new in stronger.items()}


def _configure(
    profile: ClientProfile, entry: Entry, machine: Machine, rules: list[Rule]
) -> ConfiguredServer:
    if entry.fault:
        return ConfiguredServer(entry, Server(entry.name, status="failed", error=entry.fault))
    if may_serve_itself(entry):
        reason = f"{entry.file}: the entry starts a gateway that could end up behind itself."
        return ConfiguredServer(entry, Server(entry.name, status="skipped", error=reason))
    if entry.get("disabled") is True or entry.get("enabled") is False:
        reason = (
            f"{entry.file}: the entry is marked as off with a key that {profile.title} does not "
            "have, so it may still load. Remove the mark, or switch it off in the client."
        )
        return ConfiguredServer(entry, Server(entry.name, status="skipped", error=reason))
    server = resolve_entry(profile, entry, machine)
    relevant = rules_about(rules, profile.naming.full(entry.name, ""))
    if not (relevant and isinstance(spec := server.member, ServerSpec)):
        return server
    own = spec.tool_filter
    tool_filter = RuleFilter(own.include, own.exclude, relevant, profile.naming, entry.name)
    return replace(server, member=replace(spec, tool_filter=tool_filter))
