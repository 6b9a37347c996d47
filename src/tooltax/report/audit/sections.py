"""The sections of an audit, and which of them the screen and Markdown show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tooltax._util.text import first_few, one_line, plural
from tooltax.audit import Audit, Finding, ToolMeasure, client_spending, verdict_on
from tooltax.report.audit import wording
from tooltax.report.document import (
    Cell,
    Command,
    Document,
    Gap,
    Heading,
    Item,
    Items,
    Part,
    Style,
    Styled,
    Table,
    Text,
    text_bar,
)
from tooltax.report.formats import dollars
from tooltax.report.terminal import to_text
from tooltax.report.unused import unused_parts

_SCREEN_LINES = 50
_TOP_SERVERS = 25
_SERVERS_WITH_SPACING = 18
_TOP_FINDINGS = 10
_FEWEST_FINDINGS = 3
_TOOLS_OF_A_FINDING = 15
_BAR_WIDTH = 14
_TOP_TOOLS = 3
_PARTS_SHOWN = 3
_SEVERITY_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow", "note": "dim"}


@dataclass(frozen=True)
class Detail:
    """What the user has asked to see in full."""

    tools: bool = False
    findings: bool = False
    verbose: bool = False


def screen_document(audit: Audit, detail: Detail) -> Document:
    """Fit the audit on one screen, unless the user asks for more.

    To fit, findings first shrink to a line each, and then the least of them go.
    """
    head = [
        *_opening(audit),
        Gap(),
        *_servers(audit, limit=None if detail.tools else _TOP_SERVERS),
        *(_every_tool(audit) if detail.tools else _heaviest_tools(audit)),
        *served_and_unused(audit, detail.tools),
    ]
    tail = [
        *(_recommendations(audit) if detail.findings and not audit.clients else ()),
        *_closing(audit, detail.verbose),
    ]

    def screen(findings: Iterator[Part], *, spaced: bool = True) -> Document:
        kept = [part for part in (*head, *findings, *tail) if spaced or not isinstance(part, Gap)]
        return Document(wording.headline(audit), kept, dense=True)

    def overflow(document: Document) -> int:
        return max(to_text(document).count("\n") - _SCREEN_LINES, 0)

    roomy = screen(_findings(audit, None if detail.findings else _TOP_FINDINGS))
    if detail != Detail() or not overflow(roomy):
        return roomy
    spaced = len(audit.servers) <= _SERVERS_WITH_SPACING
    shown = min(len(audit.findings), _TOP_FINDINGS)
    shown -= overflow(screen(_finding_rows(audit, shown), spaced=spaced))
    return screen(_finding_rows(audit, max(shown, _FEWEST_FINDINGS)), spaced=spaced)


def markdown_document(audit: Audit, detail: Detail) -> Document:
    parts = [
        *_opening(audit, wide=True),
        *_servers(audit, wide=True),
        *served_and_unused(audit, detail.tools),
        *_heaviest_table(audit, None if detail.tools else 10),
        *_findings(audit, None if detail.findings else 25),
        *_closing(audit, verbose=True),
    ]
    return Document(wording.headline(audit), parts)


def _opening(audit: Audit, *, wide: bool = False) -> Iterator[Part]:
    """Say what the tools cost as they load, and give each client its verdict."""
    if len(audit.clients) > 1:
        yield from (Gap(), _client_table(audit, wide))
    else:
        yield Text(wording.model_line(audit), "dim")
        yield from (Text(line, hanging=2) for line in wording.money_lines(audit))
    yield from verdicts(audit)
    if len(audit.clients) > 1:
        yield from (Gap(), Text(f"The tokens below are those of {audit.meter.model.id}.", "dim"))


def _client_table(audit: Audit, wide: bool) -> Table:
    rows: list[list[Cell]] = [
        [
            client.setup.profile.title,
            client.meter.model.id,
            f"{len(client.catalog):,}",
            "yes" if client.exposure.defers else "no",
            Styled(f"{client.up_front_tokens:,}", "bold"),
            "no price" if (cost := client_spending(client).cached) is None else dollars(cost),
        ]
        for client in audit.clients
    ]
    task = f"{plural(audit.meter.task.calls, 'call')}, cached"
    titles = ["client", "model", "tools", "defers", "up front", task]
    return Table([title.capitalize() for title in titles] if wide else titles, rows, "llrlrr", 0)


def verdicts(audit: Audit) -> Iterator[Part]:
    for client in audit.clients:
        sentence, purpose, command = verdict_on(client)
        yield from (Gap(), Text(sentence, "bold"))
        if command:
            yield from (Text(f"{purpose}:"), Command(command))


def _servers(audit: Audit, *, limit: int | None = None, wide: bool = False) -> Iterator[Part]:
    """Rank the servers by tokens, and name those that could not be read."""
    ranked = [measured for measured in audit.by_weight() if measured.server.status == "ok"]
    shown, most = ranked[:limit], max(ranked[0].tokens.total, 1)
    timed = any(measured.server.list_ms is not None for measured in shown)
    advice = {
        item.server: f"{item.action}: {item.reason}" if wide else item.action
        # A client's verdict is its advice.
        for item in (() if audit.clients else audit.recommendations)
    }
    rows = []
    for measured in shown:
        server, tokens = measured.server, measured.tokens.total
        row: list[Cell] = [server.name, f"{len(measured.tools):,}", f"{tokens:,}"]
        bar = Styled(text_bar(tokens / most, _BAR_WIDTH), "cyan")
        row.append(f"{measured.characters:,}" if wide else bar)
        if timed:
            row.append("" if server.list_ms is None else f"{server.list_ms:,.0f} ms")
        rows.append(
            [*row, measured.shape.words, *([advice.get(server.name, "")] if advice else [])]
        )
    columns = {"server": "l", "tools": "r", "tokens": "r"}
    columns |= {"characters": "r"} if wide else {"": "l"}
    columns |= {"lists in": "r"} if timed else {}
    columns |= {"shape": "l", "advice": "l"} if advice else {"shape": "l"}
    titles = [title.capitalize() if wide else title for title in columns]
    yield Table(titles, rows, "".join(columns.values()), 0)
    if rest := ranked[len(shown) :]:
        tokens = sum(measured.tokens.total for measured in rest)
        yield Text(f"and {len(rest):,} more, with {tokens:,} tokens (--tools shows all)", "dim")
    if len(shown) == 1 and not audit.clients and (hidden := audit.meter.overhead) and audit.tokens:
        yield Text(f"The provider adds {hidden:,} tokens to any request that has tools.", "dim")
    yield from (Text(problem, "yellow", hanging=2) for problem in audit.reading.problems())


def _heaviest_tools(audit: Audit) -> Iterator[Part]:
    """Show the heaviest tools that load up front, with where their tokens go."""
    tools = audit.heaviest_tools()
    if audit.clients:
        loaded = {tool.key for client in audit.clients for tool in client.exposure.full}
        tools = [measured for measured in tools if measured.tool.key in loaded]
    tools = tools[:_TOP_TOOLS]
    rows = [
        [
            measured.tool.key if len(audit.servers) > 1 else measured.tool.name,
            f"{measured.tokens.total:,}",
            parts,
        ]
        for measured, parts in zip(tools, _largest_parts(audit, tools, 2), strict=True)
    ]
    if rows:
        yield from (Gap(), Table(["heaviest tools", "tokens", "largest parts"], rows, "lrl", 0))


def _heaviest_table(audit: Audit, limit: int | None) -> Iterator[Part]:
    if tools := audit.heaviest_tools()[:limit]:
        rows = [
            [measured.tool.key, *_tool_figures(measured)[:4], parts]
            for measured, parts in zip(tools, _largest_parts(audit, tools), strict=True)
        ]
        header = ["Tool", "Tokens", "Name", "Description", "Schema", "Largest parts"]
        yield from (Heading("Heaviest tools"), Table(header, rows, "lrrrrl"))


def _every_tool(audit: Audit) -> Iterator[Part]:
    header = ["tool", "tokens", "name", "descr.", "schema", "params", "ops", "loose"]
    yield Gap()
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
            yield Text("Tokens by parameter:", "dim")
            for measured, own in zip(tools, audit.parameters(tools), strict=True):
                if own:
                    sizes = _sizes(sorted(own, key=lambda parameter: -parameter.tokens))
                    yield Text(f"{one_line(measured.tool.name, 80)}: {sizes}", indent=2, hanging=2)
            yield Gap()


def _largest_parts(
    audit: Audit, tools: Sequence[ToolMeasure], shown: int = _PARTS_SHOWN
) -> list[str]:
    return [
        _sizes(wording.tool_parts(measured, own)[:shown])
        for measured, own in zip(tools, audit.parameters(tools), strict=True)
    ]


def _sizes(parts: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{one_line(name, 60)} {tokens:,}" for name, tokens in parts)


def _tool_figures(measured: ToolMeasure) -> list[str]:
    tokens, shape = measured.tokens, measured.shape
    counts = (tokens.total, tokens.name, tokens.description, tokens.schema)
    return [f"{figure:,}" for figure in (*counts, shape.params, shape.operations, shape.loose)]


def served_and_unused(audit: Audit, all_tools: bool) -> Iterator[Part]:
    if audit.served:
        figure, *remarks = wording.served_lines(audit.served)
        yield from (Gap(), Text(figure, hanging=2))
        yield from (Text(line, "dim", indent=2) for line in remarks)
    if audit.unused:
        yield from (Gap(), *unused_parts(audit.unused, all_tools=all_tools))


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
    return Gap(), Heading(f"Findings: {wording.finding_counts(audit)}{more}")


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
    if advice := wording.recommendations(audit):
        yield from (Gap(), Heading("Recommendations, and the commands that test them"))
    for lines, command in advice:
        yield from (Text(line, hanging=4) for line in lines)
        yield Command(command)


def _closing(audit: Audit, verbose: bool) -> Iterator[Part]:
    yield Gap()
    yield from (Text(note, "yellow", hanging=2) for note in audit.review.notes)
    if verbose:
        yield from (Text(line, "dim", hanging=2) for line in wording.caveats(audit))
    else:
        yield Text("--verbose shows how this is counted, and what it assumes.", "dim")
    if step := wording.next_step(audit):
        advice, command = step
        yield Text(advice, "bold")
        if command:
            yield Command(command)
