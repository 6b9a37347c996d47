from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax.cli import options
from tooltax.cli.output import emit, notice
from tooltax.cli.sources import TakesSources
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.policy import Access, Mode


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
    help="Split each server into a tool per operation, or merge it into this many tools.",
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
    sources: SourceRequest,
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
    form: Literal["text", "json"],
) -> None:
    """Write a policy that fits the tools and their usage, and show before and after.

    A new policy is read-write, so that it loses no tool. An existing one keeps your edits.
    Usage comes from tooltax's own log and the clients' histories. Beside another source,
    --client only says which client will read its tools.

    \b
    Examples:
      tooltax plan example:orders example:shards example:home
      tooltax plan --client cursor --budget 750
      tooltax plan example:home --granularity 4 -o home.toml
      tooltax plan --client codex --native
    """
    from tooltax.cost import Meter
    from tooltax.planning import (
        PlanOptions,
        UserEdits,
        edits_at,
        estimator_for,
        native_filter,
        plan_files,
    )
    from tooltax.report import plan as report
    from tooltax.report.formats import to_json
    from tooltax.report.terminal import to_text

    wanted = PlanOptions(access, mode, budget, granularity)
    if native and (output or split or wanted != PlanOptions()):
        raise TooltaxError("--native writes no policy. Leave out -o and the options for one.")
    if len(sources.clients) > 1:
        raise TooltaxError("A plan is for one client. Give --client once.")
    path, client = output or Path("tooltax.toml"), next(iter(sources.clients), None)
    edits = UserEdits() if native else edits_at(path)
    meter = Meter(model or edits.saved.audit.model, price=price, calls=calls)
    if nearest := meter.model.near_miss:
        notice(f"{meter.model.id} is not a known model. Did you mean {nearest}?")
    if sources.sources or sources.command:
        sources = replace(sources, clients=())
    estimator = estimator_for(sources.read(), meter, client, usage, notice, native=native)
    if native:
        found = native_filter(estimator)
        if form == "json":
            emit(to_json(report.native_data(found)))
        else:  # Standard output gets the settings alone, so that they can be piped.
            notice(to_text(report.native_document(found)))
            emit(report.native_settings(found))
        return
    files = plan_files(estimator, wanted, edits, path, split)
    if not dry_run:
        files.write()
    if form == "json":
        emit(to_json(report.plan_data(files)))
    else:
        emit(report.plan_document(files, sources.as_arguments, written=not dry_run))
