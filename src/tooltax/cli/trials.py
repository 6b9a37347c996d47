"""Declares the options that `sweep` and `compare` share, runs a trial, and saves its reports."""

import sys
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tooltax._util.writing import write_atomically
from tooltax.cli import options
from tooltax.cli.options import Function
from tooltax.cli.output import emit, log_as_notices, notice

if TYPE_CHECKING:
    from tooltax.report.document import Document, Part
    from tooltax.trials import Observer, Settings

T = TypeVar("T")


def trial_options(folder: str) -> Callable[[Function], Function]:
    """Declare the options that make a `TrialOptions`."""
    declared: list[Callable[[Function], Function]] = [
        click.option(
            "--output",
            "-o",
            type=options.PATH,
            default=folder,
            metavar="DIR",
            help="For records and reports. What is there is resumed.",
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
        options.form(
            "text",
            "json",
            "markdown",
            "html",
            help="The form of what is printed. The folder gets every form.",
        ),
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

    def settings(self) -> "Settings":
        from tooltax.providers import Api, resolve_endpoint
        from tooltax.trials import Settings

        api = Api(self.api) if self.api else None
        endpoint = resolve_endpoint(self.model, api, self.base_url, needs_key=not self.dry_run)
        return Settings(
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

    def model_flags(self) -> list[str]:
        """Return the flags that send a suggested command to the same model."""
        from tooltax.sources import without_secrets

        url = self.base_url and without_secrets(self.base_url)
        given = {"--model": self.model, "--api": self.api, "--base-url": url, "--price": self.price}
        return [word for flag, value in given.items() if value for word in (flag, value)]


def run_with_progress(
    experiment: "Callable[[Observer], Coroutine[Any, Any, T]]", folder: Path
) -> T:
    import asyncio

    from tooltax.trials import Observer

    log_as_notices()
    try:
        with _progress() as progress:
            result = asyncio.run(experiment(Observer(notice, progress)))
    except KeyboardInterrupt:
        notice(f"Stopped. The runs so far are in {folder}: run the same command to go on.")
        raise
    if result is None:
        notice("Nothing was sent. Next: run this without --dry-run.")
    return result


def publish(
    trial: TrialOptions, document: "Document", data: object, steps: "Sequence[Part]"
) -> None:
    """Save the report in every form, as privately as the records, and print one of them."""
    from tooltax.report.document import Gap, Text
    from tooltax.report.formats import to_json
    from tooltax.report.markdown import to_markdown
    from tooltax.report.page import to_html

    forms = {
        "json": ("report.json", to_json(data) + "\n"),
        "markdown": ("report.md", to_markdown(document)),
        "html": ("report.html", to_html(document)),
    }
    for name, text in forms.values():
        write_atomically(trial.output / name, text, private=True)
    if trial.form == "text":
        page = Text(f"Charts and every run: {trial.output / 'report.html'}", "dim", hanging=2)
        emit(replace(document, parts=[*document.parts, Gap(), page, *steps]))
    else:
        emit(forms[trial.form][1])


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
