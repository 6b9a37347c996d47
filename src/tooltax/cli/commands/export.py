from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax.cli import options
from tooltax.cli.output import emit, notice
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.policy import Access, Mode


@click.command("export", cls=TakesSources)
@click.option(
    "--api",
    type=click.Choice(["anthropic", "openai-responses", "openai-chat", "mcp"]),
    metavar="API",
    help="anthropic, openai-responses, openai-chat, or mcp for what `serve` lists "
    "[the model's own].",
)
@click.option("--model", metavar="MODEL", help="Decides whether tools can be deferred.")
@options.policy_file
@options.access
@options.mode
@options.output
def command(
    sources: SourceRequest,
    api: Literal["anthropic", "openai-responses", "openai-chat", "mcp"] | None,
    model: str | None,
    policy_file: Path | None,
    access: "Access | None",
    mode: "Mode | None",
    output: Path | None,
) -> None:
    """Print the tools of a first request, for a host in any language.

    Names and schemas are in a form that the provider accepts.

    \b
    Examples:
      tooltax export mcp.json --api anthropic
      tooltax export mcp.json --api openai-chat --mode static -o tools.json
    """
    from tooltax.hosts import export
    from tooltax.policy import Policy
    from tooltax.report.formats import to_json

    rules = Policy.load(policy_file).with_flags(access=access, mode=mode)
    exported = export(sources.read().catalog, rules, api, model)
    emit(to_json({"tools": exported.tools}), output)
    for line in exported.notices:
        notice(line)
