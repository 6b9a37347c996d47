from pathlib import Path
from typing import Any

import click

from tooltax.audit import Severity, audit
from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.sources import TakesSources
from tooltax.report.audit import Detail, render_audit
from tooltax.sources import SourceRequest


@click.command("audit", cls=TakesSources)
@click.option(
    "--server",
    "servers",
    multiple=True,
    metavar="NAME",
    help="Audit only this server, in full. Repeatable.",
)
@click.option("--tools", is_flag=True, help="Show every tool, and its parameters' tokens.")
@click.option("--findings", is_flag=True, help="Show every finding.")
@click.option("--verbose", is_flag=True, help="Show the method and the caveats.")
@options.model
@options.calls
@click.option(
    "--cold-starts",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Calls of a task that find the cache expired.",
)
@options.price
@click.option("--live", is_flag=True, help="Ask the model's provider for the counts. Needs a key.")
@click.option("--policy", type=options.PATH, metavar="FILE", help="A policy file (tooltax.toml).")
@click.option("--unused", is_flag=True, help="Show the tools that the local histories never call.")
@click.option(
    "--usage",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="The same, from this usage log or history. Repeatable.",
)
@click.option(
    "--for",
    "targets",
    multiple=True,
    metavar="NAME",
    help="Report errors for this client or provider.",
)
@click.option("--check-stability", is_flag=True, help="Start live servers twice and compare.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note"]),
    help="Exit with 1 on a finding this severe.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=0),
    metavar="N",
    help="Exit with 1 above this many tokens.",
)
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Accept the findings in this file."
)
@click.option(
    "--write-baseline", type=options.PATH, metavar="FILE", help="Save today's findings as accepted."
)
@options.form("text", "json", "markdown", "csv", "html", "sarif", "readme", "badge")
@options.output
def command(
    sources: SourceRequest,
    tools: bool,
    findings: bool,
    verbose: bool,
    fail_on: Severity | None,
    max_tokens: int | None,
    form: str,
    output: Path | None,
    **settings: Any,
) -> None:
    """Show what the tools cost in tokens and money, their shape, and what will break.

    With no source, each installed client is audited apart.

    \b
    Examples:
      tooltax audit example:orders example:shards example:home
      tooltax audit --client cursor --model gpt-5.5
      tooltax audit -- npx -y @playwright/mcp
      tooltax audit tools.json --fail-on error --max-tokens 20000
    """
    result = audit(sources, **settings)
    if form != "text" or output:  # On the screen they are part of the report.
        for problem in result.reading.problems():
            notice(problem)
    if path := settings["write_baseline"]:
        notice(f"Wrote {path}. Commit it, and pass it as --baseline.")
    in_full = bool(settings["servers"])
    detail = Detail(tools=tools or in_full, findings=findings or in_full, verbose=verbose)
    emit(render_audit(result, form, detail), output)
    if reasons := result.failed_gates(fail_on, max_tokens):
        fail_gate(reasons)
