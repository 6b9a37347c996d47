from pathlib import Path

import click

from tooltax._util.shell import quoted
from tooltax._util.text import plural
from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.sources import TakesSources
from tooltax.diff import Diff, IncompleteListing, keep_apart, snapshot
from tooltax.errors import TooltaxError
from tooltax.report.diff import screen_document
from tooltax.report.formats import to_json
from tooltax.sources import SourceRequest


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
    if check and output is None:
        raise TooltaxError("--check needs the file to check. Name it with -o FILE.")
    if output and not check:
        keep_apart(output, sources.sources)
    try:
        result = snapshot(sources, check=output if check else None)
    except IncompleteListing as error:
        fail_gate([str(error)])
    catalog = result.catalog
    size = f"{plural(len(catalog), 'tool')} of {plural(len(catalog.servers), 'server')}"
    if result.stale:
        _report_stale(str(output), result.diff, sources)
    elif check:
        notice(f"{output} is up to date: {size}.")
    else:
        emit(to_json(result.data), output)
        if output:
            notice(f"Saved {size} in {output}.\nNext: commit it, and run this with --check in CI.")


def _report_stale(path: str, diff: Diff | None, sources: SourceRequest) -> None:
    if diff is None:
        fail_gate([f"{path} does not exist. To write it, run this without --check."])
    if diff.changes:
        # diff takes one source for each side.
        new = sources.as_arguments if len(sources.split()) == 1 else "NEW"
        emit(screen_document(diff, in_full=f"tooltax diff --all {quoted(path)} {new}"))
    cause = "" if diff.changes else ": it names other servers"
    fail_gate([f"{path} is stale{cause}. To accept the change, run this without --check."])
