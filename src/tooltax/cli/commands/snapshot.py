from pathlib import Path
from typing import TYPE_CHECKING

import click

from tooltax._util.shell import quoted
from tooltax._util.text import plural
from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.sources import TakesSources
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.catalog import Catalog


@click.command("snapshot", cls=TakesSources)
@options.output
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if FILE is stale.")
def command(sources: SourceRequest, output: Path | None, check: bool) -> None:
    """Save the tools in a file that changes only when they do.

    Commit the file. To accept a change, write it again.

    \b
    Examples:
      tooltax snapshot -o tools.json -- python server.py
      tooltax snapshot -o tools.json --check -- python server.py
    """
    from tooltax.diff import keep_apart, snapshot_of, unseen
    from tooltax.report.formats import to_json

    if check and output is None:
        raise TooltaxError("--check needs the file to check. Name it with -o FILE.")
    if output and not check:
        keep_apart(output, sources.sources)
    catalog = sources.read().catalog
    if missing := unseen(catalog):
        fail_gate(f"{reason}, so there is no snapshot of it" for reason in missing)
    size = f"{plural(len(catalog), 'tool')} of {plural(len(catalog.servers), 'server')}"
    if check and output:
        _check(catalog, output, sources)
        notice(f"{output} is up to date: {size}.")
        return
    emit(to_json(snapshot_of(catalog)), output)
    if output:
        notice(f"Saved {size} in {output}.\nNext: commit it, and run this with --check in CI.")


def _check(catalog: "Catalog", path: Path, sources: SourceRequest) -> None:
    from tooltax.catalog import digest
    from tooltax.cost import Meter
    from tooltax.diff import compare, read_snapshot, snapshot_of
    from tooltax.report.diff import DiffReport, diff_screen

    if not path.exists():
        fail_gate([f"{path} does not exist. To write it, run this without --check."])
    saved = read_snapshot(path)
    if digest(snapshot_of(saved)) == digest(snapshot_of(catalog)):
        return
    diff = compare(saved, catalog, Meter())
    if diff.changes:
        # diff takes one source for each side.
        several = len(sources.sources) + len(sources.clients) + bool(sources.command) != 1
        new = "NEW" if several else sources.as_arguments
        in_full = f"tooltax diff --all {quoted(str(path))} {new}"
        emit(diff_screen(DiffReport(diff), command=in_full))
    cause = "" if diff.changes else ": it names other servers"
    fail_gate([f"{path} is stale{cause}. To accept the change, run this without --check."])
