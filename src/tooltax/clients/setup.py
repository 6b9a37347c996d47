"""Works out a client's servers from its entries: which wins, and what is switched off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from tooltax._util.text import one_line
from tooltax.catalog import Catalog, Json, Server, ServerSpec, Tool
from tooltax.clients.config_files import Layer, counted_layers, settings_of, trusted_settings
from tooltax.clients.dialect import Entry
from tooltax.clients.entries import ConfiguredServer, resolve_entry
from tooltax.clients.environment import Machine
from tooltax.clients.installed_gateway import InstalledGateway, may_serve_itself, seen_through
from tooltax.clients.naming import Rule, RuleFilter, rules_about
from tooltax.clients.profile import ClientProfile, ServerTools
from tooltax.clients.settings import DeferralSetting, Setting, Settings, nested
from tooltax.clients.wrapped_entry import Wrapper


@dataclass(frozen=True)
class ClientSetup:
    """A client as it is configured.

    `ClientSetup(profile)` is the client with default settings, and with any catalog as its own.
    """

    profile: ClientProfile
    servers: Mapping[str, ConfiguredServer] | None = None
    """Those that are switched on, by their names in the catalog."""
    disabled: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()
    """Every entry, also the overridden and disabled ones, lowest precedence first."""
    files: tuple[Path, ...] = ()
    settings: Settings = field(default=Settings(), repr=False)
    gateways: tuple[InstalledGateway, ...] = ()
    """Those that are installed. `servers` and `entries` hold what is behind them instead."""
    notices: tuple[str, ...] = ()
    """What was passed over in its files, a line each."""

    @property
    def model(self) -> str | None:
        """Returns the model that the client is set to run, else its default, if that is known."""
        chosen = self.profile.chosen_model(self.settings)
        return one_line(chosen, 200) if chosen else self.profile.default_model

    @property
    def deferral_setting(self) -> DeferralSetting:
        deferral = self.profile.deferral
        return deferral.setting(self.settings) if deferral else DeferralSetting()

    def behind(self, gateway: InstalledGateway) -> dict[str, ConfiguredServer]:
        servers = (self.servers or {}).items()
        return {name: server for name, server in servers if server.entry.record == gateway.record}

    def own(self, catalog: Catalog) -> Catalog:
        """Return this client's part of a catalog."""
        if self.servers is None:
            return catalog
        return Catalog(tuple(server for server in catalog.servers if server.name in self.servers))

    def server_name(self, name: str) -> str:
        """Return what the client calls a server of the catalog."""
        return self.servers[name].entry.name if self.servers and name in self.servers else name

    def tool_name(self, tool: Tool) -> str:
        """Return the name that the model sees."""
        return self.profile.naming.shown(self.server_name(tool.server), tool.name)

    def server_tools(self, server: Server, tools: Sequence[Tool]) -> ServerTools:
        """Return some of a server's tools under the client's own names."""
        names = [tool.name for tool in tools]
        name = self.server_name(server.name)
        return ServerTools(name, names, self.profile.naming, server.instructions)

    def description_limit(self, *, searched: bool = False) -> int | None:
        """Return how many characters are kept of a description, up front or after a search."""
        profile = self.profile
        environ = {**self.settings.environ, **self.settings.merged(profile.env_setting or "")}
        override = str(environ.get(profile.description_limit_variable or ""))
        if override.isdecimal() and len(override) < 10 and int(override):
            return int(override)
        return profile.searched_description_limit if searched else profile.description_limit

    def switching_off(self, catalog: Catalog, tools: Sequence[Tool]) -> tuple[Json, list[str]]:
        """Return the client's own settings that switch these tools off, and the files for them.

        The settings are empty if the client keeps its switches in no file.
        """
        by_server: dict[str, list[Tool]] = {}
        for tool in tools:
            by_server.setdefault(tool.server, []).append(tool)
        settings = [
            setting
            for name, unwanted in by_server.items()
            for setting in self._switch_off(catalog.server(name), unwanted)
        ]
        if self.profile.switches_file:
            return nested(settings), [self.profile.switches_file]
        entries = [self.servers[name].entry for name in by_server if self.servers]
        # A plugin's own file is replaced on its next update.
        files = ("your own settings" if entry.plugin else str(entry.file) for entry in entries)
        return nested(settings), list(dict.fromkeys(files))

    def _switch_off(self, server: Server, tools: Sequence[Tool]) -> list[Setting]:
        profile, unwanted = self.profile, self.server_tools(server, tools)
        if profile.switch_off:
            return profile.switch_off(self.settings, unwanted, len(tools) == len(server.tools))
        entry = self.servers[server.name].entry if self.servers else None
        path = entry.path if entry else (*(profile.files[0].root or ()), server.name)
        dialect = (entry and entry.dialect) or profile.dialect
        if dialect.exclude_keys:
            # The new list replaces the old one, whose tools must stay off.
            key = dialect.exclude_keys[0]
            old = entry.get(key) if entry else None
            return [((*path, key), [*(old or ()), *unwanted.tools])]
        if dialect.include_key:
            off = set(unwanted.tools)
            wanted = [tool.name for tool in server.tools if tool.name not in off]
            return [((*path, dialect.include_key), wanted)]
        return []


