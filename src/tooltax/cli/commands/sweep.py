from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from tooltax.cli import options, trials
from tooltax.cli.output import emit
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest

_MOST_TOOLS, _MOST_COUNTS, _HIGHEST_TARGET = 10_000, 20, 0.999


def _counts(text: str) -> tuple[int, ...]:
    words = text.replace(",", " ").split()
    counts = sorted({int(word) if word.isdecimal() and len(word) < 9 else 0 for word in words})
    if not (0 < len(counts) <= _MOST_COUNTS and counts[0] > 0 and counts[-1] <= _MOST_TOOLS):
        raise click.BadParameter(
            f"must be up to {_MOST_COUNTS} numbers from 1 to {_MOST_TOOLS}, such as 5,10,25.",
            param_hint="--counts",
        )
    return tuple(counts)


@click.command("sweep", cls=TakesSources)
@click.option(
    "--counts", default="5,10,25,50,100", metavar="N,N,...", help="The numbers of tools to try."
)
@click.option(
    "--questions",
    "--queries",
    type=options.PATH,
    metavar="FILE",
    help="Labelled requests, as for recall. Without it the model drafts them.",
)
@click.option(
    "--per-count",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Questions at each count [40, or one for every tool].",
)
@click.option(
    "--distractors",
    type=click.Choice(["nearest", "random"]),
    default="nearest",
    help="Which tools fill each list.",
)
@click.option(
    "--target", type=options.share, default="90%", metavar="SHARE", help="The accuracy to meet."
)
@click.option("--rerun/--no-rerun", default=True, help="Run the recommended count again.")
@options.policy_file
@trials.trial_options("tooltax-sweep")
def command(
    sources: SourceRequest,
    counts: str,
    questions: Path | None,
    per_count: int | None,
    distractors: Literal["nearest", "random"],
    target: float,
    rerun: bool,
    policy_file: Path | None,
    **shared: Any,
) -> None:
    """Measure how many tools a model can handle. No tool is ever called.

    With no SOURCE, the tools are those of example:shards. The endpoint comes from LLM_BASE_URL,
    LLM_API_KEY and LLM_MODEL, or from --model and its provider's key.

    \b
    Example:
      tooltax sweep --counts 5,10,25 -o sweep
      tooltax sweep github.json --questions requests.jsonl -o sweep
    """
    from tooltax._util.reading import read_text
    from tooltax.policy import Policy
    from tooltax.report.trials.sweep import report
    from tooltax.trials import SweepPlan, run_sweep

    sizes = _counts(counts)
    if target > _HIGHEST_TARGET:
        raise click.BadParameter("no interval can prove more than 99.9%.", param_hint="--target")
    trial = trials.TrialOptions(**shared)
    settings = trial.settings()
    policy_text = read_text(policy_file) if policy_file else ""
    base = Policy.parse(policy_text, str(policy_file))
    shards = sources.only("example:shards")
    sources = sources if sources.given else shards
    catalog = None if sources == shards else sources.read().catalog
    plan = SweepPlan(catalog, sizes, questions, per_count, distractors, target, base, rerun)
    if result := trial.run(partial(run_sweep, plan, settings)):
        made = report(
            result, plan, policy_text, trial.output, partial(trials.command_line, sources)
        )
        emit(made.save(trial.output, trial.form))
