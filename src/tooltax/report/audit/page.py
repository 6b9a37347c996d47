"""An audit as a page to pass on. It names no path of the machine that made it."""

import re
from collections.abc import Iterator
from dataclasses import asdict

from tooltax._util.text import first_few, one_line
from tooltax.audit import Audit, Spending, spendings
from tooltax.catalog import Json
from tooltax.report.audit import wording
from tooltax.report.audit.sections import served_and_unused, verdicts
from tooltax.report.document import Command, Document, Fold, Heading, Part, Text, Widget
from tooltax.report.formats import dollars, percent

# One person who runs ten tasks on each of twenty working days. The reader can change it.
_TASKS_A_MONTH = 200
_TOOLS_OF_A_FINDING = 15
_FOLDERS = re.compile(r"(?<![\w:/.])(?:~|\.\.?|[A-Za-z]:)?[/\\](?:[^/\\\n:'\"]+[/\\])+")


def page_document(audit: Audit) -> Document:
    ways, servers = spendings(audit), _servers(audit)
    task = audit.meter.task
    calculator = {
        "ways": [_figures(way) for way in ways],
        "inputs": {"tasks": _TASKS_A_MONTH, "calls": task.calls, "cold_starts": task.cold_starts},
    }
    parts: list[Part] = [
        *([Text(wording.model_line(audit), "dim")] if len(audit.clients) < 2 else []),
        *verdicts(audit),
        *(Text(_without_folders(problem), "yellow") for problem in audit.reading.problems()),
        Heading("What the definitions cost"),
        Widget("audit/calculator.html", calculator, stylesheet="audit/page.css"),
        *served_and_unused(audit, all_tools=False),
        Heading("Servers, the heaviest first"),
        Text(f"Tokens are those of {audit.meter.model.id}, with every tool loaded.", "dim"),
        Widget("audit/servers.html", {"servers": servers}),
        Widget("audit/findings.html", {"findings": _findings(audit)}),
        Widget("audit/tools.html", {"tools": _tools(audit)}),
        *(() if audit.clients else _recommendations(audit)),  # A client has its verdict.
        Fold("How this is counted", _caveats(audit), "dim", open=True),
        Widget("audit/script.html", {"ways": [_arithmetic(way) for way in ways]}),
    ]
    return Document(wording.headline(audit), parts)


def _figures(way: Spending) -> Json:
    """Give the calculator's first answers, for a reader without scripts."""

    def times(amount: float | None, factor: float) -> str:
        return "no price" if amount is None else dollars(amount * factor)

    return {
        "title": way.title,
        "model": way.meter.model.id,
        "load": way.load,
        "tiers": way.meter.prices.tiers if way.meter.prices else (),
        "request": times(way.cached, 1 / way.task.calls),
        "task": times(way.cached, 1),
        "month": times(way.cached, _TASKS_A_MONTH),
        "uncached": times(way.uncached, _TASKS_A_MONTH),
    }


def _arithmetic(way: Spending) -> Json:
    return asdict(way.load) | {
        "model": way.meter.model.id,
        "cache_minimum": way.task.cache_minimum,
        "tiers": [asdict(tier) for tier in way.meter.prices.tiers] if way.meter.prices else [],
    }


def _servers(audit: Audit) -> list[Json]:
    ranked = [measured for measured in audit.by_weight() if measured.server.status == "ok"]
    total = max(sum(measured.tokens.total for measured in ranked), 1)
    return [
        {
            "name": measured.server.name,
            "tools": len(measured.tools),
            "tokens": measured.tokens.total,
            "share": percent(measured.tokens.total / total),
        }
        for measured in ranked
    ]


def _findings(audit: Audit) -> list[Json]:
    return [
        vars(finding)
        | {"tools": first_few([one_line(name, 60) for name in finding.tools], _TOOLS_OF_A_FINDING)}
        for finding in audit.findings
    ]


def _tools(audit: Audit) -> list[Json]:
    tools = audit.heaviest_tools()
    return [
        {
            "server": measured.tool.server,
            "name": measured.tool.name,
            "tokens": measured.tokens,
            "shape": measured.shape,
            "parts": wording.tool_parts(measured, own),
        }
        for measured, own in zip(tools, audit.parameters(tools), strict=True)
    ]


def _recommendations(audit: Audit) -> Iterator[Part]:
    if advice := wording.recommendations(audit):
        yield Heading("Recommendations, and the commands that test them")
    for lines, command in advice:
        if re.search(r"[/\\]", audit.sources):
            command = command.removesuffix(audit.sources) + "SOURCE"
        yield from map(Text, lines)
        yield Command(_without_folders(command))


def _caveats(audit: Audit) -> list[Part]:
    lines = [*audit.review.notes, *wording.caveats(audit)]
    return [Text(_without_folders(line), "dim") for line in lines]


def _without_folders(text: str) -> str:
    """Cut each path in a message down to its last name."""
    return _FOLDERS.sub("", text)
