"""Works out an install. Nothing is written until it is committed."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tooltax.catalog import Remote, Server, ServerSpec, Tool
from tooltax.clients import (
    ClientSetup,
    ConfiguredServer,
    Entry,
    Scope,
    client_profile,
    find_setup,
    resolve_entry,
    strings_in,
)
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import ClientLoad, client_load, installed_load, policy_of
from tooltax.install.choosing import WRITES, Choice, ServerCandidate
from tooltax.install.config_text import CannotEdit
from tooltax.install.entry_edits import unwrap_entry, wrap_entry
from tooltax.install.entry_policy import EntryPolicy
from tooltax.install.hook_entry import hook_settings, with_hook
from tooltax.install.listing import list_tools
from tooltax.install.old_gateway import OldGateway
from tooltax.install.old_policy import without_copied_guards
from tooltax.install.own_command import home_options, own_command
from tooltax.install.scope_files import SCOPES, ScopeFiles
from tooltax.install.server_rules import ClientRules, ServerRules
from tooltax.policy import Access, Policy, ServerNames
from tooltax.sessions import read_usage

_CLIENTS_OWN_TOKENS = 8_000
"""About what a client sends without any server: its instructions and its own tools."""

_OPENED = ("read-only", "read-write")


@dataclass(frozen=True)
class InstallRequest:
    """What the user asks of an install."""

    client: str
    scope: Scope | None = None
    """The user's by default. A file that git tracks changes only if this is given."""
    policy: Path | None = None
    access: Access | None = None
    model: str | None = None
    timeout: float | None = None
    """Seconds for a server to start."""


@dataclass(frozen=True, repr=False)
class Installation:
    """An install that is ready to be written."""

    files: ScopeFiles
    choices: dict[str, Choice]
    """By the server's name."""
    direct: ClientLoad
    """What the client loads of the servers that were listed, without tooltax."""
    installed: ClientLoad
    old_gateway: OldGateway | None
    behind_gateway: ClientLoad | None
    """What the client loads while that gateway is still there."""

    @property
    def replaced_guards(self) -> list[str]:
        """Returns the servers whose entries lose a guard to another policy."""
        names = []
        for name, server in (self.direct.setup.servers or {}).items():
            if server.wrapper and self.choices[name].way != "unchanged":
                old, new = EntryPolicy.of_wrapper(server.wrapper), self.choices[name].policy
                if set(old.options) - set(new.options) or (old.access, new.access) == _OPENED:
                    names.append(name)
        return names

    def commit(self) -> None:
        self.files.write()
        if self.old_gateway:
            self.old_gateway.delete()


def prepare_install(request: InstallRequest) -> Installation:
    """Start the scope's servers, and plan the edits to its files."""
    files = ScopeFiles(client_profile(request.client), request.scope or "user")
    if old := OldGateway.find(files):
        old.restore(files)
    planner = _Planner(request, files, old)
    setup, meter = planner.setup, Meter(request.model)
    servers = dict(setup.servers or {})
    if not (servers or old):
        raise _no_server(files)
    early = {name: planner.candidate(server).without_starting() for name, server in servers.items()}
    # What an old gateway's policy holds of the user's own depends on the tools.
    wanted = [server for name, server in servers.items() if old or not early[name]]
    catalog = list_tools(wanted, request.timeout or DEFAULT_TIMEOUT)
    direct = client_load(setup, catalog, meter)
    used = read_usage(catalog, [setup]).calls if direct.exposure.full else {}
    listings = {listing.name: listing for listing in catalog.servers}
    candidates = {}
    for name, server in (planner.switched_off | servers).items():
        listings.setdefault(name, Server(name, status="skipped", error="it is switched off"))
        candidates[name] = planner.candidate(server, listings[name])

    def choose(name: str, whole_writes: Container[str]) -> Choice:
        keep = [tool.name for tool in listings[name].tools if tool.key in used]
        return candidates[name].without_starting() or candidates[name].choose(
            listings[name],
            loaded={tool.name for tool in direct.exposure.full if tool.server == name},
            keep=[WRITES, *keep] if name in whole_writes else keep,
        )

    for whole_writes, least_share in _ways_with_writes(direct):
        choices = {name: choose(name, whole_writes) for name in candidates}
        if _share_saved(choices, direct) >= least_share:
            break
    choices = {name: planner.apply(candidates[name], choice) for name, choice in choices.items()}
    planner.apply_hook([servers[name] for name in servers if choices[name].way == "hook"])
    files.require_writable(scope_is_named=request.scope is not None)
    installed = installed_load(replace(files.setup(), gateways=()), catalog, meter)
    behind = None
    if old and old.gateway:
        with suppress(TooltaxError):  # `--policy` may take the place of one that is broken.
            behind = installed_load(find_setup(files.profile, files.machine), catalog, meter)
    return Installation(files, choices, direct, installed, old, behind)


def _ways_with_writes(direct: ClientLoad) -> list[tuple[set[str], float]]:
    """List servers whose writes stay whole, with the share of a request that must then be saved.

    The first write with a brief tool adds a request. Half of each request pays for that even if
    every call is one, as it may be on a server that mostly writes, such as a browser. A third
    pays for every second call.
    """
    may_write, mostly_write = set(), set()
    for server in direct.catalog.servers:
        writes = [tool for tool in server.tools if not tool.read_only_hint]
        if writes:
            may_write.add(server.name)
        # A tool without hints may well read, and then is called again and again.
        if sum(bool(tool.annotations) for tool in writes) > 2 / 3 * len(server.tools):
            mostly_write.add(server.name)
    if direct.meter.model.is_small:  # It seldom sends the check code, so its writes would be lost.
        return [(may_write, 0)]
    return [(set(), 1 / 2), (mostly_write, 1 / 3), (may_write, 0)]


