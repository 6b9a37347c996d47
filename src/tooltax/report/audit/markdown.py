"""An audit as Markdown, for an issue or a job summary."""

from collections.abc import Iterable

from tooltax._util.text import one_line
from tooltax.audit import Audit, Measurement
from tooltax.report.audit import wording
from tooltax.report.audit.text import Detail, milliseconds
from tooltax.report.formats import markdown_table, markdown_text
from tooltax.report.unused import unused_summary

_TOP_TOOLS = 10
_TOP_FINDINGS = 25


def audit_markdown(audit: Audit, detail: Detail) -> str:
    figures = audit.figures
    advice, command = wording.next_step(audit)
    sections = [
        f"## {markdown_text(wording.headline(figures))}",
        markdown_text(wording.model_line(figures)),
        _clients(figures),
        _servers(audit),
        _bullets(figures.reading.problems()),
        _bullets(wording.money_lines(figures)),
        _bullets(wording.served_lines(figures.served) if figures.served else []),
        _bullets(unused_summary(audit.unused)),
        _tools(figures, None if detail.tools else _TOP_TOOLS),
        _findings(audit, None if detail.findings else _TOP_FINDINGS),
        markdown_text(" ".join([wording.method_line(figures), *audit.review.notes])),
        markdown_text(advice),
        f"    {one_line(command)}" if command else "",
    ]
    return "\n\n".join(filter(None, sections))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def _clients(figures: Measurement) -> str:
    rows = [
        [
            each.setup.profile.title,
            each.meter.model.id,
            f"{each.full_tokens:,}",
            f"{each.up_front_tokens:,}",
            " ".join(wording.client_lines(each)),
        ]
        for each in figures.clients
    ]
    titles = ["Client", "Model", "Definitions", "Up front", "Notes"]
    return markdown_table(titles, rows, "llrrl") if rows else ""


def _servers(audit: Audit) -> str:
    advice = {each.server: f"{each.action}: {each.reason}" for each in audit.review.recommendations}
    rows = [
        [
            each.server.name,
            f"{len(each.tools):,}",
            f"{each.tokens.total:,}",
            f"{each.characters:,}",
            milliseconds(each.server.list_ms),
            each.shape.words,
            advice.get(each.server.name, ""),
        ]
        for each in audit.figures.by_weight()
        if each.server.status == "ok"
    ]
    header = ["Server", "Tools", "Tokens", "Characters", "List", "Shape", "Advice"]
    return markdown_table(header, rows, "lrrrrll")


def _tools(figures: Measurement, limit: int | None) -> str:
    rows = [
        [each.tool.key, *(f"{part:,}" for part in (each.tokens.total, *vars(each.tokens).values()))]
        for each in figures.heaviest_tools()[:limit]
    ]
    table = markdown_table(["Tool", "Tokens", "Name", "Description", "Schema"], rows, "lrrrr")
    return f"### Heaviest tools\n\n{table}" if rows else ""


def _findings(audit: Audit, limit: int | None) -> str:
    findings = audit.review.findings
    rows = [
        [each.severity, each.rule, each.server, each.message, wording.finding_fix(each)]
        for each in findings[:limit]
    ]
    cut = f" (the first {len(rows)})" if len(rows) < len(findings) else ""
    table = markdown_table(["Severity", "Rule", "Server", "Finding", "Fix"], rows, "lllll")
    return f"### Findings: {wording.findings_tally(audit.review)}{cut}\n\n{table}" if rows else ""
