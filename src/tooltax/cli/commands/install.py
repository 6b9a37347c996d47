from pathlib import Path
from typing import TYPE_CHECKING

import click

from tooltax.cli import options

if TYPE_CHECKING:
    from tooltax.clients import Scope
    from tooltax.policy import Access


@click.command("install")
@options.client
@options.scope
@options.policy_file
@options.access
@options.model
@click.option(
    "--timeout",
    type=options.Number(1, 86_400),
    metavar="SECONDS",
    help="Time for a server to start [30].",
)
@options.yes
@options.dry_run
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
    """Shrink what a client's servers cost, in place.

    It starts each server, shows what would gain from `tooltax wrap`, and asks. Servers and tools
    keep their names, so the client's own rules go on holding. Run it again to take in new servers.

    \b
    Examples:
      tooltax install gemini --dry-run
      tooltax install claude-code --scope local --policy tooltax.toml
    """
    from tooltax.cli.output import agreed, emit
    from tooltax.install import InstallRequest, prepare_install
    from tooltax.report.install import install_done, install_preview

    request = InstallRequest(client, scope, policy_file, access, model, timeout)
    installation = prepare_install(request)
    emit(install_preview(installation))
    changes = installation.files.changed or installation.old_gateway
    if changes and agreed("Install?", yes=yes, dry_run=dry_run):
        installation.commit()
        emit(install_done(installation))
