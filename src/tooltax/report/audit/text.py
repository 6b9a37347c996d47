"""An audit for the terminal: one screen, unless the user asks for more."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltax._util.text import first_few, one_line, plural
from tooltax.audit import Audit, Finding, Measurement, Review, ToolMeasure
from tooltax.report.audit import wording
from tooltax.report.terminal import Cell, Screen, Style, Styled, bar
from tooltax.report.unused import add_unused

SCREEN_LINES = 50

_TOP_SERVERS = 25
_SERVERS_WITH_SPACING = 18
_TOP_TOOLS = 3
_TOP_FINDINGS = 10
_FEWEST_FINDINGS = 3
_TOOLS_OF_A_FINDING = 15
_BAR_WIDTH = 14
_SEVERITY_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow", "note": "dim"}


@dataclass(frozen=True)
class Detail:
    """What to show in full."""

    tools: bool = False
    findings: bool = False


def audit_screen(audit: Audit, detail: Detail) -> Screen:
    """To fit, findings first shrink to a line each, and then the least of them go."""
    roomy = _screen(audit, detail, terse=False)
    if detail.tools or detail.findings or not _overflow(roomy):
        return roomy
    top = min(len(audit.review.findings), _TOP_FINDINGS)
    top -= _overflow(_screen(audit, detail, terse=True))
    return _screen(audit, detail, terse=True, top=max(top, _FEWEST_FINDINGS))


def _overflow(screen: Screen) -> int:
    return max(screen.render().count("\n") - SCREEN_LINES, 0)


def _screen(audit: Audit, detail: Detail, *, terse: bool, top: int = _TOP_FINDINGS) -> Screen:
    figures, screen = audit.figures, Screen()
    spaced = not terse or len(figures.servers) <= _SERVERS_WITH_SPACING
    screen.line(wording.headline(figures), "bold")
    screen.line(wording.model_line(figures), "dim")
    _clients(screen, figures)
    if spaced or len(figures.clients) > 1:
        screen.line()
    _servers(screen, audit, everything=detail.tools)
    for problem in figures.reading.problems():
        screen.line(problem, "yellow", hanging=2)
    if spaced:
        screen.line()
    if detail.tools:
        _every_tool(screen, figures)
    elif heaviest := figures.heaviest_tools()[:_TOP_TOOLS]:
        named = (f"{_label(each, figures)} ({each.tokens.total:,})" for each in heaviest)
        screen.line(f"Heaviest: {', '.join(named)}", hanging=2)
    _paragraph(screen, wording.money_lines(figures))
    if figures.served:
        _paragraph(screen, wording.served_lines(figures.served))
    if audit.unused:
        screen.line()
        add_unused(screen, audit.unused, every_tool=detail.tools)
    if spaced and audit.review.findings:
        screen.line()
    _findings(screen, audit.review, None if detail.findings else top, terse=terse)
    if detail.findings:
        _recommendations(screen, audit.review)
    if spaced:
        screen.line()
    screen.line(" ".join([wording.method_line(figures), *audit.review.notes]), "dim")
    advice, command = wording.next_step(audit)
    screen.line(advice, "bold")
    if command:
        screen.command(command)
    return screen


def _paragraph(screen: Screen, lines: Sequence[str]) -> None:
    screen.line(lines[0], hanging=2)
    for line in lines[1:]:
        screen.line(line, "dim", indent=2)


def _clients(screen: Screen, figures: Measurement) -> None:
    if client := wording.sole_client(figures):
        screen.line(" ".join(wording.client_lines(client)), "dim")
        return
    rows = [
        [
            each.setup.profile.title,
            each.meter.model.id,
            f"{len(each.catalog.servers):,}",
            f"{len(each.catalog):,}",
            f"{each.full_tokens:,}",
            Styled(f"{each.up_front_tokens:,}", "bold"),
            "yes" if each.exposure.defers else "no",
        ]
        for each in figures.clients
    ]
    if rows:
        screen.line()
    titles = ["client", "model", "servers", "tools", "definitions", "up front", "defers"]
    screen.table(titles, rows, "llrrrrl")
    for each in figures.clients:
        screen.line(" ".join(wording.client_lines(each)), "dim", hanging=2)


def _servers(screen: Screen, audit: Audit, *, everything: bool) -> None:
    listed = [each for each in audit.figures.by_weight() if each.server.status == "ok"]
    shown = listed if everything else listed[:_TOP_SERVERS]
    advice = {each.server: each.action for each in audit.review.recommendations}
    timed = any(each.server.list_ms is not None for each in shown)
    most = max(listed[0].tokens.total, 1)
    rows: list[list[Cell]] = [
        [
            each.server.name,
            f"{len(each.tools):,}",
            f"{each.tokens.total:,}",
            Styled(bar(each.tokens.total / most, _BAR_WIDTH), "cyan"),
            *([milliseconds(each.server.list_ms)] if timed else []),
            each.shape.words,
            advice.get(each.server.name, ""),
        ]
        for each in shown
    ]
    header = ["server", "tools", "tokens", "", *(["list"] if timed else []), "shape", "advice"]
    screen.table(header, rows, "lrrlrll" if timed else "lrrlll")
    if rest := listed[len(shown) :]:
        tokens = sum(each.tokens.total for each in rest)
        screen.line(f"and {len(rest):,} more, with {tokens:,} tokens (--tools shows all)", "dim")


def milliseconds(time: float | None) -> str:
    return "" if time is None else f"{time:,.0f} ms"


def _every_tool(screen: Screen, figures: Measurement) -> None:
    header = ["tool", "tokens", "name", "descr.", "schema", "params", "ops", "loose"]
    for server in figures.by_weight():
        if not server.tools:
            continue
        rows = [
            [each.tool.name, *(f"{figure:,}" for figure in _tool_figures(each))]
            for each in sorted(server.tools, key=lambda each: -each.tokens.total)
        ]
        screen.line(one_line(server.server.name), "bold")
        screen.line(
            f"{server.characters:,} characters, {server.description_characters:,} of them "
            f"descriptions. Instructions: {plural(server.instruction_tokens, 'token')}.",
            "dim",
        )
        screen.table(header, rows, "lrrrrrrr")
        screen.line()


def _tool_figures(each: ToolMeasure) -> tuple[int, ...]:
    tokens, shape = each.tokens, each.shape
    parts = (tokens.name, tokens.description, tokens.schema)
    return (tokens.total, *parts, shape.params, shape.operations, shape.loose)


def _label(each: ToolMeasure, figures: Measurement) -> str:
    return one_line(each.tool.key if len(figures.servers) > 1 else each.tool.name, 60)


def _findings(screen: Screen, review: Review, limit: int | None, *, terse: bool) -> None:
    if not review.findings:
        return
    shown = review.findings[:limit]
    more = " (--findings shows all, with fixes)" if terse or shown != review.findings else ""
    screen.line(f"Findings: {wording.findings_tally(review)}{more}", "bold")
    if terse:
        screen.table(None, [_finding_row(finding) for finding in shown], "llr")
        return
    for finding in shown:
        title = f"{finding.severity} [{finding.rule}] {one_line(finding.server, 60)}"
        screen.line(title, _SEVERITY_STYLES[finding.severity])
        screen.line(finding.message, indent=2)
        if limit is None and not all(name in finding.message for name in finding.tools):
            screen.line(_tools_line(finding), "dim", indent=2, hanging=2)
        screen.line(f"Fix: {wording.finding_fix(finding)}", indent=2)


def _tools_line(finding: Finding) -> str:
    names = first_few([one_line(name, 60) for name in finding.tools], _TOOLS_OF_A_FINDING)
    more = " (--format json has all)" if len(finding.tools) > _TOOLS_OF_A_FINDING else ""
    return f"Tools: {names}{more}"


def _finding_row(finding: Finding) -> list[Cell]:
    where = f"{finding.server}: " if finding.server else ""
    return [
        Styled(finding.severity, _SEVERITY_STYLES[finding.severity]),
        f"{where}{finding.message}",
        Styled(f"-{finding.tokens_saved:,}" if finding.tokens_saved > 0 else "", "green"),
    ]


def _recommendations(screen: Screen, review: Review) -> None:
    screen.line()
    screen.line("Recommendations, and the commands that test them", "bold")
    by_command: dict[str, list[str]] = {}
    for each in review.recommendations:
        advice = f"{one_line(each.server, 60)}: {each.action} ({each.reason})"
        by_command.setdefault(each.command, []).append(advice)
    for command, lines in by_command.items():
        screen.line("\n".join(lines), hanging=4)
        screen.command(command)
