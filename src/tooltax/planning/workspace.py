"""Plans for policy files: each starts from what its file holds, and is then written to it."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from tooltax._util.reading import read_text
from tooltax._util.writing import write_atomically
from tooltax.catalog import Tool
from tooltax.clients import ClientSetup, Machine, client_profile, find_setup
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import policy_of
from tooltax.planning.audiences import SplitBy, audiences
from tooltax.planning.edits import Edits, read_edits
from tooltax.planning.figures import Bench
from tooltax.planning.planner import Plan, Wishes, make_plan
from tooltax.sources import Reading


@dataclass(frozen=True)
class PlanFiles:
    whole: Plan
    plans: dict[Path, Plan]
    """The whole under its own path, or else its parts."""
    split: SplitBy | None

    @property
    def in_no_part(self) -> list[Tool]:
        """Such as a tool that is newer than the parts' `allow` lists, which plan never widens."""
        kept = {tool.key for plan in self.plans.values() for tool in plan.surface.natives()}
        return [tool for tool in self.whole.surface.natives() if tool.key not in kept]

    def write(self) -> None:
        for path, plan in self.plans.items():
            write_atomically(path, plan.text.replace("\n", plan.edits.newline))


def edits_at(path: Path) -> Edits:
    """What is not a valid policy is an error, so that no other file is ever overwritten."""
    if str(path) == "-":
        raise TooltaxError("-o names the policy's file, which the next plan reads again. Name one.")
    if not path.is_file():
        return Edits()
    try:
        edits = read_edits(read_text(path), str(path))
        # The headings of a Markdown file, say, would pass for comments.
        if edits.text and path.suffix != ".toml" and not tomllib.loads(edits.text):
            raise TooltaxError(f"{path}: holds no policy.")
        return edits
    except TooltaxError as error:
        raise TooltaxError(f"{error} Nothing was written: mend it, or name another -o.") from error


def plan_over_gateway(bench: Bench, wishes: Wishes, edits: Edits) -> Plan:
    """Where a gateway is installed, a new file starts as a copy of its policy, guards and all."""
    gateway = next(iter(bench.setup.gateways), None) if bench.setup else None
    installed = policy_of(gateway) if gateway else None
    if gateway and installed and not edits.text:
        path = gateway.option("--policy")
        edits = edits_at(Path(path)) if path else edits
        forced = installed.mode if gateway.option("--mode") else None
        wishes = replace(
            wishes, access=wishes.access or installed.access, mode=wishes.mode or forced
        )
    return make_plan(
        bench.catalog,
        bench.meter,
        bench.usage,
        setup=bench.setup,
        wishes=wishes,
        edits=edits,
        installed=installed,
    )


def fronted_part(setup: ClientSetup) -> ClientSetup:
    """A policy is for one gateway: the installed one that has the most servers, if any."""
    if not (setup.gateways and setup.servers):
        return replace(setup, gateways=())
    gateway = max(setup.gateways, key=lambda one: len(setup.behind(one)))
    behind = setup.behind(gateway)
    return (
        replace(setup, servers=behind, gateways=(gateway,))
        if behind
        else replace(setup, gateways=())
    )


def direct_part(setup: ClientSetup) -> ClientSetup:
    """A client's own switches do not reach the tools behind a gateway."""
    if not setup.servers:
        return setup
    direct = {name: one for name, one in setup.servers.items() if not one.entry.record}
    if not direct:
        raise TooltaxError(
            f"All {setup.profile.title}'s servers are behind the gateway, where --native cannot "
            "switch their tools off. Add them to `deny` in its policy instead."
        )
    return replace(setup, servers=direct)


def plan_files(
    whole: Plan, path: Path, split: SplitBy | None = None, part_budget: int | None = None
) -> PlanFiles:
    """A part goes beside `path`, as `tooltax.LABEL.toml`. A new one starts as a copy of it.

    A part can fit a budget that the whole cannot, so the whole is planned without one.
    """
    if split is None:
        return PlanFiles(whole, {path: whole}, split)
    bench, plans = whole.bench, {}
    for label, audience in audiences(whole, split).items():
        wishes = replace(audience, budget=part_budget)
        own = path.with_name(f"{path.stem}.{label}{path.suffix}")
        edits = edits_at(own) if own.exists() else whole.edits
        plans[own] = make_plan(
            bench.catalog, bench.meter, bench.usage, setup=bench.setup, wishes=wishes, edits=edits
        )
    return PlanFiles(whole, plans, split)


def setup_to_plan(reading: Reading, meter: Meter, client: str | None = None) -> ClientSetup | None:
    """The named client, as the reader of all the sources; else the heaviest among them."""
    if client:
        profile = client_profile(client)
        own = (each for each in reading.setups if each.profile is profile)
        setup = next(own, None) or find_setup(profile, Machine.current())
    elif reading.setups:
        setup = max(reading.setups, key=lambda each: meter.total(each.own(reading.catalog).tools))
    else:
        return None
    # Other clients' servers are left to their own plans, unless this one is to read them.
    held = {name for each in ([setup] if client else reading.setups) for name in each.servers or ()}
    loose = any(server.name not in held for server in reading.catalog.servers)
    return replace(setup, servers=None) if loose else setup
