from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax._util.folders import expanded
from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.sources import TakesSources
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.catalog import Catalog


@click.command("diff", cls=TakesSources)
@click.option("--base", metavar="REF", help="Take OLD as it was at this git revision.")
@click.option("--max-growth", metavar="10%|TOKENS", help="Exit with 1 if the tools grew by more.")
@click.option(
    "--fail-on", type=click.Choice(["breaking"]), help="Exit with 1 on a breaking change."
)
@click.option("--all", "everything", is_flag=True, help="Show every change in full.")
@options.model
@options.calls
@options.price
@options.form("text", "json", "markdown")
@options.output
def command(
    sources: SourceRequest,
    base: str | None,
    max_growth: str | None,
    fail_on: Literal["breaking"] | None,
    everything: bool,
    model: str | None,
    calls: int,
    price: str | None,
    form: Literal["text", "json", "markdown"],
    output: Path | None,
) -> None:
    """Compare two sources, OLD and NEW: tokens, money and breaking changes.

    With --base, NEW may be left out: it is then OLD as it is now.

    \b
    Examples:
      tooltax diff old.json new.json --max-growth 10% --fail-on breaking
      tooltax diff tools.json -- python server.py
      tooltax diff tools.json --base origin/main --format markdown
    """
    from tooltax.cost import Meter
    from tooltax.diff import GrowthLimit, compare, failed_gates, unseen
    from tooltax.report.diff import DiffReport, diff_json, diff_markdown, diff_screen

    limit = None if max_growth is None else GrowthLimit.parse(max_growth)
    meter = Meter(model, price=price, calls=calls)
    old, new = _read_sides(sources, base)
    if missing := unseen(old) + unseen(new):
        fail_gate(f"{reason}, so nothing was compared" for reason in missing)
    report = DiffReport(compare(old, new, meter.for_default(new.model or old.model)))
    if form == "text":
        emit(diff_screen(report, everything=everything), output)
    else:
        emit(diff_json(report) if form == "json" else diff_markdown(report), output)
    if reasons := failed_gates(report.diff, limit, on_breaking=fail_on is not None):
        fail_gate(reasons)


def _read_sides(options: SourceRequest, base: str | None) -> "tuple[Catalog, Catalog]":
    from tooltax.catalog import Catalog
    from tooltax.diff import catalog_at

    sides = _each_source(options)
    fits = len(sides) == 2 if base is None else len(sides) <= 2 and options.sources
    if not fits:
        raise TooltaxError(
            "diff takes two sources, OLD and NEW, or a saved list and --base REF. "
            "To compare several servers at once, save each side with `tooltax snapshot`."
        )
    if base is None:
        return sides[0].read().catalog, sides[1].read().catalog
    old = catalog_at(base, expanded(options.sources[0]))
    if old is None:
        notice(f"{options.sources[0]} is not in {base}, so every tool counts as added.")
    return Catalog() if old is None else old, sides[-1].read().catalog


def _each_source(options: SourceRequest) -> list[SourceRequest]:
    from tooltax.sources import is_url

    if len(options.sources) == 2 and all(map(is_url, options.sources)):
        options.inventory()  # Refuses to send one --header to two hosts.
    nothing = options.only()
    return [
        *map(options.only, options.sources),
        *(replace(nothing, clients=(client,)) for client in options.clients),
        *([replace(nothing, command=options.command)] if options.command else []),
    ]
