import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from tooltax.cli import options
from tooltax.errors import TooltaxError

if TYPE_CHECKING:
    from tooltax.catalog import ServerSpec
    from tooltax.policy import Policy


@click.command("wrap", options_metavar="[OPTIONS] URL | [OPTIONS] --")
@click.argument("url", required=False, metavar="COMMAND...")
@click.option("--name", metavar="NAME", help="The server's name in policy keys and in the log.")
@click.option("--client", metavar="NAME", help="The client whose limits apply, such as gemini.")
@click.option(
    "--mode",
    type=click.Choice(["static", "brief"]),
    help="List whole definitions, or short ones with describe_tool. Overrides the policy.",
)
@click.option(
    "--whole",
    multiple=True,
    metavar="TOOL",
    help="A tool that stays whole in brief mode, or @write. Repeatable.",
)
@options.results
@options.access
@options.policy_file
@click.option(
    "--set",
    "lines",
    multiple=True,
    metavar="'KEY = VALUE'",
    help="One line of a policy, in TOML. Repeatable.",
)
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="A header for the URL. Repeatable.",
)
@click.option(
    "--header-env",
    "header_variables",
    multiple=True,
    metavar="NAME=VARIABLE",
    help="A header whose value is in an environment variable. Repeatable.",
)
@click.option("--url-env", metavar="VARIABLE", help="Take the URL from an environment variable.")
@click.option(
    "--transport", type=click.Choice(["http", "sse"]), help="The URL's transport [either]."
)
@click.option("--home", metavar="FOLDER", help="TOOLTAX_HOME for wrap itself, not for the server.")
@click.option("--was", multiple=True, hidden=True, expose_value=False)  # A note for `uninstall`.
@click.pass_obj
def command(
    words: tuple[str, ...],
    /,
    url: str | None,
    name: str | None,
    client: str | None,
    headers: tuple[str, ...],
    header_variables: tuple[str, ...],
    url_env: str | None,
    transport: Literal["http", "sse"] | None,
    home: str | None,
    **policy_options: Any,
) -> None:
    """Stand in for one MCP server, and make its definitions and results smaller.

    The server and its tools keep their names, so the client's own rules go on applying. Without
    an option, nothing changes but a lossless slimming of the tool list.

    \b
    Examples:
      tooltax wrap --mode brief --results 5000 -- npx -y @playwright/mcp
      tooltax wrap https://mcp.example.com/mcp --header-env Authorization=EXAMPLE_BEARER
    """
    from tooltax import sources, wrap

    if sum(map(bool, (words, url, url_env))) != 1 or (url and not sources.is_url(url)):
        raise TooltaxError(
            "Name one server, as in `tooltax wrap -- COMMAND` or `tooltax wrap URL`."
        )
    if words and (headers or header_variables or transport):
        raise TooltaxError("--header, --header-env and --transport need a URL.")
    env = dict(os.environ)
    if home:
        os.environ["TOOLTAX_HOME"] = home
    settings = wrap.WrapSettings("", client or "", _policy(**policy_options))
    if sys.stdin.isatty():
        print("Waiting for an MCP client on standard input. Ctrl-C ends this.", file=sys.stderr)
    if words:
        wrap.wrap_command(
            words, env, settings._replace(name=name or sources.command_spec(words).name)
        )
    spec = _remote(url or _variable(url_env or ""), headers, header_variables, transport)
    wrap.wrap_remote(spec, settings._replace(name=name or spec.name))


def _policy(
    policy_file: Path | None,
    lines: tuple[str, ...],
    access: Any,
    mode: Any,
    whole: tuple[str, ...],
    results: str | None,
) -> "Policy | None":
    """Return the policy under the flags, or None if nothing asks for one."""
    is_plain = access != "read-only" and mode != "brief" and results in (None, "raw")
    if is_plain and not (policy_file or lines):
        return None
    from tooltax.results import parse_setting
    from tooltax.wrap import read_policy

    setting = None if results is None else parse_setting(results)
    policy = read_policy(policy_file, lines).with_flags(access=access, mode=mode, results=setting)
    return replace(policy, eager=(*policy.eager, *whole))


def _remote(
    url: str,
    headers: tuple[str, ...],
    header_variables: tuple[str, ...],
    transport: Literal["http", "sse"] | None,
) -> "ServerSpec":
    from tooltax.sources import url_spec

    pairs = [pair.partition("=") for pair in header_variables]
    if not all(variable for _, _, variable in pairs):
        raise TooltaxError("--header-env takes NAME=VARIABLE, as in Authorization=MY_BEARER.")
    filled = (f"{header}: {_variable(variable)}" for header, _, variable in pairs)
    return url_spec(url, [*headers, *filled], transport or "auto")


def _variable(name: str) -> str:
    if name in os.environ:
        return os.environ[name]
    # What is no variable's name may be the secret itself.
    which = name if name.isidentifier() and name.isupper() else "that an option names"
    raise TooltaxError(f"The environment variable {which} is not set.")
