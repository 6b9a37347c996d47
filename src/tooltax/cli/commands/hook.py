import json
import os
import sys
from contextlib import suppress

import click


@click.command("hook")
@click.option("--home", metavar="FOLDER", help="The value of TOOLTAX_HOME.")
@click.option("--added", hidden=True, expose_value=False)  # A note for `uninstall`.
def command(home: str | None) -> None:
    """Compact an MCP result, as a PostToolUse hook of Claude Code.

    `install` adds it for the servers that it does not wrap. It reads the event on standard input.
    If anything goes wrong it prints nothing, so that the result stays as it is.

    \b
    Example:
      tooltax hook < event.json
    """
    from tooltax.install import answer_hook

    if home:
        os.environ["TOOLTAX_HOME"] = home
    with suppress(Exception):
        sys.stdout.write(answer_hook(json.load(sys.stdin.buffer)))
