from functools import partial
from pathlib import Path
from typing import Literal

import click

from tooltax.cli import options, searching
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.searching import open_index, read_tools
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest


@click.command("recall", cls=TakesSources)
@click.option(
    "--queries",
    "--questions",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="JSON lines, a JSON array or CSV, with `query` and `expected`.",
)
@click.option(
    "--ranker",
    type=click.Choice(["hybrid", "keyword"]),
    default="hybrid",
    help="keyword is plain BM25, about what clients' own search is.",
)
@click.option(
    "--learn", type=options.PATH, metavar="FILE", help="Other labelled requests, to learn first."
)
@click.option(
    "--min-hit-at-5",
    "least",
    type=options.share,
    metavar="SHARE",
    help="Fail below this, such as 90%.",
)
@searching.encoder_option
@options.form("text", "json", "markdown", "csv")
@options.output
def command(
    sources: SourceRequest,
    queries: Path,
    ranker: Literal["hybrid", "keyword"],
    learn: Path | None,
    least: float | None,
    encoder: str | None,
    form: Literal["text", "json", "markdown", "csv"],
    output: Path | None,
) -> None:
    """Score how well labelled requests find their tools. Needs no API key.

    \b
    Example:
      tooltax recall github.json --queries requests.jsonl --min-hit-at-5 90%
    """
    from tooltax.report.recall import render
    from tooltax.scoring import measure_recall

    if learn and ranker == "keyword":
        raise click.BadParameter("plain BM25 does not learn.", param_hint="--learn")
    catalog = read_tools(sources)
    opener = partial(open_index, encoder=encoder) if ranker == "hybrid" else None
    recall = measure_recall(catalog, queries, learn=learn, open_index=opener)
    if recall.notice:
        notice(recall.notice)
    emit(render(recall, catalog, form, sources.as_arguments), output)
    if least is not None and catalog.partial:
        fail_gate(["some tools could not be read, and they might outrank the others."])
    if least is not None and round(recall.hit_at_5.value - least, 12) < 0:
        fail_gate([f"hit@5 is {recall.hit_at_5.value:.2%}, under {least:.2%}."])
