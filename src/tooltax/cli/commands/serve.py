import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tooltax.cli import options
from tooltax.cli.sources import TakesSources
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.policy import Access, Mode


@click.command("serve", cls=TakesSources)
@options.policy_file
@options.access
@options.mode
@options.results
@click.option(
    "--call-timeout",
    type=options.Number(min=0.1),
    default=3600,
    metavar="SECONDS",
    help="Time for one call.",
)
@click.option("--http", "address", metavar="HOST:PORT", help="Serve over HTTP, and not on stdio.")
@click.option("--no-auth", is_flag=True, help="Let in HTTP callers without TOOLTAX_HTTP_TOKEN.")
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="Accept this Host header. Repeatable.",
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="URL",
    help="Accept this Origin. Repeatable.",
)
@click.option("--stateless", is_flag=True, help="Keep no HTTP sessions, for replicas.")
def command(
    sources: SourceRequest,
    policy_file: Path | None,
    access: "Access | None",
    mode: "Mode | None",
    results: str | None,
    call_timeout: float,
    address: str | None,
    no_auth: bool,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    stateless: bool,
) -> None:
    """Serve many MCP servers as one, behind a few hundred tokens.

    The model finds tools with find_tools and calls them by name. Only tools that read can be
    called, unless --access or the policy says otherwise.

    \b
    Examples:
      tooltax serve servers.json --access read-write
      tooltax serve example:orders example:home --http 127.0.0.1:8000 --no-auth
    """
    if not sources.given or "-" in sources.sources:
        raise TooltaxError(
            "Name the servers to serve, as in `tooltax serve servers.json` or "
            "`tooltax serve example:orders`. Standard input cannot be a source here."
        )
    if address is None and (no_auth or hosts or origins or stateless):
        raise TooltaxError("--no-auth, --allow-host, --allow-origin and --stateless need --http.")

    gc.disable()  # Collecting during the SDK's import takes a good part of the start.
    import asyncio

    from tooltax.connect import require_sdk

    require_sdk()
    from tooltax._util.address import parse_address
    from tooltax.cli.output import notice
    from tooltax.gateway import TOKEN_VARIABLE, HttpSettings, serve
    from tooltax.policy import Policy
    from tooltax.results import parse_setting
    from tooltax.runtime import Pool

    token = os.environ.pop(TOKEN_VARIABLE, "").strip()  # No server is to inherit it.
    http = None
    if address is not None:
        http = HttpSettings(
            *parse_address(address), None if no_auth else token, hosts, origins, stateless
        )
    setting = None if results is None else parse_setting(results)
    policy = Policy.load(policy_file).with_flags(access=access, mode=mode, results=setting)
    inventory = sources.inventory()
    for line in inventory.notices:
        notice(line)
    pool = Pool(inventory.members, timeout=sources.timeout, call_timeout=call_timeout)
    gc.freeze()
    gc.set_threshold(700)  # The default again: a long life must not pile up garbage.
    gc.enable()
    _log_to_stderr()
    if http is None and sys.stdin.isatty():
        notice("Waiting for an MCP client on standard input. Ctrl-C ends this; see also --http.")
    asyncio.new_event_loop().run_until_complete(serve(pool, policy, http, inventory.setups))
    sys.stderr.flush()
    os._exit(0)  # A thread that is still encoding tools is not worth waiting for.


def _log_to_stderr() -> None:
    import logging

    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("tooltax").setLevel(logging.INFO)
    # Its tracebacks quote replies and URLs unredacted. Each failure is logged in one line anyway.
    logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
    logging.getLogger("mcp.shared").setLevel(logging.ERROR)
