"""Declares the options that `sweep` and `compare` share, and runs a trial."""

import sys
from collections.abc import Callable, Container, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from tooltax._util.shell import quoted
from tooltax.cli import options
from tooltax.cli.options import Function
from tooltax.cli.output import log_as_notices, notice
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.trials import Observer, TrialSettings

T = TypeVar("T")

_MODEL_OPTIONS = ("model", "api", "base_url", "price")


def trial_options(folder: str) -> Callable[[Function], Function]:
    """Declare the options that make a `TrialOptions`."""
    declared: list[Callable[[Function], Function]] = [
        click.option(
            "--output",
            "-o",
            type=options.PATH,
            default=folder,
            metavar="DIR",
            help="The folder to write, or to resume.",
        ),
        click.option("--model", metavar="MODEL", help="The model. Overrides LLM_MODEL."),
        click.option(
            "--api",
            type=click.Choice(["openai-chat", "openai-responses", "anthropic"]),
            help="By default the model's own; openai-chat for a base URL.",
        ),
        click.option("--base-url", metavar="URL", help="The endpoint. Overrides LLM_BASE_URL."),
        options.price,
        click.option(
            "--max-cost",
            type=options.Number(min=0),
            metavar="DOLLARS",
            help="Stop at this cost [5].",
        ),
        click.option("--dry-run", is_flag=True, help="Show the estimated cost. Needs no key."),
        click.option(
            "--concurrency",
            type=click.IntRange(1, 256),
            metavar="N",
            help="Runs at a time [8; 1 on Ollama's and LM Studio's ports].",
        ),
        click.option(
            "--max-output-tokens",
            "max_tokens",
            type=click.IntRange(min=16),
            default=4096,
            metavar="N",
            help="The longest answer.",
        ),
        click.option(
            "--temperature",
            type=options.Number(0, 2),
            default=0,
            metavar="T",
            help="For models that take it.",
        ),
        click.option(
            "--seed",
            type=click.IntRange(min=0),
            default=0,
            metavar="N",
            help="Seeds every random draw.",
        ),
        options.form("text", "json", "markdown", "html"),
    ]
    return lambda command: reduce(lambda inner, option: option(inner), reversed(declared), command)


@dataclass(frozen=True)
class TrialOptions:
    output: Path
    model: str | None
    api: str | None
    base_url: str | None
    price: str | None
    max_cost: float | None
    dry_run: bool
    concurrency: int | None
    max_tokens: int
    temperature: float
    seed: int
    form: str

    def settings(self) -> "TrialSettings":
        from tooltax.providers import Api, resolve_endpoint
        from tooltax.trials import TrialSettings

        api = Api(self.api) if self.api else None
        endpoint = resolve_endpoint(self.model, api, self.base_url, needs_key=not self.dry_run)
        return TrialSettings(
            endpoint,
            self.output,
            self.seed,
            self.max_tokens,
            self.temperature,
            self.concurrency,
            self.price,
            self.max_cost,
            self.dry_run,
        )

    def run(self, trial: "Callable[[Observer], Coroutine[Any, Any, T | None]]") -> T | None:
        """Run a trial with a progress bar. A dry run gives None."""
        import asyncio

        from tooltax.trials import Observer

        log_as_notices()
        try:
            with _progress() as progress:
                result = asyncio.run(trial(Observer(notice, progress)))
        except KeyboardInterrupt:
            notice(f"Stopped. The runs so far are in {self.output}: run the same command to go on.")
            raise
        if result is None:
            notice("Nothing was sent. Next: run this without --dry-run.")
        return result


def _given_options(names: Container[str]) -> list[str]:
    """Return those of these options that the user typed, to repeat in a suggested command."""
    from tooltax.sources import without_secrets

    context = click.get_current_context()
    words = []
    for option in context.command.params:
        name = option.name or ""
        typed = context.get_parameter_source(name) == ParameterSource.COMMANDLINE
        if isinstance(option, click.Option) and name in names and typed:
            value = context.params[name]
            for item in value if option.multiple else [value]:
                words.append(option.opts[0])
                if not option.is_flag:
                    words.append(without_secrets(str(item)))
    return words


def with_repeats(sources: SourceRequest, repeats: int) -> str:
    """Write the running command again, with another number of repeats."""
    context = click.get_current_context()
    others = _given_options(context.params.keys() - {"repeats", *_MODEL_OPTIONS})
    return command_line(sources, context.command.name or "", *others, "--repeats", str(repeats))


def command_line(sources: SourceRequest, command: str, *words: str) -> str:
    """Write a command for the same model and sources as the one that is running."""
    model = _given_options(_MODEL_OPTIONS)
    if sources.timeout != SourceRequest.timeout:
        words += ("--timeout", f"{sources.timeout:g}")
    return f"{quoted('tooltax', command, *model, *words)} {sources.as_arguments}".rstrip()


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Show a bar from the first run on, after the estimate has been printed."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Runs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2)
    task = bar.add_task("")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield advance
    finally:
        bar.stop()
