from typing import TYPE_CHECKING

import click

from tooltax.cli import options

if TYPE_CHECKING:
    from tooltax.clients import Scope


@click.command("uninstall")
@options.client
@options.scope
@options.yes
@options.dry_run
def command(client: str, scope: "Scope | None", yes: bool, dry_run: bool) -> None:
    """Take tooltax out of a client again.

    What you have changed in the config since the install remains. All else is byte for byte as it
    was.

    \b
    Example:
      tooltax uninstall gemini
    """
    from tooltax.cli.output import agreed, emit
    from tooltax.install import prepare_uninstall
    from tooltax.report.install import uninstall_preview

    if not (removal := prepare_uninstall(client, scope)):
        where = f"the {scope} scope of {client}" if scope else client
        emit(f"tooltax is not installed in {where} here.")
        return
    emit(uninstall_preview(removal))
    if agreed("Uninstall?", yes=yes, dry_run=dry_run):
        removal.commit()
        emit(f"Uninstalled. Restart {removal.files.profile.title}.")
        for other in removal.other_scopes:
            emit(f"Next: tooltax uninstall {client} --scope {other}")
