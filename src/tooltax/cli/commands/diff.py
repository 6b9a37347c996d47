from pathlib import Path
from typing import Any

import click

from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate
from tooltax.cli.sources import TakesSources
from tooltax.diff import GrowthLimit, IncompleteListing, diff
from tooltax.report.diff import render_diff
from tooltax.sources import SourceRequest


@click.command("diff", cls=TakesSources)
@click.option("--base", metavar="REF", help="Take OLD as it was at this git revision.")
@click.option("--max-growth", metavar="10%|TOKENS", help="Exit with 1 if the tools grew by more.")
@click.option(
    "--fail-on",
    type=click.Choice(["breaking", "warning"]),
    help="Exit with 1 on a breaking change; with warning, on lost information too.",
)
@click.option(
    "--queries",
    "--questions",
    type=options.PATH,
    metavar="FILE",
    help="Labelled requests, as for recall, to search on both sides.",
)
@click.option("--all", "everything", is_flag=True, help="Show every change in full.")
@options.model
@options.calls
@options.price
@options.form("text", "json", "markdown")
@options.output
def command(
    sources: SourceRequest,
    max_growth: str | None,
    fail_on: str | None,
    everything: bool,
    form: str,
    output: Path | None,
    **settings: Any,
) -> None:
    """Compare two sources, OLD and NEW: tokens, money, breaks and lost information.

    With --base, NEW may be left out: it is then OLD as it is now.

    \b
    Examples:
      tooltax diff old.json new.json --max-growth 10% --fail-on breaking
      tooltax diff tools.json -- python server.py
      tooltax diff tools.json --base origin/main --format markdown
    """
    limit = None if max_growth is None else GrowthLimit.parse(max_growth)
    try:
        result = diff(sources, **settings)
    except IncompleteListing as error:
        fail_gate([str(error)])
    emit(render_diff(result, form, everything=everything), output)
    on_breaking, on_warning = fail_on is not None, fail_on == "warning"
    if reasons := result.failed_gates(limit, on_breaking=on_breaking, on_warning=on_warning):
        fail_gate(reasons)
