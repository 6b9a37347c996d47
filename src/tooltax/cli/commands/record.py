import sys
from pathlib import Path

import click


@click.command("record", options_metavar="[OPTIONS] -- COMMAND...")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the requests to this file, which only you can read.",
)
@click.option("--offline", is_flag=True, help="Forward nothing, and give a short answer instead.")
@click.pass_obj
def command(program: tuple[str, ...], output: Path, offline: bool) -> None:
    """Run a program, and record its requests to models for `profile` and `audit`.

    The program's ANTHROPIC_BASE_URL, OPENAI_BASE_URL and GOOGLE_GEMINI_BASE_URL point at a recorder
    on this machine. The exit status is the program's.

    \b
    Examples:
      tooltax record -o run.jsonl -- python agent.py
      tooltax record -o first.jsonl --offline -- claude -p hello
    """
    from tooltax._util.shell import quoted
    from tooltax.cli.output import log_as_notices, notice
    from tooltax.record import record

    if not program:
        raise click.UsageError("Name the program after `--`, as in `-- python agent.py`.")
    if sys.stderr.isatty():
        notice(f"When the program has ended, run `tooltax profile {quoted(str(output))}`.")
    log_as_notices()
    record(program, output, offline=offline)
