"""Plans policy files: each plan starts from what its file holds, and is then written to it."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tooltax._util.reading import read_text
from tooltax._util.writing import write_atomically
from tooltax.catalog import Tool
from tooltax.clients import ClientSetup, Machine, client_profile, find_setup
from tooltax.cost import Meter, TaskShape
from tooltax.errors import TooltaxError
from tooltax.planning.client_filters import NativeFilter, native_filter
from tooltax.planning.estimate import PlanEstimator
from tooltax.planning.planner import Plan, PlanOptions, plan_policy
from tooltax.planning.user_edits import UserEdits, read_edits
from tooltax.sessions import read_usage
from tooltax.sources import LoadedSources, SourceRequest

SplitBy = Literal["access", "domain"]

_DOMAINS_OF_ONE_SERVER = 4


@dataclass(frozen=True)
class PlanRequest:
    """The arguments of `tooltax plan`."""

    sources: SourceRequest
    options: PlanOptions
    output: Path | None = None
    usage: Sequence[Path] = ()
    split: SplitBy | None = None
    native: bool = False
    dry_run: bool = False
    model: str | None = None
    calls: int | None = None
    price: str | None = None


@dataclass(frozen=True)
class PlanFiles:
    """The policy files that a plan writes."""

    whole: Plan
    plans: dict[Path, Plan]
    """The whole under its own path, or else its parts."""
    split: SplitBy | None

    @property
    def in_no_part(self) -> list[Tool]:
        """Return the tools that no part allows, such as those newer than its `allow` list."""
        kept = {tool.key for plan in self.plans.values() for tool in plan.surface.natives()}
        return [tool for tool in self.whole.surface.natives() if tool.key not in kept]

    def write(self) -> None:
        for path, plan in self.plans.items():
            write_atomically(path, plan.text.replace("\n", plan.edits.newline))


def edits_at(path: Path) -> UserEdits:
    """Read a policy file. Any other file is an error, so that none is ever overwritten."""
    if str(path) == "-":
        raise TooltaxError("-o names the policy's file, which the next plan reads again. Name one.")
    if not path.is_file():
        return UserEdits()
    try:
        edits = read_edits(read_text(path), str(path))
        # The headings of a Markdown file, say, would pass for comments.
        if edits.text and path.suffix != ".toml" and not tomllib.loads(edits.text):
            raise TooltaxError(f"{path}: holds no policy.")
        return edits
    except TooltaxError as error:
        raise TooltaxError(f"{error} Nothing was written: fix it, or name another -o.") from error


def run_plan(request: PlanRequest, notice: Callable[[str], None]) -> PlanFiles | NativeFilter:
    """Do what `tooltax plan` does: plan and write the policies, or find the client's settings."""
    options, split, path = request.options, request.split, request.output or Path("tooltax.toml")
    if request.native and (request.output or split or options != PlanOptions()):
        raise TooltaxError("--native writes no policy. Leave out -o and the options for one.")
    if len(request.sources.clients) > 1:
        raise TooltaxError("A plan is for one client. Give --client once.")
    edits = UserEdits() if request.native else edits_at(path)
    model, calls = request.model or edits.saved.audit.model, request.calls or TaskShape.calls
    meter = Meter(model, price=request.price, calls=calls)
    if slip := meter.model.near_miss:
        notice(f"{meter.model.id} is not a known model. Did you mean {slip}?")
    estimator = _estimator(request, meter, notice)
    if request.native:
        return native_filter(estimator)
    # A part can fit a budget that the whole cannot, so the whole is then planned without one.
    whole = plan_policy(estimator, replace(options, budget=None) if split else options, edits)
    files = split_plan(whole, path, split, options.budget)
    if not request.dry_run:
        files.write()
    return files


def _estimator(request: PlanRequest, meter: Meter, notice: Callable[[str], None]) -> PlanEstimator:
    """Choose the client and the servers to plan for, and read their usage."""
    sources, client = request.sources, next(iter(request.sources.clients), None)
    if sources.sources or sources.command:  # The client only reads these.
        sources = replace(sources, clients=())
    reading = sources.read()
    setup = setup_to_plan(reading, meter, client)
    if setup and setup.servers and len(reading.setups) > 1:
        notice(f"This plan is for {setup.profile.title}, the heaviest. Pick another with --client.")
    if setup and request.native:
        setup = _direct_part(setup, notice)
    catalog = setup.own(reading.catalog) if setup else reading.catalog
    usage = read_usage(catalog, [setup] if setup else [], request.usage)
    return PlanEstimator.of(catalog, meter, usage, setup, request.calls)


