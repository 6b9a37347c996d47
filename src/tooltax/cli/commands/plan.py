from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax.cli import options
from tooltax.cli.output import emit, notice
from tooltax.cli.sources import SourceOptions, TakesSources
from tooltax.errors import TooltaxError

if TYPE_CHECKING:
    from tooltax.planning import Bench
    from tooltax.policy import Access, Mode

Format = Literal["text", "json"]


@click.command("plan", cls=TakesSources)
@click.option(
    "--output", "-o", type=options.PATH, metavar="FILE", help="The policy to write [tooltax.toml]."
)
@click.option(
    "--usage",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="A usage log or history, not those found. Repeatable.",
)
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    metavar="TOKENS",
    help="The most that the model is shown.",
)
@options.access
@options.mode
@click.option(
    "--granularity",
    type=click.Choice(["primitive", "4", "2", "1"]),
    help="Recut each server: a tool per operation, or this many tools.",
)
@click.option(
    "--split",
    type=click.Choice(["access", "domain"]),
    help="Write one policy for each audience or domain.",
)
@click.option("--native", is_flag=True, help="Print the client's settings to drop unused tools.")
@click.option("--dry-run", is_flag=True, help="Write nothing.")
@options.model
@options.calls
@options.price
@options.form("text", "json")
def command(
    sources: SourceOptions,
    output: Path | None,
    usage: tuple[Path, ...],
    budget: int | None,
    access: "Access | None",
    mode: "Mode | None",
    granularity: Literal["primitive", "4", "2", "1"] | None,
    split: Literal["access", "domain"] | None,
    native: bool,
    dry_run: bool,
    model: str | None,
    calls: int,
    price: str | None,
    form: Format,
) -> None:
    """Write a policy that fits the tools and their usage, and show before and after.

    A new policy is read-write, so that it loses no tool. An existing one keeps your edits.
    Usage comes from the gateway's log and the histories of Claude Code and Codex. Beside
    another source, --client only says which client will read its tools.

    \b
    Examples:
      tooltax plan example:orders example:shards example:home
      tooltax plan --client cursor --budget 750
      tooltax plan example:home --granularity 4 -o home.toml
      tooltax plan --client codex --native
    """
    from tooltax.cost import Meter
    from tooltax.planning import (
        Bench,
        Edits,
        Wishes,
        direct_part,
        edits_at,
        fronted_part,
        plan_files,
        plan_over_gateway,
        setup_to_plan,
    )
    from tooltax.report.formats import to_json
    from tooltax.report.plan.data import plan_data
    from tooltax.report.plan.text import plan_screen
    from tooltax.sessions import read_usage

    wishes = Wishes(access, mode, budget, granularity)
    if native and (output or split or wishes != Wishes()):
        raise TooltaxError("--native writes no policy. Leave out -o and the options for one.")
    if len(sources.clients) > 1:
        raise TooltaxError("A plan is for one client. Give --client once.")
    path, client = output or Path("tooltax.toml"), next(iter(sources.clients), None)
    edits = Edits() if native else edits_at(path)
    meter = Meter(model or edits.saved.audit.model, price=price, calls=calls)
    if slip := meter.model.near_miss:
        notice(f"{meter.model.id} is not a known model. Did you mean {slip}?")
    if sources.sources or sources.command:
        sources = replace(sources, clients=())
    reading = sources.read()
    setup = setup_to_plan(reading, meter, client)
    if setup and setup.servers and len(reading.setups) > 1:
        notice(f"This plan is for {setup.profile.title}, the heaviest. Pick another with --client.")
    if setup:
        every, setup = setup.servers or {}, direct_part(setup) if native else fronted_part(setup)
        if others := [name for name in every if name not in (setup.servers or ())]:
            where = "behind" if native else "not behind"
            notice(f"Left out, as they are {where} the installed gateway: {', '.join(others)}.")
    catalog = setup.own(reading.catalog) if setup else reading.catalog
    meter = meter.for_default(setup.model if setup else catalog.model)
    bench = Bench(catalog, meter, read_usage(catalog, [setup] if setup else [], usage), setup)
    if native:
        _print_native(bench, form)
        return
    whole = plan_over_gateway(bench, replace(wishes, budget=None) if split else wishes, edits)
    files = plan_files(whole, path, split, budget)
    if not dry_run:
        files.write()
    if form == "json":
        emit(to_json(plan_data(files)))
    else:
        emit(plan_screen(files, sources.as_arguments, written=not dry_run))


def _print_native(bench: "Bench", form: Format) -> None:
    """Standard output gets the settings alone, so that they can be piped."""
    from tooltax.planning import native_filter
    from tooltax.report.formats import to_json
    from tooltax.report.plan.data import native_data
    from tooltax.report.plan.text import native_screen, native_settings

    found = native_filter(bench)
    if form == "json":
        emit(to_json(native_data(found)))
    else:
        notice(native_screen(found).render())
        emit(native_settings(found))