def layered_setup(
    profile: ClientProfile, layers: list[Layer], launcher: Machine, plugins: Sequence[Entry] = ()
) -> ClientSetup:
    """Return the setup in these files and plugins, with the entries behind each gateway."""
    counted, settings = counted_layers(layers), settings_of(layers)
    entries = [] if any(layer.kind.exclusive for layer in counted) else list(plugins)
    files = [*(entry.file for entry in entries), *(layer.path for layer in counted)]
    gateways: list[InstalledGateway] = []
    for layer in counted:
        found = list(filter(None, map(InstalledGateway.of, layer.entries())))
        off = [gateway.entry for gateway in found if is_off(profile, settings, gateway.entry)]
        gateways += [gateway for gateway in found if gateway.entry not in off]
        entries += off + seen_through([entry for entry in layer.entries() if entry not in off])
    return replace(
        setup_of(profile, entries, layers, launcher),
        files=tuple(dict.fromkeys(files)),
        gateways=tuple(gateways),
    )


def setup_of(
    profile: ClientProfile, entries: list[Entry], layers: list[Layer], launcher: Machine
) -> ClientSetup:
    """Return the setup of these entries, lowest precedence first, under these files' settings."""
    settings = settings_of(layers, launcher)
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        if not profile.switches(settings, entry).off:
            by_name.setdefault(entry.name, []).append(entry)
    servers: dict[str, ConfiguredServer] = {}
    on = set()
    for name, namesakes in by_name.items():
        # An entry with the name of a plugin's server adjusts that server.
        entry = _winner(namesakes, merge=profile.dialect.merges or bool(namesakes[0].plugin))
        if not is_off(profile, settings, entry):
            wrapper = Wrapper.of(entry.raw, entry.dialect or profile.dialect)
            entry = replace(entry, raw=wrapper.original) if wrapper else entry
            server = _configure(profile, entry, launcher, profile.switches(settings, entry).rules)
            # Reports leave out a plugin's prefix, unless another server has the plain name.
            plain = entry.path[-1] if entry.plugin else name
            label = name if plain in by_name or plain in servers else plain
            servers[label] = replace(
                server, member=replace(server.member, name=label), wrapper=wrapper
            )
            on.add(name)
    disabled = tuple(dict.fromkeys(entry.name for entry in entries if entry.name not in on))
    return ClientSetup(profile, servers, disabled, tuple(entries), settings=settings)


def is_off(profile: ClientProfile, settings: Settings, entry: Entry) -> bool:
    marks = (entry.dialect or profile.dialect).off
    marked = any(entry.get(key) is value for key, value in marks)
    return marked or profile.switches(settings, entry).off


def added_environment(profile: ClientProfile, layers: list[Layer]) -> dict[str, str]:
    """Return the variables that the client's settings add to its environment."""
    # A project's variables, such as NODE_OPTIONS, would run its code in the user's own servers.
    table = trusted_settings(layers).merged(profile.env_setting) if profile.env_setting else {}
    return {name: str(value) for name, value in table.items()}


def _winner(namesakes: list[Entry], *, merge: bool) -> Entry:
    """Return the one entry that the client makes of several with the same name."""
    strongest = namesakes[-1]
    if not merge:
        return strongest
    raw = reduce(_merged, (entry.raw for entry in namesakes))
    return replace(strongest, raw=raw, plugin=strongest.plugin or namesakes[0].plugin)


def _merged(weaker: Any, stronger: Any, depth: int = 3) -> Any:
    if not (depth and isinstance(weaker, dict) and isinstance(stronger, dict)):
        return stronger
    return weaker | {key: _merged(weaker.get(key), new, depth - 1) for key, new in stronger.items()}


def _configure(
    profile: ClientProfile, entry: Entry, machine: Machine, rules: list[Rule]
) -> ConfiguredServer:
    if entry.error:
        return ConfiguredServer(entry, Server(entry.name, status="failed", error=entry.error))
    if reason := _reason_to_skip(profile, entry):
        skipped = Server(entry.name, status="skipped", error=f"{entry.file}: {reason}")
        return ConfiguredServer(entry, skipped)
    server = resolve_entry(profile, entry, machine)
    relevant = rules_about(rules, profile.naming.full(entry.name, ""))
    if not (relevant and isinstance(spec := server.member, ServerSpec)):
        return server
    own = spec.tool_filter
    tool_filter = RuleFilter(own.include, own.exclude, relevant, profile.naming, entry.name)
    return replace(server, member=replace(spec, tool_filter=tool_filter))


def _reason_to_skip(profile: ClientProfile, entry: Entry) -> str | None:
    if may_serve_itself(entry):
        return "the entry starts a gateway that could end up behind itself."
    if entry.get("disabled") is True or entry.get("enabled") is False:
        return (
            f"the entry is marked as off with a key that {profile.title} does not have, "
            "so it may still load. Remove the mark, or switch it off in the client."
        )
    return None
