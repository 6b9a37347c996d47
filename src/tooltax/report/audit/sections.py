"""The sections of an audit, and which of them the screen, Markdown and the page show."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from tooltax._util.text import first_few, one_line, plural
from tooltax.audit import Audit, Finding, ToolMeasure
from tooltax.report.audit import wording
from tooltax.report.audit.data import server_data
from tooltax.report.document import (
    Cell,
    Command,
    Document,
    Fold,
    Gap,
    Heading,
    Item,
    Items,
    Part,
    Style,
    Styled,
    Table,
    Text,
    Widget,
    text_bar,
)
from tooltax.report.terminal import to_text
from tooltax.report.unused import unused_parts

_SCREEN_LINES = 50
_TOP_SERVERS = 25
_SERVERS_WITH_SPACING = 18
_TOP_FINDINGS = 10
_FEWEST_FINDINGS = 3
_TOOLS_OF_A_FINDING = 15
_BAR_WIDTH = 14
_SEVERITY_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow", "note": "dim"}


def screen_document(audit: Audit, all_tools: bool, all_findings: bool) -> Document:
    """Fit the audit on one screen, unless the user asks for more.

    To fit, findings first shrink to a line each, and then the least of them go.
    """

    def screen(findings: Iterator[Part], *, spaced: bool = True) -> Document:
        parts = [
            *_opening(audit),
            Gap(),
            *_servers(audit, limit=None if all_tools else _TOP_SERVERS),
            Gap(),
            *(_every_tool(audit) if all_tools else _heaviest_line(audit)),
            *_money(audit),
            *_served_and_unused(audit, all_tools),
            *findings,
            *(_recommendations(audit) if all_findings else ()),
            *_closing(audit),
        ]
        kept = [part for part in parts if spaced or not isinstance(part, Gap)]
        return Document(wording.headline(audit), kept, dense=True)

    def overflow(document: Document) -> int:
        return max(to_text(document).count("\n") - _SCREEN_LINES, 0)

    roomy = screen(_findings(audit, None if all_findings else _TOP_FINDINGS))
    if all_tools or all_findings or not overflow(roomy):
        return roomy
    spaced = len(audit.servers) <= _SERVERS_WITH_SPACING
    shown = min(len(audit.findings), _TOP_FINDINGS)
    shown -= overflow(screen(_finding_rows(audit, shown), spaced=spaced))
    return screen(_finding_rows(audit, max(shown, _FEWEST_FINDINGS)), spaced=spaced)


def markdown_document(audit: Audit, all_tools: bool, all_findings: bool) -> Document:
    parts = [
        *_opening(audit, wide=True),
        *_servers(audit, wide=True),
        *_money(audit),
        *_served_and_unused(audit, all_tools),
        *_heaviest_table(audit, None if all_tools else 10),
        *_findings(audit, None if all_findings else 25),
        *_closing(audit),
    ]
    return Document(wording.headline(audit), parts)


def page_document(audit: Audit) -> Document:
    meter = audit.meter
    data = {
        "tokens": audit.tokens,
        "servers": [server_data(server) for server in audit.servers],
        "tiers": [asdict(tier) for tier in meter.prices.tiers] if meter.prices else [],
        "deferral": asdict(audit.deferral),
        **asdict(meter.task),
    }
    items = [_finding_item(finding, len(finding.tools)) for finding in audit.findings]
    rest = items[_TOP_FINDINGS:]
    parts: list[Part] = [
        *_opening(audit, wide=True),
        *_served_and_unused(audit, all_tools=False),
        Widget("audit/treemap.html", stylesheet="audit/page.css"),
        *_servers(audit, wide=True),
        Heading("Cost of a task"),
        Widget("audit/calculator.html"),
        Text(f"Deferred assumes {audit.deferral}. {wording.CACHING_CAVEAT}", "dim"),
        Heading(f"Findings: {wording.findings_tally(audit) or 'none'}"),
        Items(items[:_TOP_FINDINGS]),
        *([Fold(f"{len(rest):,} more", [Items(rest)], "dim")] if rest else []),
        Heading("Tools"),
        Widget("audit/tools.html"),
        *_recommendations(audit),
        Text(wording.method_line(audit), "dim"),
        Widget("audit/script.html", data),
    ]
    return Document(wording.headline(audit), parts)


def _opening(audit: Audit, *, wide: bool = False) -> Iterator[Part]:
    """Say which model the figures are for, and what each client loads."""
    yield Text(wording.model_line(audit), "dim")
    if client := wording.sole_client(audit):
        yield Text(wording.client_line(client), "dim")
    elif audit.clients:
        rows: list[list[Cell]] = [
            [
                client.setup.profile.title,
                client.meter.model.id,
                f"{len(client.catalog.servers):,}",
                f"{len(client.catalog):,}",
                f"{client.full_tokens:,}",
                Styled(f"{client.up_front_tokens:,}", "bold"),
                "yes" if client.exposure.defers else "no",
            ]
            for client in audit.clients
        ]
        titles = ["client", "model", "servers", "tools", "definitions", "up front", "defers"]
        yield Gap()
        yield Table(
            [title.capitalize() for title in titles] if wide else titles, rows, "llrrrrl", 0
        )
        yield from (Text(wording.client_line(client), "dim", hanging=2) for client in audit.clients)


def _servers(audit: Audit, *, limit: int | None = None, wide: bool = False) -> Iterator[Part]:
    """Rank the servers by tokens, and name those that could not be read."""
    ranked = [measured for measured in audit.by_weight() if measured.server.status == "ok"]
    shown, most = ranked[:limit], max(ranked[0].tokens.total, 1)
    timed = any(measured.server.list_ms is not None for measured in shown)
    advice = {
        item.server: f"{item.action}: {item.reason}" if wide else item.action
        for item in audit.recommendations
    }
    rows = []
    for measured in shown:
        server, tokens = measured.server, measured.tokens.total
        row: list[Cell] = [server.name, f"{len(measured.tools):,}", f"{tokens:,}"]
        bar = Styled(text_bar(tokens / most, _BAR_WIDTH), "cyan")
        row.append(f"{measured.characters:,}" if wide else bar)
        if timed:
            row.append("" if server.list_ms is None else f"{server.list_ms:,.0f} ms")
        rows.append([*row, measured.shape.words, advice.get(server.name, "")])
    columns = {"server": "l", "tools": "r", "tokens": "r"}
    columns |= {"characters": "r"} if wide else {"": "l"}
    columns |= {"list": "r"} if timed else {}
    columns |= {"shape": "l", "advice": "l"}
    titles = [title.capitalize() if wide else title for title in columns]
    yield Table(titles, rows, "".join(columns.values()), 0)
    if rest := ranked[len(shown) :]:
        tokens = sum(measured.tokens.total for measured in rest)
        yield Text(f"and {len(rest):,} more, with {tokens:,} tokens (--tools shows all)", "dim")
    yield from (Text(problem, "yellow", hanging=2) for problem in audit.reading.problems())


def _heaviest_line(audit: Audit) -> Iterator[Part]:
    def label(measured: ToolMeasure) -> str:
        name = measured.tool.key if len(audit.servers) > 1 else measured.tool.name
        return f"{one_line(name, 60)} ({measured.tokens.total:,})"

    if heaviest := audit.heaviest_tools()[:3]:
        yield Text(f"Heaviest: {', '.join(map(label, heaviest))}", hanging=2)


def _heaviest_table(audit: Audit, limit: int | None) -> Iterator[Part]:
    if heaviest := audit.heaviest_tools()[:limit]:
        rows = [[measured.tool.key, *_tool_figures(measured)[:4]] for measured in heaviest]
        yield Heading("Heaviest tools")
        yield Table(["Tool", "Tokens", "Name", "Description", "Schema"], rows, "lrrrr")


def _every_tool(audit: Audit) -> Iterator[Part]:
    header = ["tool", "tokens", "name", "descr.", "schema", "params", "ops", "loose"]
    for server in audit.by_weight():
        if tools := sorted(server.tools, key=lambda measured: -measured.tokens.total):
            yield Heading(one_line(server.server.name))
            yield Text(
                f"{server.characters:,} characters, {server.description_characters:,} of them "
                f"descriptions. Instructions: {plural(server.instruction_tokens, 'token')}.",
                "dim",
            )
            rows = [[measured.tool.name, *_tool_figures(measured)] for measured in tools]
            yield from (Table(header, rows, "lrrrrrrr", 0), Gap())


def _tool_figures(measured: ToolMeasure) -> list[str]:
    tokens, shape = measured.tokens, measured.shape
    counts = (tokens.total, tokens.name, tokens.description, tokens.schema)
    return [f"{figure:,}" for figure in (*counts, shape.params, shape.operations, shape.loose)]


def _money(audit: Audit) -> Iterator[Part]:
    return _qualified(wording.money_lines(audit))


def _served_and_unused(audit: Audit, all_tools: bool) -> Iterator[Part]:
    if audit.served:
        yield from _qualified(wording.served_lines(audit.served))
    if audit.unused:
        yield from (Gap(), *unused_parts(audit.unused, all_tools=all_tools))


def _qualified(lines: Sequence[str]) -> Iterator[Part]:
    """Show a figure, and under it the lines that qualify it."""
    yield Text(lines[0], hanging=2)
    yield from (Text(line, "dim", indent=2) for line in lines[1:])


def _findings(audit: Audit, limit: int | None) -> Iterator[Part]:
    if shown := audit.findings[:limit]:
        yield from _findings_heading(audit, complete=len(shown) == len(audit.findings))
        tools = _TOOLS_OF_A_FINDING if limit is None else 0
        yield Items([_finding_item(finding, tools) for finding in shown])


def _finding_rows(audit: Audit, limit: int) -> Iterator[Part]:
    rows: list[list[Cell]] = [
        [
            Styled(finding.severity, _SEVERITY_STYLES[finding.severity]),
            f"{finding.server}: {finding.message}" if finding.server else finding.message,
            Styled(f"-{finding.tokens_saved:,}" if finding.tokens_saved > 0 else "", "green"),
        ]
        for finding in audit.findings[:limit]
    ]
    if rows:
        yield from (*_findings_heading(audit, complete=False), Table(None, rows, "llr", 0))


def _findings_heading(audit: Audit, *, complete: bool) -> tuple[Part, ...]:
    more = "" if complete else " (--findings shows all, with fixes)"
    return Gap(), Heading(f"Findings: {wording.findings_tally(audit)}{more}")


def _finding_item(finding: Finding, tools_shown: int) -> Item:
    details = []
    if tools_shown and not all(name in finding.message for name in finding.tools):
        names = first_few([one_line(name, 60) for name in finding.tools], tools_shown)
        more = " (--format json has all)" if len(finding.tools) > tools_shown else ""
        details.append([Styled(f"Tools: {names}{more}", "dim")])
    saves = f" Saves {plural(finding.tokens_saved, 'token')}." if finding.tokens_saved > 0 else ""
    details.append([Styled(f"Fix: {finding.fix}{saves}")])
    title = f"{finding.severity} [{finding.rule}] {one_line(finding.server, 60)}"
    return Item(Styled(title, _SEVERITY_STYLES[finding.severity]), finding.message, details)


def _recommendations(audit: Audit) -> Iterator[Part]:
    yield from (Gap(), Heading("Recommendations, and the commands that test them"))
    by_command: dict[str, list[Part]] = {}
    for advice in audit.recommendations:
        line = f"{one_line(advice.server, 60)}: {advice.action} ({advice.reason})"
        by_command.setdefault(advice.command, []).append(Text(line, hanging=4))
    for command, lines in by_command.items():
        yield from (*lines, Command(command))


def _closing(audit: Audit) -> Iterator[Part]:
    advice, command = wording.next_step(audit)
    yield from (Gap(), Text(wording.method_line(audit), "dim"), Text(advice, "bold"))
    if command:
        yield Command(command)
