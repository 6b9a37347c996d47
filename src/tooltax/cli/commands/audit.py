from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tooltax.cli import options
from tooltax.cli.output import emit, fail_gate, notice
from tooltax.cli.sources import SourceOptions, TakesSources
from tooltax.errors import TooltaxError, did_you_mean

if TYPE_CHECKING:
    from tooltax.audit import Audit
    from tooltax.report.audit.text import Detail
    from tooltax.report.terminal import Screen
    from tooltax.sources import Inventory

Format = Literal["text", "json", "markdown", "csv", "html", "sarif"]


@click.command("audit", cls=TakesSources)
@click.option(
    "--server", multiple=True, metavar="NAME", help="Audit only this server, in full. Repeatable."
)
@click.option("--tools", is_flag=True, help="Show every tool.")
@click.option("--findings", is_flag=True, help="Show every finding.")
@options.model
@options.calls
@click.option(
    "--cold-starts",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Calls of a task that find the cache expired.",
)
@options.price
@click.option("--live", is_flag=True, help="Ask the model's provider for the counts. Needs a key.")
@options.policy_file
@click.option("--unused", is_flag=True, help="Show the tools that the local histories never call.")
@click.option(
    "--usage",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="The same, from this usage log or history. Repeatable.",
)
@click.option(
    "--for",
    "targets",
    multiple=True,
    metavar="NAME",
    help="Report errors for this client or provider.",
)
@click.option("--check-stability", is_flag=True, help="Start live servers twice and compare.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note"]),
    help="Exit with 1 on a finding this severe.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=0),
    metavar="N",
    help="Exit with 1 above this many tokens.",
)
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Accept the findings in this file."
)
@click.option(
    "--write-baseline", type=options.PATH, metavar="FILE", help="Save today's findings as accepted."
)
@options.form("text", "json", "markdown", "csv", "html", "sarif")
@options.output
def command(
    sources: SourceOptions,
    server: tuple[str, ...],
    tools: bool,
    findings: bool,
    model: str | None,
    calls: int,
    cold_starts: int,
    price: str | None,
    live: bool,
    policy_file: Path | None,
    unused: bool,
    usage: tuple[Path, ...],
    targets: tuple[str, ...],
    check_stability: bool,
    fail_on: Literal["error", "warning", "note"] | None,
    max_tokens: int | None,
    baseline: Path | None,
    write_baseline: Path | None,
    form: Format,
    output: Path | None,
) -> None:
    """Show what the tools cost in tokens and money, their shape, and what will break.

    With no source, each installed client is audited apart.

    \b
    Examples:
      tooltax audit example:orders example:shards example:home
      tooltax audit --client cursor --model gpt-5.5
      tooltax audit -- npx -y @playwright/mcp
      tooltax audit tools.json --fail-on error --max-tokens 20000
    """
    from tooltax.audit import Audit, AuditInput, Baseline, measure, review
    from tooltax.cost import Meter
    from tooltax.providers import resolve_endpoint
    from tooltax.report.audit.text import Detail

    given = [("--model", model), ("--policy", policy_file), *(("--for", each) for each in targets)]
    flags = [word for flag, value in given if value for word in (flag, str(value))]
    flags += ["--check-stability"] * check_stability
    policy = None
    if policy_file:
        from tooltax.policy import Policy

        policy = Policy.load(policy_file)
        model = model or policy.audit.model
    if targets:
        from tooltax.audit import parse_targets

        targets = parse_targets(targets)
    accepted = Baseline.load(baseline) if baseline else None
    endpoint = resolve_endpoint(model) if live else None
    meter = Meter(
        endpoint.model if endpoint else model, price=price, calls=calls, cold_starts=cold_starts
    )
    if slip := meter.model.near_miss:
        notice(f"{meter.model.id} is not a known model. Did you mean {slip}?")
    inventory = _only(sources.inventory(), server)
    reading = sources.read(inventory, quiet=form == "text" and output is None)
    if endpoint and (caution := meter.ask_provider(reading.catalog, endpoint)):
        notice(caution)
    figures = measure(reading, meter, policy)
    meter = figures.meter
    context = AuditInput(
        reading.catalog,
        live=live,
        setups=reading.setups,
        meter=meter,
        targets=targets,
        settings=policy.audit if policy else None,
        second_listing=sources.read(inventory, quiet=True).catalog if check_stability else None,
        sources=sources.as_arguments,
        flags=tuple(flags),
    )
    found = review(context)
    if write_baseline:
        accepted = Baseline.of(found.findings)
        accepted.save(write_baseline)
        notice(f"Wrote {write_baseline}. Commit it, and pass it as --baseline.")
    found = accepted.apply(found) if accepted else found
    audit = Audit(figures, found, context.sources, policy_file, flags=context.flags)
    if unused or usage:
        from tooltax.audit import find_unused

        idle = find_unused(reading.catalog, reading.setups, meter, usage)
        audit = replace(audit, unused=idle)
    emit(_report(audit, form, Detail(tools or bool(server), findings or bool(server))), output)
    if reasons := audit.failed_gates(fail_on, max_tokens):
        fail_gate(reasons)


def _only(inventory: "Inventory", names: tuple[str, ...]) -> "Inventory":
    """The others are not even launched."""
    if not names:
        return inventory
    members = {member.name: member for member in inventory.members}
    for name in names:
        if name not in members:
            hint = did_you_mean(name, members) or f" There are: {', '.join(list(members)[:25])}."
            raise TooltaxError(f"No server is named {name!r}.{hint}")
    setups = [each for each in inventory.setups if set(names) & set(each.servers or names)]
    chosen = tuple(member for name, member in members.items() if name in names)
    return replace(inventory, members=chosen, setups=tuple(setups))


def _report(audit: "Audit", form: Format, detail: "Detail") -> "str | Screen":
    from tooltax.report.audit.data import audit_csv, audit_data
    from tooltax.report.audit.markdown import audit_markdown
    from tooltax.report.audit.text import audit_screen
    from tooltax.report.formats import to_json

    match form:
        case "text":
            return audit_screen(audit, detail)
        case "json":
            return to_json(audit_data(audit))
        case "markdown":
            return audit_markdown(audit, detail)
        case "csv":
            return audit_csv(audit)
        case "html":
            from tooltax.report.audit.html import audit_html

            return audit_html(audit)
        case "sarif":
            from tooltax.report.sarif import to_sarif

            reading = audit.figures.reading
            configs = {
                name: configured.entry.file
                for setup in reading.setups
                for name, configured in (setup.servers or {}).items()
            }
            return to_sarif(audit.review, reading.catalog, configs)
