from pathlib import Path
from typing import Literal

import click

from tooltax.cli import options


@click.command("status")
@click.argument(
    "client",
    required=False,
    shell_complete=options.complete_client,
    help="By default, all that have tooltax.",
)
@click.option("--check", is_flag=True, help="Start every server now.")
@options.model
@options.form("text", "json")
@options.output
def command(
    client: str | None,
    check: bool,
    model: str | None,
    form: Literal["text", "json"],
    output: Path | None,
) -> None:
    """Show each installed server's state, its last error, and the saving.

    What was saved comes from the usage log. It starts only servers of which nothing is known.

    \b
    Example:
      tooltax status cursor --check
    """
    from tooltax.cli.output import emit
    from tooltax.cost import Meter
    from tooltax.install import read_status
    from tooltax.report.formats import to_json
    from tooltax.report.status import status_data, status_document

    clients = read_status(client, Meter(model), check=check)
    as_json = form == "json"
    emit(to_json(status_data(clients)) if as_json else status_document(clients, client), output)