def _direct_part(setup: ClientSetup, notice: Callable[[str], None]) -> ClientSetup:
    """Keep the servers that are not behind a gateway, where a client's switches reach."""
    if not setup.servers:
        return setup
    direct = {name: server for name, server in setup.servers.items() if not server.entry.record}
    if not direct:
        raise TooltaxError(
            f"All {setup.profile.title}'s servers are behind the gateway, where --native cannot "
            "switch their tools off. Add them to `deny` in its policy instead."
        )
    if others := [name for name in setup.servers if name not in direct]:
        notice(f"Left out, as they are behind the installed gateway: {', '.join(others)}.")
    return replace(setup, servers=direct)


def split_plan(
    whole: Plan, path: Path, split: SplitBy | None = None, part_budget: int | None = None
) -> PlanFiles:
    """Plan each part beside `path`, as `tooltax.LABEL.toml`. A new one starts as a copy."""
    if split is None:
        return PlanFiles(whole, {path: whole}, split)
    estimator, plans = whole.estimator, {}
    for label, audience in _part_options(whole, split).items():
        options = replace(audience, budget=part_budget)
        own = path.with_name(f"{path.stem}.{label}{path.suffix}")
        edits = edits_at(own) if own.exists() else whole.edits
        plans[own] = plan_policy(estimator, options, edits)
    return PlanFiles(whole, plans, split)


def setup_to_plan(
    reading: LoadedSources, meter: Meter, client: str | None = None
) -> ClientSetup | None:
    """Return the named client, as the reader of all the sources, or else the heaviest."""
    if client:
        profile = client_profile(client)
        own = (found for found in reading.setups if found.profile is profile)
        setup = next(own, None) or find_setup(profile, Machine.current())
    elif reading.setups:
        setup = max(reading.setups, key=lambda found: meter.total(found.own(reading.catalog).tools))
    else:
        return None
    # Other clients' servers are left to their own plans, unless this one is to read them.
    held = {
        name for found in ([setup] if client else reading.setups) for name in found.servers or ()
    }
    loose = any(server.name not in held for server in reading.catalog.servers)
    return replace(setup, servers=None) if loose else setup


def _part_options(whole: Plan, by: SplitBy) -> dict[str, PlanOptions]:
    """Return each part's options, by a label that is safe in a file's name.

    No part can call what the whole cannot.
    """
    policy = whole.policy
    guarded = replace(whole.options, deny=policy.deny, confirm=policy.confirm, only=policy.allow)
    if policy.access == "read-only":
        guarded = replace(guarded, access="read-only")
    if by == "access":
        if policy.access == "read-only":
            raise TooltaxError(
                "Access is read-only, so there is nothing to split by. Add --access read-write."
            )
        return {"read": replace(guarded, access="read-only"), "write": guarded}
    domains: dict[str, tuple[str, ...]] = {}
    for name, entries in _domains(whole.surface.natives()):
        label = re.sub(r"[\W_]+", "-", name.casefold()).strip("-")[:40] or "tools"
        domains[f"{label}-{len(domains) + 1}" if label in domains else label] = entries
    if policy.allow is None:
        return {label: replace(guarded, only=entries) for label, entries in domains.items()}
    # A second `allow` would have to replace the user's own.
    everything = [entry for entries in domains.values() for entry in entries]
    return {
        label: replace(
            guarded, deny=(*policy.deny, *(entry for entry in everything if entry not in own))
        )
        for label, own in domains.items()
    }


def _domains(tools: list[Tool]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each server as a domain. A lone server's tools are grouped by subject."""
    servers = dict.fromkeys(tool.server for tool in tools)
    if len(servers) > 1:
        yield from ((name, (f"{name}__*",)) for name in servers)
        return
    from tooltax.planning.grouping import divide

    for group in divide([tools], _DOMAINS_OF_ONE_SERVER):
        yield group.topic, tuple(tool.key for tool in group.tools)
