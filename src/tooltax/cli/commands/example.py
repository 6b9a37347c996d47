import signal

import click

from tooltax import examples
from tooltax._util.address import listen, mcp_url, parse_address
from tooltax.cli import options
from tooltax.cli.output import can_ask, notice


@click.command("example")
@click.argument(
    "name",
    shell_complete=options.completer(lambda: examples.NAMES),
    help=f"{', '.join(examples.NAMES)}.",
)
@click.option("--http", metavar="HOST:PORT", help="Serve Streamable HTTP at /mcp instead of stdio.")
def command(name: str, http: str | None) -> None:
    """Run a bundled example server.

    \b
    orders  an order book; ORDERS_ACCESS=read-write adds cancel and refund
    shards  TOOL_COUNT near-identical tools (25 unless set)
    home    a smart home with twelve single-purpose tools

    \b
    Example:
      tooltax example home --http 127.0.0.1:8000
    """
    if http is None:
        if name in examples.NAMES and can_ask():
            notice(f"Waiting for a client on stdio. To see the tools: tooltax audit example:{name}")
        # The SDK would wait for its thread that reads the input, and there is nothing to save.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        examples.run(name)
    else:
        with listen(*parse_address(http)) as listener:
            notice(f"Listening on {mcp_url(listener)}")
            examples.run(name, listener)
