from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from tooltax.cli import options, trials
from tooltax.cli.output import emit, fail_gate
from tooltax.cli.sources import TakesSources
from tooltax.sources import SourceRequest

if TYPE_CHECKING:
    from tooltax.policy import Access


@click.command("compare", cls=TakesSources)
@click.option(
    "--tasks",
    type=options.PATH,
    metavar="FILE",
    help="A task file. The examples have their own; for others the model drafts one.",
)
@click.option(
    "--conditions",
    metavar="A,B,...",
    help="Of static, brief, named, progressive, hybrid, provider, compact, results=TOKENS, a "
    "policy file, primitive, 4, 2, 1. The decision is on the last against the first "
    "[static,progressive,hybrid].",
)
@click.option("--against", metavar="SOURCE", help="Another version, as the baseline.")
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Runs of each task. A larger number extends the folder [5, or more for few tasks].",
)
@click.option(
    "--max-turns", type=click.IntRange(2, 200), default=8, metavar="N", help="Model calls in a run."
)
@click.option(
    "--allow",
    multiple=True,
    metavar="TOOL",
    help="Let the model really call this write. Repeatable.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["regression"]),
    help="Exit with 1 if a condition is worse than its baseline.",
)
@click.option(
    "--show-results", "results", is_flag=True, help="Put tools' results and answers in the reports."
)
@click.option(
    "--way",
    type=click.Choice(["deferred", "meta", "growing"]),
    help="How hidden tools are loaded. By default, as suits the model.",
)
@options.policy_file
@options.access
@trials.trial_options("tooltax-compare")
def command(
    sources: SourceRequest,
    tasks: Path | None,
    conditions: str | None,
    against: str | None,
    repeats: int | None,
    max_turns: int,
    allow: tuple[str, ...],
    fail_on: Literal["regression"] | None,
    results: bool,
    way: Literal["deferred", "meta", "growing"] | None,
    policy_file: Path | None,
    access: "Access | None",
    **shared: Any,
) -> None:
    """Decide whether to adopt a cut, on a real model. Writes to real servers are withheld.

    The endpoint comes from LLM_BASE_URL, LLM_API_KEY and LLM_MODEL, or from --model and its
    provider's key.

    \b
    Example:
      tooltax compare example:orders -o compare
      tooltax compare mcp.json --conditions static,brief -o brief
      tooltax compare example:home --conditions primitive,4,2,1 -o cuts
      tooltax compare mcp.json --tasks tasks.toml --conditions static,tooltax.toml
    """
    from tooltax.policy import Policy
    from tooltax.report.trials.compare import report
    from tooltax.trials import ComparePlan, run_comparison

    trial = trials.TrialOptions(**shared)
    settings = trial.settings()
    if conditions is None:
        conditions = "static" if against else "static,progressive,hybrid"
    plan = ComparePlan(
        sources.inventory(),
        tuple(filter(None, map(str.strip, conditions.split(",")))),
        tasks,
        against=sources.only(against).inventory() if against else None,
        policy=Policy.load(policy_file) if policy_file else Policy(access="read-write"),
        access=access,
        way=way,
        allow=allow,
        repeats=repeats,
        max_turns=max_turns,
        timeout=sources.timeout,
    )
    if result := trial.run(partial(run_comparison, plan, settings)):
        made = report(result, results, partial(trials.with_repeats, sources))
        emit(made.save(trial.output, trial.form))
        if fail_on and (reasons := result.regressions()):
            fail_gate(reasons)
