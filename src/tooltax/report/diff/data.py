"""A diff as JSON."""

from functools import partial

from tooltax.catalog import Json
from tooltax.diff import Change, Sizes
from tooltax.report.diff.report import DiffReport
from tooltax.report.formats import to_json


def diff_json(report: DiffReport) -> str:
    diff = report.diff
    servers = [
        {"name": server.name, "tools": server.tools._asdict(), **_figures(report, server.tokens)}
        for server in diff.servers
    ]
    head = {"model": diff.model, "method": diff.method, "tools": diff.tools._asdict()}
    changes = list(map(partial(_change_json, report), diff.changes))
    totals = {"tokens": diff.tokens._asdict(), "cost": _cost_json(report)}
    return to_json(head | totals | {"servers": servers, "changes": changes})


def _figures(report: DiffReport, tokens: Sizes) -> Json:
    money = report.diff.uncached(tokens)
    return {"tokens": tokens._asdict(), "uncached": money and {"old": money[0], "new": money[1]}}


def _cost_json(report: DiffReport) -> Json | None:
    if not report.diff.cost:
        return None
    old, new = report.diff.cost
    return {
        "calls": report.diff.calls,
        "uncached": {"old": old.uncached, "new": new.uncached},
        "cached": {"old": old.cached, "new": new.cached},
    }


def _change_json(report: DiffReport, change: Change) -> Json:
    return {
        "kind": change.kind,
        "server": change.server,
        "tool": change.tool,
        **({"new_name": change.new_name} if change.new_name else {}),
        "breaking": change.breaking,
        "detail": change.detail,
        **_figures(report, Sizes(change.old_tokens, change.new_tokens)),
        "differences": [
            {"breaking": each.breaking, "detail": str(each)} for each in change.differences
        ],
    }
