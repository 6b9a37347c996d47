from typing import TYPE_CHECKING

import click

from tooltax.cli import installs, options
from tooltax.cli.installs import agreed

if TYPE_CHECKING:
    from tooltax.clients import Scope


@click.command("uninstall")
@installs.client
@installs.scope
@options.yes
@installs.dry_run
def command(client: str, scope: "Scope | None", yes: bool, dry_run: bool) -> None:
    """Take the gateway out of a client again.

    The entries return with the values that they have now, and what you have added to the config
    remains. If you have changed nothing, the file is byte for byte as it was.

    \b
    Example:
      tooltax uninstall cursor
    """
    from tooltax.cli.output import emit
    from tooltax.install import prepare_uninstall
    from tooltax.report.install import uninstall_done, uninstall_preview

    if not (removal := prepare_uninstall(client, scope)):
        where = f"the {scope} scope of {client}" if scope else client
        emit(f"The gateway is not installed in {where} here.\nNext: tooltax status")
        return
    emit(uninstall_preview(removal))
    if agreed("Uninstall?", yes=yes, dry_run=dry_run, default=True):
        removal.commit()
        emit(uninstall_done(removal))