def _share_saved(choices: dict[str, Choice], direct: ClientLoad) -> float:
    """Return the share of the first request that the brief definitions save."""
    whole, brief = [], []
    for tool in direct.exposure.full:
        if tool.server in choices and (short := choices[tool.server].shortened.get(tool.name)):
            whole.append(tool)
            brief.append(Tool(tool.server, short))
    saving = direct.meter.total(whole) - direct.meter.total(brief)
    return saving / (_CLIENTS_OWN_TOKENS + direct.up_front_tokens)


class _Planner:
    """Gathers what each choice depends on, and makes the edits that follow from it."""

    def __init__(self, request: InstallRequest, files: ScopeFiles, old: OldGateway | None) -> None:
        self._request, self._files, self._old = request, files, old
        self._rules = ClientRules(files)
        self._given = Policy.load(request.policy)
        self.setup: ClientSetup = files.setup()
        self._names = ServerNames(entry.name for entry in self.setup.entries)

    @property
    def switched_off(self) -> dict[str, ConfiguredServer]:
        """Returns the old gateway's servers that are off. Their guards must outlive it too."""
        files, on = self._files, self.setup.servers or {}
        off = (entry for entry in files.entries() if entry.name not in on)
        behind = filter(self._was_behind_gateway, off)
        return {entry.name: resolve_entry(files.profile, entry, files.machine) for entry in behind}

    def candidate(self, server: ConfiguredServer, listing: Server | None = None) -> ServerCandidate:
        rules, name = ServerRules(self._rules, server), server.entry.name
        if self._request.policy:
            policy = EntryPolicy.of_policy(self._given, self._request.policy, name, self._names)
        elif self._old and self._old.gateway and self._was_behind_gateway(server.entry):
            gateway = self._old.gateway
            own = without_copied_guards(policy_of(gateway), rules, listing or Server(name))
            file = Path(gateway.option("--policy") or "")
            policy = EntryPolicy.of_policy(replace(own, eager=()), file, name, self._names)
        else:
            policy = EntryPolicy.of_wrapper(server.wrapper) if server.wrapper else EntryPolicy()
        return ServerCandidate(self.setup, server, rules, policy.with_access(self._request.access))

    def apply(self, candidate: ServerCandidate, choice: Choice) -> Choice:
        """Edit the entry, and return the choice that it then stands for."""
        server, entry = candidate.server, candidate.server.entry
        if choice.way == "wrap":
            try:
                self._wrap(server, choice)
            except CannotEdit:
                choice = replace(choice, way="direct", reason="its entry cannot be edited safely")
        if choice.way in ("wrap", "unchanged"):
            return choice
        has_guards_now = server.wrapper or self._was_behind_gateway(entry)
        if has_guards_now and candidate.policy.needs_wrap:
            raise TooltaxError(
                f"{entry.name} would lose its guards, so nothing was changed. It cannot be "
                f"wrapped, since {choice.reason}. To do without the guards, uninstall first."
            )
        if server.wrapper:
            config = self._files.text(entry.file)
            self._files.edit(unwrap_entry(config, entry.path, self.setup.profile.dialect))
        return choice

    def apply_hook(self, servers: list[ConfiguredServer]) -> None:
        if settings := hook_settings(self._files):
            naming = self.setup.profile.naming
            prefixes = [naming.full(server.entry.name, "") for server in servers]
            words = [*own_command(settings.file), "hook", *home_options()] if prefixes else []
            self._files.edit(with_hook(settings, words, prefixes))

    def _wrap(self, server: ConfiguredServer, choice: Choice) -> None:
        entry, profile, spec = server.entry, self.setup.profile, server.member
        variables = (keys[-1] for keys, _ in strings_in(entry.raw) if keys)
        isolated = any(
            name.startswith("PYTHON") and name != "PYTHONUNBUFFERED" for name in variables
        )
        words = [*own_command(entry.file, isolated=isolated), "wrap", "--name", entry.name]
        words += ["--client", profile.id, *home_options()]
        words += [word for option in choice.options for word in option]
        launch = spec.launch if isinstance(spec, ServerSpec) else None
        if isinstance(launch, Remote) and launch.transport != "auto":
            words += ["--transport", launch.transport]
        forms = "|".join(profile.dialect.variables.forms) or "(?!)"
        if "--" in words or any(re.search(forms, word) for word in words):
            raise CannotEdit(f"{profile.title} would take part of the command for a variable.")
        config = self._files.text(entry.file)
        plain = unwrap_entry(config, entry.path, profile.dialect)
        wrapped = wrap_entry(plain, entry.path, profile.dialect, words)
        if not wrapped.holds(config.data):  # Else only the layout would change.
            self._files.edit(wrapped)

    def _was_behind_gateway(self, entry: Entry) -> bool:
        return bool(self._old and self._old.gateway and entry.name in self._old.returning)


def _no_server(files: ScopeFiles) -> TooltaxError:
    others = [scope for scope in SCOPES if any(ScopeFiles(files.profile, scope).entries())]
    if files.scope in others:
        advice = "Switch one on in the client first."
    else:
        advice = f"It has some with --scope {others[0]}." if others else "Add one there first."
    return TooltaxError(
        f"{files.profile.title} has no MCP server in the {files.scope} scope. {advice}"
    )
