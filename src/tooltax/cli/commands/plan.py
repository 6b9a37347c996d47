from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax.cli import options
from tooltax.cli.output import emit, notice
from tooltax.cli.sources import TakesSources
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
@click.option(
    "--calls",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Model calls in one session [as in your histories, or 20].",
)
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
    calls: int | None,
    price: str | None,
    form: Literal["text", "json"],
) -> None:
    """Write the policy with the lowest bill for a session, and show before and after.

    A new policy is read-write, so that it loses no tool. An existing one keeps your edits.
    Usage comes from tooltax's log and your clients' histories. Beside another source,
    --client only says which client will read its tools.

    \b
    Examples:
      tooltax plan example:orders example:shards example:home
      tooltax plan --client cursor --budget 750
      tooltax plan example:home --granularity 4 -o home.toml
      tooltax plan --client codex --native
    """
    from tooltax.planning import PlanFiles, PlanOptions, PlanRequest, run_plan
    from tooltax.report import plan as report
    from tooltax.report.formats import to_json
    from tooltax.report.terminal import to_text

    wanted = PlanOptions(access, mode, budget, granularity)
    made = run_plan(
        PlanRequest(sources, wanted, output, usage, split, native, dry_run, model, calls, price),
        notice,
    )
    if form == "json":
        emit(
            to_json(
                report.plan_data(made) if isinstance(made, PlanFiles) else report.native_data(made)
            )
        )
    elif isinstance(made, PlanFiles):
        emit(report.plan_document(made, sources.as_arguments, written=not dry_run))
    else:  # Standard output gets the settings alone, so that they can be piped.
        notice(to_text(report.native_document(made)))
        emit(report.native_settings(made))
