import click

from tooltax.cli import options
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest


@click.command("login", cls=TakesSources)
@options.server
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    metavar="SCOPE",
    help="Ask for this permission too. Repeatable.",
)
@click.option(
    "--client-id",
    metavar="ID",
    help="Sign in as an OAuth app that you have registered. Its secret, if it has one, is read "
    "from TOOLTAX_CLIENT_SECRET.",
)
@click.option("--redirect-uri", metavar="URL", help="That app's callback address, on localhost.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
def command(
    sources: SourceRequest,
    server: str | None,
    scopes: tuple[str, ...],
    client_id: str | None,
    redirect_uri: str | None,
    no_browser: bool,
) -> None:
    """Sign in to a remote server with OAuth. Every command then uses and renews the tokens.

    \b
    Examples:
      tooltax login https://mcp.example.com/mcp
      tooltax login --client cursor --server linear
      tooltax login https://mcp.example.com/mcp --client-id my-app
    """
    from tooltax.connect import require_sdk

    require_sdk()
    import asyncio
    import os
    import threading
    import webbrowser

    from tooltax._util.text import one_line
    from tooltax.cli.output import notice, say, suggest
    from tooltax.connect import SECRET_VARIABLE, Registration, choose_remote, login
    from tooltax.errors import TooltaxError

    registration = None
    if client_id:
        secret = os.environ.get(SECRET_VARIABLE, "").strip() or None
        registration = Registration(client_id.strip(), secret, redirect_uri)
    elif redirect_uri:
        raise TooltaxError("--redirect-uri needs --client-id.")
    spec = choose_remote(sources.inventory().live, server)
    name = one_line(spec.name)

    def show(address: str) -> None:
        notice(f"To sign in to {name}, open this address in a browser on this machine:")
        notice(f"  {address}")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    flow = login(spec, show, scopes=scopes, registration=registration, timeout=sources.timeout)
    if asyncio.run(flow):
        say(f"Signed in to {name}.")
    else:
        say(f"{name} needs no login.")
    suggest("Next:", f"tooltax audit {sources.as_arguments}")
