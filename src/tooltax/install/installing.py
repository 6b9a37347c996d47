"""An install: all is worked out and checked first, and the config is written last."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from tooltax._util.text import numbered
from tooltax._util.writing import write_atomically
from tooltax.catalog import Catalog, Server
from tooltax.clients import (
    Entry,
    Record,
    RuleFilter,
    client_profile,
    command_words,
    is_off,
    resolve_entry,
)
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import ClientLoad
from tooltax.install.config_file import SeenFile
from tooltax.install.cutting import Cut, Cutter
from tooltax.install.gateway_entry import gateway_entry, locations, own_command, uses_project
from tooltax.install.leaks import must_be_private, new_readers
from tooltax.install.listing import as_last_listed, with_hidden_tools
from tooltax.install.mentions import Mention, mentions_of
from tooltax.install.order import Order
from tooltax.install.place import SCOPES, Client, Place
from tooltax.install.rehearsal import rehearse
from tooltax.install.renewal import Renewal
from tooltax.install.store import alone
from tooltax.install.survey import Survey
from tooltax.surface import Surface


@dataclass(frozen=True, repr=False)
class Installation:
    place: Place
    cut: Cut
    surface: Surface
    staying: dict[str, str]
    """Each entry that remains in the config, with the reason and the cure."""
    before: ClientLoad
    after: ClientLoad
    renewal: Renewal
    mentions: list[Mention]
    notes: list[str]
    gateway: Entry
    record: Record
    policy_path: Path
    content: bytes
    """The new config."""
    private: bool
    """Whether the config becomes owner-only, since a secret returns to it."""

    @property
    def saves(self) -> bool:
        return self.after.up_front_tokens < self.before.up_front_tokens

    @property
    def changes_nothing(self) -> bool:
        place = self.place
        is_saved = self._approvals in (None, SeenFile.read(place.store.approvals).content)
        return is_saved and self.content == place.config.content and self.record == place.record

    @property
    def _approvals(self) -> bytes | None:
        settings = self.renewal.settings
        return f"{json.dumps(settings, indent=2)}\n".encode() if settings else None

    def commit(self) -> None:
        """The client sees the old setup until the config is replaced, and then the new one."""
        place, store = self.place, self.place.store
        # An entry that leaves the record must be in it until it is in the config.
        earlier = place.record.entries if place.gateway and place.record else {}
        both = replace(self.record, entries=earlier | self.record.entries)
        with alone():
            place.require_unchanged()
            store.keep(store.record, both.as_text())  # First: an uninstall finds the rest by it.
            store.keep(store.backup, place.config.encoded(place.without_gateway.text))
            store.keep(store.written, self.content)
            store.keep(self.policy_path, self.cut.policy_text)
            if self._approvals:
                store.keep(store.approvals, self._approvals)
            else:
                store.approvals.unlink(missing_ok=True)
            place.config.require_unchanged()
            write_atomically(place.config.path, self.content, private=self.private)
            if both != self.record:
                store.keep(store.record, self.record.as_text())


def prepare_install(order: Order) -> Installation:
    """Starts the scope's servers, and then the gateway. Only the cache is written."""
    place = _place(order)
    program, survey = own_command(place.config.path), Survey(place)
    gateway, timeout = _bare_gateway(place), order.timeout or survey.time_to_start
    catalog = with_hidden_tools(survey.servers.values(), timeout)
    down = _down(catalog, survey)
    catalog = as_last_listed(catalog, [survey.servers[each.name] for each in down])
    staying = survey.staying | _failures(catalog, survey)
    cutter = Cutter(survey, order, catalog, gateway, Meter(order.model))
    entries = place.without_gateway.entries
    cut = cutter.cut([name for name in entries if name in survey.servers and name not in staying])
    staying |= cut.staying
    if not cut.surface:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in staying.items())
        raise TooltaxError(f"No server can go behind the gateway, so nothing was changed.{reasons}")
    moved = [survey.servers[name].entry for name in cut.moved]
    renewal = Renewal.of(survey, cut.surface, gateway, cutter.listed_now())
    kept = gateway.raw
    if renewal.written and (approving := survey.habits.approving_entry):
        kept = kept | approving(kept, renewal.written)

    def entry_for(record: Path, policy: Path) -> Entry:
        words = [*program, "serve", str(record), "--policy", str(policy)]
        words += ["--timeout", f"{timeout:g}"] * (timeout != DEFAULT_TIMEOUT)
        words += place.gateway.other_arguments if place.gateway else []
        return replace(gateway, raw=gateway_entry(survey, words, moved, kept))

    policy_path = place.store.policy_path(cut.policy_text)
    entry, record = entry_for(place.store.record, policy_path), _record(place, cut)
    _require_usable(survey, entry, cut.surface)
    text = place.without_gateway.fronted(cut.moved, entry.name, entry.raw).text
    back = {name: raw for name, raw in place.returning.items() if name not in cut.moved}
    private = must_be_private(place, back)
    rehearse(survey, cut, record, entry_for, timeout)
    return Installation(
        place,
        cut,
        cut.surface,
        staying,
        cutter.load(),
        cutter.load(cut),
        renewal,
        [each for name in cut.moved for each in mentions_of(survey, catalog.server(name))],
        _notes(survey, moved, down),
        entry,
        record,
        policy_path,
        place.config.encoded(text),
        private,
    )


