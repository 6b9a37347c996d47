"""The SOURCE... argument and its options, the same in every command."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tooltax._util.shell import find_program
from tooltax._util.text import one_line
from tooltax.cli.options import Number, complete_client
from tooltax.cli.output import ask, can_ask, notice
from tooltax.errors import TooltaxError
from tooltax.sources import Interaction, SourceRequest

if TYPE_CHECKING:
    from tooltax.catalog import Server
    from tooltax.sources import ProjectFile

# By parameter: its flag, and the input that it is meant to replace.
_OUTPUTS = {"output": ("-o", None), "write_baseline": ("--write-baseline", "baseline")}


class Terminal(Interaction):
    """Asks and tells the user on standard error."""

    def trusts(self, file: "ProjectFile") -> bool:
        return can_ask() and ask(f"{file.describe()}\nTrust this file and go ahead?")

    def notice(self, message: str) -> None:
        notice(message)

    @contextmanager
    def progress(self, servers: list[str]) -> Iterator["Callable[[Server], None] | None"]:
        if not (servers and sys.stderr.isatty()):
            yield None
            return
        from rich.console import Console
        from rich.text import Text

        waiting = list(servers)

        def line() -> Text:
            done = f"{len(servers) - len(waiting)}/{len(servers)}"
            return Text(one_line(f"Listing tools ({done}): {', '.join(waiting)}", 76))

        def on_done(server: "Server") -> None:
            waiting.remove(server.name)
            status.update(line())

        with Console(stderr=True).status(line()) as status:
            yield on_done


class TakesSources(click.Command):
    """A command with SOURCE... and its options, which it gets as `sources: SourceRequest`."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.params += _PARAMETERS

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption as error:
            # In `tooltax audit npx -y server`, the unknown option is meant for npx.
            option = error.option_name
            if option in args and (program := self._program_in(args[: args.index(option)])):
                ctx.fail(
                    f"No such option: {option}. A server's command goes after --, as in "
                    f"`{ctx.command_path} -- {program} ...`."
                )
            raise

    def invoke(self, ctx: click.Context) -> Any:
        values = ctx.params
        given = {param.name: values.pop(param.name) for param in _PARAMETERS}
        if sys.platform == "win32":
            given["sources"] = tuple(path for word in given["sources"] for path in _matches(word))
        sources = SourceRequest(command=tuple(ctx.obj or ()), interaction=Terminal(), **given)
        if not values.get("check"):
            _spare_inputs(sources, values)
        values["sources"] = sources
        return super().invoke(ctx)

    def _program_in(self, words: list[str]) -> str | None:
        own = {flag for param in self.params for flag in param.opts}
        free = (word for previous, word in pairwise(["", *words]) if previous not in own)
        return next(filter(find_program, free), None)


_PARAMETERS = [
    click.Argument(
        ["sources"],
        nargs=-1,
        type=click.Path(readable=False),  # So that the shell completes file names.
        metavar="[SOURCE]...",
        help="A saved list, a folder, a client's config, a URL, example:NAME, - for standard "
        "input, or a server's command after --.",
    ),
    click.Option(
        ["--client", "clients"],
        multiple=True,
        metavar="NAME",
        shell_complete=complete_client,
        help="An installed client, such as cursor. Repeatable.",
    ),
    click.Option(
        ["--header", "headers"],
        multiple=True,
        metavar="'NAME: VALUE'",
        help="A header for a URL. Repeatable.",
    ),
    click.Option(
        ["--timeout"],
        type=Number(0, 86_400, min_open=True),
        default=int(SourceRequest.timeout),
        metavar="SECONDS",
        help="Time for a server to list its tools.",
    ),
]


def _matches(source: str) -> list[str]:
    """Expand `lists/*.json`, which the shells of Windows leave to the program."""
    from glob import glob

    is_pattern = "*" in source and "://" not in source
    found = glob(os.path.expanduser(source)) if is_pattern else []  # noqa: PTH111, PTH207
    return sorted(found) or [source]


def _spare_inputs(request: SourceRequest, values: dict[str, Any]) -> None:
    """Refuse an output that would replace a file that the command reads."""
    for name, (flag, renewed) in _OUTPUTS.items():
        if not (output := values.get(name)) or not Path(output).is_file():
            continue
        others = [value for key, value in values.items() if key not in (name, renewed)]
        items = [item for arg in others for item in (arg if isinstance(arg, tuple) else [arg])]
        inputs = [*map(Path, request.sources), *(item for item in items if isinstance(item, Path))]
        if any(os.path.exists(path) and path.samefile(output) for path in inputs):  # noqa: PTH110
            raise TooltaxError(
                f"{output}: is a source, and would be lost. Give {flag} another file."
            )
