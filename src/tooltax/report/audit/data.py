"""An audit for programs and spreadsheets. Fields may be added, and never change their meaning."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from tooltax.audit import Audit, ServerMeasure, ToolMeasure, client_spending, verdict_on
from tooltax.catalog import Json
from tooltax.cost import TaskCost, ToolTokens
from tooltax.report.formats import to_csv
from tooltax.report.unused import unused_data

if TYPE_CHECKING:
    from tooltax.exposure import ClientLoad, Served

_CSV_COLUMNS = (
    *("server", "status", "tool", "tokens", "name_tokens", "description_tokens", "schema_tokens"),
    *("params", "operations", "loose", "error"),
)


def audit_data(audit: Audit) -> Json:
    meter = audit.meter
    assumed = {"cold_starts": meter.task.cold_starts, "deferral": asdict(audit.deferral)}
    served = {"served": _served(audit.served, meter.task.calls)} if audit.served else {}
    return {
        "model": meter.model.id,
        "method": meter.method,
        "estimated": meter.is_estimate,
        "partial": audit.partial,
        "tools": len(audit.request),
        "tokens": audit.tokens,
        **(_deferred_by_request(audit) if audit.request.deferred else {}),
        "hidden_prompt_tokens": meter.overhead if audit.tokens else 0,
        "context_window": meter.context_window,
        "context_share": audit.context_share,
        **served,
        **({"usage": unused_data(audit.unused)} if audit.unused else {}),
        "servers": [_server(audit, server) for server in audit.servers],
        "clients": [_client(client, meter.task.calls) for client in audit.clients],
        "cost": _cost(audit.cost, meter.task.calls) | assumed,
        "findings": [finding.as_json() for finding in audit.findings],
        "recommendations": [asdict(advice) for advice in audit.recommendations],
        "notes": [*audit.reading.notices, *audit.review.notes],
    }


def _deferred_by_request(audit: Audit) -> Json:
    return {
        "deferred_tools": len(audit.request.deferred),
        "up_front_tokens": audit.deferral.upfront,
    }


def audit_csv(audit: Audit) -> str:
    """Write a row for each tool, and one for each server that has none."""
    rows = []
    for measured in audit.servers:
        server = {"server": measured.server.name, "status": measured.server.status}
        tools = [{"tool": tool.tool.name, **_tool(tool)} for tool in measured.tools]
        rows += [server | tool for tool in tools or [{"error": measured.server.error}]]
    return to_csv(_CSV_COLUMNS, ([row.get(column) for column in _CSV_COLUMNS] for row in rows))


def _server(audit: Audit, measured: ServerMeasure) -> Json:
    server, shape = measured.server, measured.shape
    return {
        "name": server.name,
        "status": server.status,
        "error": server.error,
        "notices": list(server.notices),
        "tools": len(measured.tools),
        **_tokens(measured.tokens),
        "instruction_tokens": measured.instruction_tokens,
        "characters": measured.characters,
        "description_characters": measured.description_characters,
        "list_ms": server.list_ms,
        "shape": {
            "kind": shape.kind,
            "params": shape.params,
            "operations": shape.operations,
            "loose": shape.loose,
        },
        "per_tool": [
            {"name": tool.tool.name, **_tool(tool), "parameters": [part._asdict() for part in own]}
            for tool, own in zip(measured.tools, audit.parameters(measured.tools), strict=True)
        ],
    }


def _tool(tool: ToolMeasure) -> Json:
    return _tokens(tool.tokens) | vars(tool.shape)


def _tokens(tokens: ToolTokens) -> Json:
    return {
        "tokens": tokens.total,
        "name_tokens": tokens.name,
        "description_tokens": tokens.description,
        "schema_tokens": tokens.schema,
    }


def _client(client: ClientLoad, calls: int) -> Json:
    verdict, spending = verdict_on(client), client_spending(client)
    return {
        "name": client.setup.profile.id,
        "model": client.meter.model.id,
        "verdict": verdict.sentence,
        "command": verdict.command,
        "defers": client.exposure.defers,
        "up_front_tokens": client.up_front_tokens,
        "loaded_tokens": client.loaded_tokens,
        "full_tokens": client.full_tokens,
        "prefix_tokens": client.prefix_tokens,
        "instruction_tokens": client.instruction_tokens,
        "tools": len(client.catalog),
        "servers": [server.name for server in client.catalog.servers],
        "reason": client.exposure.reason,
        "notes": list(client.exposure.notes),
        "cost": _cost(client.cost, calls),
        "loaded_cost": {"calls": calls, "cached": spending.cached, "uncached": spending.uncached},
    }


def _served(served: Served, calls: int) -> Json:
    surface = served.surface
    return {
        "tokens": served.tokens,
        "tools": len(surface.tools),
        "mode": surface.policy.mode,
        "access": surface.policy.access,
        "instruction_tokens": served.instruction_tokens,
        "saved_by_deferral": served.saved_by_deferral,
        "saved_by_removal": served.saved_by_removal,
        "removed": [tool.key for tool in served.removed],
        "unconfirmed_destructive": [tool.key for tool in surface.unconfirmed_destructive],
        "cost": _cost(served.cost, calls),
        "notices": surface.notices,
    }


def _cost(cost: TaskCost | None, calls: int) -> Json:
    # Without a known price the amounts are null, never zero.
    amounts = ("uncached", "cached", "deferred", "deferred_cached")
    return {"calls": calls} | {amount: getattr(cost, amount, None) for amount in amounts}