def _place(order: Order) -> Place:
    client, scope = Client.find(client_profile(order.client)), order.scope or "user"
    layer = client.installed(scope) or next(
        (one for one in client.tables(scope) if one.entries()), None
    )
    if layer is None:
        others = [each for each in SCOPES if any(one.entries() for one in client.tables(each))]
        cure = (
            f"It has some with --scope {others[0]}." if others else "Add one in the client first."
        )
        raise TooltaxError(f"{client.profile.title} has no MCP server in the {scope} scope. {cure}")
    place = Place.at(client, layer)
    place.require_changeable(named=order.scope is not None)
    if place.returning and not place.gateway:
        raise TooltaxError(
            f"The gateway's entry has gone from {place.config.path}, but {place.store.record} "
            f"holds {', '.join(place.returning)}. Bring those back with `tooltax uninstall "
            f"{client.profile.id} --scope {scope}`, or delete the record."
        )
    return place


def _bare_gateway(place: Place) -> Entry:
    """Each scope's has a name of its own, so that none overrides another."""
    if place.gateway:
        return place.gateway.entry
    stem = "tooltax" if place.scope == "user" else f"tooltax-{place.scope}"
    taken = {entry.name for layer in place.client.layers for entry in layer.entries()}
    name = next(name for name in numbered(stem, "-") if name not in taken)
    return Entry(name, {}, place.config.path, place.scope, (*place.table.root, name))


def _down(catalog: Catalog, survey: Survey) -> list[Server]:
    """Behind the gateway, and failing. Back in the config, they would be outside the policy."""
    behind = survey.place.returning.keys() - survey.staying.keys()
    return [each for each in catalog.servers if each.status != "ok" and each.name in behind]


def _failures(catalog: Catalog, survey: Survey) -> dict[str, str]:
    failures = {}
    for server in catalog.servers:
        if server.status != "ok":
            failures[server.name] = f"tooltax could not use it: {server.error}"
        elif server.dropped:
            failures[server.name] = f"The gateway would lose a tool: {server.notices[0]}"
    settled = {*survey.staying, *survey.place.returning}
    return {name: reason for name, reason in failures.items() if name not in settled}


def _record(place: Place, cut: Cut) -> Record:
    entries = place.without_gateway.entries
    strangers = new_readers(place, place.returning)
    return Record(
        place.profile.id,
        place.scope,
        place.config.path,
        place.table.root,
        {name: entries[name] for name in cut.moved},
        None if place.scope == "user" else place.client.machine.project,
        locations(place.profile),
        tuple(reader for reader in place.config.seen_by if reader not in strangers),
    )


def _require_usable(survey: Survey, entry: Entry, surface: Surface) -> None:
    """A rule that spares only known servers, or a `$` in a path, would cut off all of them."""
    profile = survey.place.profile
    settings = survey.setup.settings
    rules = tuple(profile.switches(settings, entry).rules)
    switched = RuleFilter(rules=rules, naming=profile.naming, server=entry.name)
    names = [tool["name"] for tool in surface.tools]
    if is_off(profile, settings, entry) or not all(map(switched.admits, names)):
        raise TooltaxError(
            f"{profile.title}'s settings would switch off the server {entry.name!r} or its tools, "
            "so nothing was changed. Allow that name there first."
        )
    spec = resolve_entry(profile, entry, survey.launcher).member
    launch = getattr(spec, "launch", None)
    if not launch or [launch.program, *launch.args] != command_words(entry.raw):
        raise TooltaxError(
            f"{profile.title} would take part of the gateway's command for a variable. Set "
            "TOOLTAX_HOME to a plainer folder."
        )


def _notes(survey: Survey, moved: list[Entry], down: list[Server]) -> list[str]:
    place, profile = survey.place, survey.place.profile
    notes = [f"{each.name} stays behind the gateway, but is down: {each.error}" for each in down]
    if unread := survey.habits.unread_switches or profile.unread_switches:
        notes.append(
            f"tooltax cannot read {unread}. A tool that is off only there will be on again: "
            "add it to `deny` in the policy."
        )
    if survey.habits.names_project == "if needed" and place.scope == "user" and uses_project(moved):
        notes.append(
            "A server uses ${workspaceFolder}, so the gateway starts only with a folder open."
        )
    if place.scope == "project":
        notes.append("The gateway's entry names files on this machine. Do not commit it.")
    elsewhere = (layer for layer in place.client.layers if layer.entries())
    if scopes := sorted({layer.kind.scope for layer in elsewhere} & set(SCOPES) - {place.scope}):
        named = " and ".join(scopes)
        notes.append(f"Servers of the {named} scope are neither changed nor counted: see --scope.")
    return notes
