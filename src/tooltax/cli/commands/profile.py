from pathlib import Path

import click

from tooltax.cli import options
from tooltax.cli.output import emit
from tooltax.profile import profile
from tooltax.report.profile import render_profile

_TIMELINES = 20


@click.command("profile")
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--client", metavar="CLIENT", help="Only claude-code, codex, gemini or opencode.")
@click.option(
    "--since", metavar="AGE|DATE|all", help="Leave out older requests [30d; with a PATH, all]."
)
@click.option("--verbose", is_flag=True, help="List every tool and server, and the caveats.")
@options.price
@options.form("text", "json", "html")
@options.output
def command(
    paths: tuple[Path, ...],
    client: str | None,
    since: str | None,
    verbose: bool,
    price: str | None,
    form: str,
    output: Path | None,
) -> None:
    """Show what your real sessions cost, and what would save most.

    It finds the histories of Claude Code, Codex, Gemini CLI and opencode. A PATH is a history, a
    log of requests, or a folder of them. Nothing leaves this machine.

    \b
    Examples:
      tooltax profile
      tooltax profile --client codex --since 7d
      tooltax profile requests.jsonl --format html -o profile.html
    """
    timelines = _TIMELINES if form == "html" else 0
    result = profile(paths, client=client, since=since, price=price, timelines=timelines)
    emit(render_profile(result, form, verbose=verbose), output)
