"""An audit for programs and spreadsheets. Fields may be added, and never change their meaning."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from tooltax.audit import Audit, Measurement, ServerMeasure, ToolMeasure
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
    figures, meter = audit.figures, audit.figures.meter
    assumed = {"cold_starts": meter.task.cold_starts, "deferral": asdict(figures.deferral)}
    served = {"served": _served(figures.served, meter.task.calls)} if figures.served else {}
    return {
        "model": meter.model.id,
        "method": meter.method,
        "estimated": meter.is_estimate,
        "partial": figures.partial,
        "tools": len(figures.request),
        "tokens": figures.tokens,
        **(_deferred_by_request(figures) if figures.request.deferred else {}),
        "hidden_prompt_tokens": meter.overhead if figures.tokens else 0,
        "context_window": meter.context_window,
        "context_share": figures.context_share,
        **served,
        **({"usage": unused_data(audit.unused)} if audit.unused else {}),
        "servers": [server_data(server) for server in figures.servers],
        "clients": [_client(client, meter.task.calls) for client in figures.clients],
        "cost": _cost(figures.cost, meter.task.calls) | assumed,
        "findings": [finding.as_json() for finding in audit.review.findings],
        "recommendations": [asdict(each) for each in audit.review.recommendations],
        "notes": [*figures.reading.notices, *audit.review.notes],
    }


def _deferred_by_request(figures: Measurement) -> Json:
    return {
        "deferred_tools": len(figures.request.deferred),
        "up_front_tokens": figures.deferral.upfront,
    }


def audit_csv(audit: Audit) -> str:
    """A row for each tool, and one for each server that has none."""
    rows = []
    for each in audit.figures.servers:
        server = {"server": each.server.name, "status": each.server.status}
        tools = [{"tool": tool.tool.name, **_tool(tool)} for tool in each.tools]
        rows += [server | tool for tool in tools or [{"error": each.server.error}]]
    return to_csv(_CSV_COLUMNS, ([row.get(column) for column in _CSV_COLUMNS] for row in rows))


def server_data(each: ServerMeasure) -> Json:
    server, shape = each.server, each.shape
    return {
        "name": server.name,
        "status": server.status,
        "error": server.error,
        "notices": list(server.notices),
        "tools": len(each.tools),
        **_tokens(each.tokens),
        "instruction_tokens": each.instruction_tokens,
        "characters": each.characters,
        "description_characters": each.description_characters,
        "list_ms": server.list_ms,
        "shape": {
            "kind": shape.kind,
            "params": shape.params,
            "operations": shape.operations,
            "loose": shape.loose,
        },
        "per_tool": [{"name": tool.tool.name, **_tool(tool)} for tool in each.tools],
    }


def _tool(each: ToolMeasure) -> Json:
    return _tokens(each.tokens) | vars(each.shape)


def _tokens(tokens: ToolTokens) -> Json:
    return {
        "tokens": tokens.total,
        "name_tokens": tokens.name,
        "description_tokens": tokens.description,
        "schema_tokens": tokens.schema,
    }


def _client(client: ClientLoad, calls: int) -> Json:
    return {
        "name": client.setup.profile.id,
        "model": client.meter.model.id,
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
    """Without a known price the amounts are null, never zero."""
    amounts = ("uncached", "cached", "deferred", "deferred_cached")
    return {"calls": calls} | {amount: getattr(cost, amount, None) for amount in amounts}
