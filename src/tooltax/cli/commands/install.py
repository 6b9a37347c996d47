from pathlib import Path
from typing import TYPE_CHECKING

import click

from tooltax.cli import installs, options
from tooltax.cli.installs import agreed

if TYPE_CHECKING:
    from tooltax.clients import Scope
    from tooltax.policy import Access


@click.command("install")
@installs.client
@installs.scope
@options.policy_file
@options.access
@options.model
@click.option(
    "--timeout",
    type=options.Number(1, 86_400),
    metavar="SECONDS",
    help="Time for a server to start: 30, or the longest that one has now.",
)
@options.yes
@installs.dry_run
def command(
    client: str,
    scope: "Scope | None",
    policy_file: Path | None,
    access: "Access | None",
    model: str | None,
    timeout: float | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Put the gateway in front of a client's servers.

    It starts each server and the gateway, shows the change and the saving, and asks. The entries
    move to a file that only you can read, and the client's guards go on holding. Without --policy
    it plans one that keeps every tool. Run it again to take in new servers.

    \b
    Examples:
      tooltax install cursor --dry-run
      tooltax install claude-code --scope local --policy tooltax.toml
    """
    from tooltax.cli.output import emit, log_as_notices, notice
    from tooltax.install import Order, prepare_install
    from tooltax.report.install import install_done, install_preview

    log_as_notices()
    notice("Checking the servers and the gateway…")
    order = Order(client, scope, policy_file, access, model, timeout)
    installation = prepare_install(order)
    emit(install_preview(installation))
    if installation.changes_nothing:
        emit("\nIt is installed like this already.\nNext: tooltax status")
    elif agreed("Install?", yes=yes, dry_run=dry_run, default=installation.saves):
        installation.commit()
        emit(install_done(installation))
