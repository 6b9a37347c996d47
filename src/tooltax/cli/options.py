"""Options that mean the same in every command."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])

# Whoever opens the file says what is wrong with it.
PATH = click.Path(path_type=Path, readable=False)


class Number(click.FloatRange):
    """Click lets "nan" through any range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail("must be a number.", param, ctx)
        return number


def share(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise click.BadParameter("must be a share, such as 90% or 0.9.")
    return number / 100 if number > 1 or text.endswith("%") else number


def completer(names: Callable[[], Iterable[str]]) -> Callable[[Any, Any, str], list[str]]:
    return lambda _context, _param, typed: [name for name in names() if name.startswith(typed)]


@completer
def complete_client() -> Iterable[str]:
    from tooltax.clients import CLIENTS

    return CLIENTS


def form(*forms: str) -> Callable[[Function], Function]:
    choice = click.Choice(forms)
    return click.option("--format", "form", type=choice, default=forms[0], help="What to print.")


def model(command: Function) -> Function:
    from tooltax.providers import DEFAULT_MODEL  # `wrap` has no such option, and must start fast.

    text = f"The model to count and price for [the client's own, else {DEFAULT_MODEL}]."
    return click.option("--model", metavar="MODEL", help=text)(command)


output = click.option(
    "--output", "-o", type=PATH, metavar="FILE", help="Write the result to this file."
)
calls = click.option(
    "--calls",
    type=click.IntRange(1, 10**6),
    default=20,
    metavar="N",
    help="Model calls in one task.",
)
policy_file = click.option(
    "--policy", "policy_file", type=PATH, metavar="FILE", help="A policy file (tooltax.toml)."
)
access = click.option(
    "--access",
    type=click.Choice(["read-only", "read-write"]),
    help="Which tools may be called. Overrides the policy.",
)
mode = click.option(
    "--mode",
    type=click.Choice(["progressive", "brief", "static"]),
    help="Search for tools, list them shortened, or list them whole. Overrides the policy.",
)
results = click.option(
    "--results",
    metavar="raw|compact|TOKENS",
    help="Compact tools' results, and with a number also clip them.",
)
server = click.option("--server", metavar="NAME", help="Which server, if the source has several.")
yes = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")
price = click.option(
    "--price",
    metavar="IN[,OUT[,READ[,WRITE]]]",
    help="Dollars per million input, output, cache-read and cache-write tokens.",
)


client = click.argument(
    "client", shell_complete=complete_client, help="Such as claude-code, codex, cursor or gemini."
)
scope = click.option(
    "--scope",
    type=click.Choice(["user", "local", "project"]),
    help="Which config. Required for a file that git tracks.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and do not make it.")
