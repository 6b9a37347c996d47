import click

from tooltax.cli import options
from tooltax.cli.sources import SourceOptions, TakesSources


@click.command("login", cls=TakesSources)
@options.server
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    metavar="SCOPE",
    help="Ask for this permission too. Repeatable.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
def command(
    sources: SourceOptions, server: str | None, scopes: tuple[str, ...], no_browser: bool
) -> None:
    """Sign in to a remote server with OAuth. Every command then uses and renews the tokens.

    \b
    Examples:
      tooltax login https://mcp.example.com/mcp
      tooltax login --client cursor --server linear
    """
    import asyncio
    import threading
    import webbrowser

    from tooltax.cli.output import notice, say
    from tooltax.connect import choose_remote, login
    from tooltax.files.text import one_line

    spec = choose_remote(sources.inventory().live, server)
    name = one_line(spec.name)

    def show(address: str) -> None:
        notice(f"To sign in to {name}, open this address in a browser on this machine:")
        notice(f"  {address}")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    if asyncio.run(login(spec, show, scopes=scopes, timeout=sources.timeout)):
        say(f"Signed in to {name}.")
    else:
        say(f"{name} needs no login.")
    say(f"Next: tooltax audit {sources.as_arguments}")
