import click

from tooltax.cli import options
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest


@click.command("logout", cls=TakesSources)
@options.server
def command(sources: SourceRequest, server: str | None) -> None:
    """Forget a remote server's tokens, and ask their issuer to revoke them.

    \b
    Examples:
      tooltax logout https://mcp.example.com/mcp
      tooltax logout --client cursor --server linear
    """
    from tooltax.connect import require_sdk

    require_sdk()
    import asyncio

    from tooltax._util.shell import quoted
    from tooltax._util.text import one_line
    from tooltax.cli.output import say, suggest
    from tooltax.connect import choose_remote, logout

    spec = choose_remote(sources.inventory().live, server)
    outcome = "Signed out of" if asyncio.run(logout(spec)) else "There was no login for"
    say(f"{outcome} {one_line(spec.name)}.")
    which = f"--server {quoted(one_line(spec.name))} " if server else ""
    suggest("To sign in, run:", f"tooltax login {which}{sources.as_arguments}")
