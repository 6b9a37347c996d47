"""OpenTelemetry's spans, from OTLP's JSON or from the Python SDK's console exporter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tooltax._util.reading import dig
from tooltax.schema import Json, list_at
from tooltax.sessions.traces.documents import seconds


@dataclass(frozen=True)
class TraceSpan:
    trace: str
    id: str
    parent: str
    time: float | None
    attributes: Json
    has_failed: bool


def read_spans(record: Json) -> list[TraceSpan] | None:
    """Return the spans in one exported record, or None if it is of no known kind."""
    if "resourceSpans" in record or "resource_spans" in record:
        scopes = _inside([record], "resourceSpans", "resource_spans")
        return list(map(_span, _inside(_inside(scopes, "scopeSpans", "scope_spans"), "spans")))
    if isinstance(record.get("attributes"), dict | list):
        return [_span(record)]
    return [] if record.keys() & {"resourceMetrics", "resourceLogs", "resource_metrics"} else None


def whole_number(value: Any) -> int | None:
    """Read a count. OTLP's JSON writes one as a string."""
    if isinstance(value, str) and value.isdecimal() and len(value) <= 20:
        value = int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**63 else None


def _inside(holders: Iterator[Json] | list[Json], *keys: str) -> Iterator[Json]:
    for holder in holders:
        for key in keys:
            yield from (entry for entry in list_at(holder, key) if isinstance(entry, dict))


def _span(span: Json) -> TraceSpan:
    def first(*paths: str) -> Any:
        return next(filter(None, (dig(span, path.split(".")) for path in paths)), "")

    attributes = span.get("attributes")
    nanoseconds = whole_number(first("startTimeUnixNano", "start_time_unix_nano"))
    return TraceSpan(
        str(first("traceId", "trace_id", "context.trace_id")),
        str(first("spanId", "span_id", "context.span_id")),
        str(first("parentSpanId", "parent_span_id", "parent_id")),
        seconds(nanoseconds / 1e9 if nanoseconds else span.get("start_time")),
        attributes if isinstance(attributes, dict) else _pairs(span, "attributes"),
        first("status.code", "status.status_code") in (2, "STATUS_CODE_ERROR", "ERROR"),
    )


def _pairs(holder: Json, key: str) -> Json:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in _inside([holder], key)}


def _value(typed: Any) -> Any:
    """Unwrap OTLP's `AnyValue`, such as `{"stringValue": "chat"}`."""
    if not isinstance(typed, dict) or not typed:
        return None
    kind, value = next(iter(typed.items()))
    if not isinstance(value, dict):
        return value
    if kind.startswith("array"):
        return list(map(_value, list_at(value, "values")))
    return _pairs(value, "values")
