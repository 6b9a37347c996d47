import re
from pathlib import Path
from typing import Literal

import click

from tooltax.cli import options, searching
from tooltax.cli.output import emit, notice
from tooltax.cli.searching import open_index, read_tools
from tooltax.cli.sources import TakesSources
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest


@click.command("search", cls=TakesSources)
@click.argument("query", help="A request, or tool names.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=1),
    default=5,
    metavar="N",
    help="How many tools to show.",
)
@click.option("--server", metavar="NAME", help="Search this server only.")
@searching.encoder_option
@options.form("text", "json", "csv")
@options.output
def command(
    sources: SourceRequest,
    query: str,
    limit: int,
    server: str | None,
    encoder: str | None,
    form: Literal["text", "json", "csv"],
    output: Path | None,
) -> None:
    """Find the tools that fit a request, as the gateway would.

    \b
    Example:
      tooltax search "open a pull request" github.json
    """
    from tooltax.report.search import render

    if not query.strip():
        raise TooltaxError('The query is empty. Say what the tool should do: "read a file".')
    stray = next(iter(sources.sources), "")
    if " " not in query and re.fullmatch(r"\w{1,40}", stray) and not Path(stray).exists():
        raise TooltaxError(
            f"{stray}: no such file or folder. If it is part of the request, put that in quotes: "
            '"open a pull request".'
        )
    catalog = read_tools(sources)
    index = open_index(catalog, encoder)
    hits = index.search(query, limit, server=server)
    if index.notice:
        notice(index.notice)
    emit(render(query, hits, index, form, sources.as_arguments), output)
