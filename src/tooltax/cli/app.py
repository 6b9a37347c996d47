"""Finds the command, prepares the standard streams, and turns errors into exit statuses."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

from tooltax.errors import TooltaxError, did_you_mean

# Summaries live here so that `--help` imports no command.
COMMANDS = {
    "Measure": {
        "audit": "Show what the tools cost, their shape, and what will break.",
        "profile": "Show what your real sessions cost, and what would save most.",
        "record": "Run a program, and record its requests to models.",
        "snapshot": "Save the tools in a stable file, for review and CI.",
        "diff": "Compare two sets of tools: tokens and breaking changes.",
    },
    "Cut": {
        "search": "Find the tools that fit a request.",
        "recall": "Score how well labelled requests find their tools.",
        "plan": "Write a policy that fits the tools and their usage.",
        "wrap": "Make one server's definitions and results smaller, in place.",
        "serve": "Serve many servers behind a few hundred tokens.",
        "install": "Shrink what a client's servers cost, in place.",
        "uninstall": "Take tooltax out of a client again.",
        "status": "Show each installed server's state and the saving.",
        "export": "Print the tools as a first request would carry them.",
    },
    "Prove": {
        "sweep": "Measure how many tools a model can handle.",
        "compare": "Measure whether a cut helped, on a real model.",
    },
    "Servers": {
        "login": "Sign in to a remote server.",
        "logout": "Forget a remote server's tokens.",
        "hook": "Compact a result, as a hook of Claude Code.",
        "example": "Run a bundled example server.",
    },
}


class _LazyGroup(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        known = self.list_commands(ctx)
        if args[0] not in known and (hint := did_you_mean(args[0], known)):
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"tooltax.cli.commands.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:9}", text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        # Click would answer a closed pipe or Ctrl-C with 1, which means a failed gate.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # The reader left early, as `head` does.
            _exit(141)
        except (KeyboardInterrupt, click.Abort):
            _exit(130)
        except click.UsageError as error:
            path = (error.ctx or ctx).command_path
            _exit(2, f"{error.format_message()}\nSee `{path} --help`.")


def _print_completion(ctx: click.Context, _param: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        from click.shell_completion import shell_complete

        ctx.exit(shell_complete(app, {}, "tooltax", "_TOOLTAX_COMPLETE", f"{shell}_source"))


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(
    package_name="tooltax", message="tooltax %(version)s", help="Show the version."
)
@click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish", "powershell"]),
    metavar="SHELL",
    callback=_print_completion,
    expose_value=False,
    help="Print the completion script for bash, zsh, fish or powershell.",
)
def app() -> None:
    """Measure what tools cost in an agent's sessions, cut it, and prove the cut.

    \b
    Examples:
      tooltax profile
      tooltax audit example:orders example:shards example:home
      eval "$(tooltax --completion bash)"
    """


def run(arguments: list[str]) -> None:
    _prepare_streams()
    # The parser would drop the `--` that sets a server's command apart from other sources.
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:cut], prog_name="tooltax", obj=tuple(arguments[cut + 1 :]))
    except TooltaxError as error:
        _exit(2, str(error))
    except OSError as error:
        _exit(2, _system_refusal(error))
    except UnicodeEncodeError:  # Such bytes cannot be sent or stored, and may be part of a secret.
        _exit(2, "An argument, a variable or a file name is not valid UTF-8. Retype or rename it.")
    except MemoryError:
        _exit(2, "Out of memory. Read fewer sources at once, or raise the limit on memory.")


def _system_refusal(error: OSError) -> str:
    """Describe a failure of the system, such as an unreadable path or a full disk."""
    try:
        Path.cwd()
    except OSError:
        return "The current folder is gone. Change to one that exists."
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."


def _prepare_streams() -> None:
    """Replace a closed stream with the null device, and show unencodable text as `?`."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if sys.platform == "win32" and isinstance(sys.stderr, io.TextIOWrapper):
        # As results are, and as a console is already. A pipe would get the legacy code page.
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def _exit(status: int, error: str | None = None) -> NoReturn:
    if error:
        from tooltax.cli.output import notice

        with suppress(OSError):
            notice(f"error: {error}")
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again at exit, complain, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
