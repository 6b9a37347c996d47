"""Reads the tools and opens the index for `search` and `recall`."""

import sys
from threading import Timer
from typing import TYPE_CHECKING

import click

from tooltax._util.text import plural
from tooltax.cli.output import notice
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.catalog import Catalog
    from tooltax.search import Index

_SECONDS_IN_SILENCE = 1.0

encoder_option = click.option(
    "--encoder",
    metavar="NAME|DIR",
    help="A sentence encoder on Hugging Face or in a folder, or none. Overrides TOOLTAX_ENCODER.",
)


def read_tools(sources: SourceRequest) -> "Catalog":
    catalog = sources.read().catalog
    if not catalog:
        raise TooltaxError("There are no tools to search. Give a source that lists some.")
    return catalog


def open_index(catalog: "Catalog", encoder: str | None) -> "Index":
    """Open a lazy index, and tell someone who is waiting why a first run takes longer."""
    from tooltax.search import Index

    timer = Timer(_SECONDS_IN_SILENCE, notice, [f"Indexing {plural(len(catalog), 'tool')}…"])
    if sys.stderr.isatty():
        timer.start()
    try:
        return Index(catalog, semantic="lazy", encoder=encoder)
    finally:
        timer.cancel()
