"""What `install` and `uninstall` share."""

import click

from tooltax.cli.options import complete_client
from tooltax.errors import TooltaxError

client = click.argument(
    "client", shell_complete=complete_client, help="Such as claude-code, codex, cursor or gemini."
)
scope = click.option(
    "--scope",
    type=click.Choice(["user", "local", "project"]),
    help="Which config. A file that git tracks changes only with this.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and do not make it.")


def agreed(question: str, *, yes: bool, dry_run: bool) -> bool:
    from tooltax.cli.output import ask, can_ask, notice

    if not (dry_run or yes or can_ask()):
        raise TooltaxError("Nothing was changed: there is no terminal to ask on. Pass --yes.")
    if not dry_run and (yes or ask(question, default=True)):
        return True
    notice("Nothing was changed.")
    return False
