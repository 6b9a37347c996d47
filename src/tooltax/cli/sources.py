"""The SOURCE... argument and its options, the same in every command."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from tooltax._util.programs import find_program
from tooltax._util.shell import quoted
from tooltax.cli.options import Number, complete_client
from tooltax.errors import TooltaxError

if TYPE_CHECKING:
    from tooltax.catalog import Server
    from tooltax.sources import Inventory, ProjectFile, Reading

# By parameter: its flag, and the input that it is meant to replace.
_OUTPUTS = {"output": ("-o", None), "write_baseline": ("--write-baseline", "baseline")}


@dataclass(frozen=True)
class SourceOptions:
    sources: tuple[str, ...] = field(default=(), repr=False)
    clients: tuple[str, ...] = ()
    headers: tuple[str, ...] = field(default=(), repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    timeout: float = 30

    @property
    def given(self) -> bool:
        """If no source is given, the installed clients are read."""
        return bool(self.sources or self.clients or self.command)

    @property
    def as_arguments(self) -> str:
        """For the end of a suggested command. A placeholder stands for what may be a secret."""
        from tooltax.sources import is_plain, without_secrets

        words = [without_secrets(source) for source in self.sources]
        words += [word for client in self.clients for word in ("--client", client)]
        words += ["--header", "HEADER"] if self.headers else []
        if self.command:
            words += ["--", *(self.command if is_plain(self.command) else ["COMMAND"])]
        return quoted(*words)

    def only(self, *sources: str) -> Self:
        """The same options for these sources alone: `options.only(old).read()`."""
        from tooltax.sources import is_url

        headers = self.headers if any(map(is_url, sources)) else ()
        return replace(self, sources=sources, clients=(), command=(), headers=headers)

    def inventory(self) -> "Inventory":
        """Launches nothing. On a terminal, asks about each project file that was merely found."""
        from tooltax.sources import SourceRequest, resolve

        request = SourceRequest(self.sources, self.clients, self.headers, self.command)
        return resolve(request).approve(_consent)

    def read(self, inventory: "Inventory | None" = None, *, quiet: bool = False) -> "Reading":
        """Lists every server, and prints `Reading.problems()` to standard error unless `quiet`.

        Pass an inventory to read it again without a second question.
        """
        from tooltax.cli.output import notice
        from tooltax.sources import read

        inventory = inventory or self.inventory()
        with _progress([spec.name for spec in inventory.live]) as on_done:
            reading = read(inventory, timeout=self.timeout, on_done=on_done)
        for line in () if quiet else reading.problems():
            notice(line)
        return reading


class TakesSources(click.Command):
    """A command with SOURCE... and its options, which it gets as `sources: SourceOptions`."""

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
        given = {each.name: values.pop(each.name) for each in _PARAMETERS}
        if sys.platform == "win32":
            given["sources"] = tuple(each for word in given["sources"] for each in _matches(word))
        sources = SourceOptions(command=tuple(ctx.obj or ()), **given)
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
        default=SourceOptions.timeout,
        metavar="SECONDS",
        help="Time for a server to list its tools.",
    ),
]


def _matches(source: str) -> list[str]:
    """The shells of Windows leave `lists/*.json` to the program."""
    from glob import glob

    is_pattern = "*" in source and "://" not in source
    found = glob(os.path.expanduser(source)) if is_pattern else []  # noqa: PTH111, PTH207
    return sorted(found) or [source]


def _spare_inputs(options: SourceOptions, values: dict[str, Any]) -> None:
    """No result replaces a file that the command reads."""
    for name, (flag, renewed) in _OUTPUTS.items():
        if not (output := values.get(name)) or not Path(output).is_file():
            continue
        others = [value for key, value in values.items() if key not in (name, renewed)]
        items = [item for each in others for item in (each if isinstance(each, tuple) else [each])]
        inputs = [*map(Path, options.sources), *(item for item in items if isinstance(item, Path))]
        if any(os.path.exists(path) and path.samefile(output) for path in inputs):  # noqa: PTH110
            raise TooltaxError(
                f"{output}: is a source, and would be lost. Give {flag} another file."
            )


def _consent(file: "ProjectFile") -> bool:
    from tooltax.cli.output import ask, can_ask

    return can_ask() and ask(f"{file.describe()}\nTrust this file and go ahead?")


@contextmanager
def _progress(names: list[str]) -> Iterator["Callable[[Server], None] | None"]:
    if not (names and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    from tooltax._util.text import one_line

    waiting = list(names)

    def line() -> Text:
        done = len(names) - len(waiting)
        return Text(one_line(f"Listing tools ({done}/{len(names)}): {', '.join(waiting)}", 76))

    def on_done(server: "Server") -> None:
        waiting.remove(server.name)
        status.update(line())

    with Console(stderr=True).status(line()) as status:
        yield on_done
