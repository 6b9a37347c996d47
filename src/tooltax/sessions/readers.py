"""The formats of request logs that sessions are read from."""

import re

from tooltax.sessions.model import Reader
from tooltax.sessions.traces import bodies, har, otel

_HAR = re.compile(rb'\s*\{\s*"log"\s*:\s*\{')
_OTLP = re.compile(rb'^[\[\s]{0,9}\{\s*"resource_?[sS]pans"\s*:', re.MULTILINE)
_SPAN_ID = re.compile(rb'"span_?[iI]d"\s*:')
# The history may begin beyond the head, after a long system prompt or many tools.
_HISTORY = re.compile(rb'"(messages|contents)"\s*:\s*\[|"input"\s*:\s*["\[]')
_MODEL = re.compile(rb'"model"\s*:\s*"')
_PREFIX = re.compile(rb'"(tools|system|instructions)"\s*:')


def _has_spans(head: bytes) -> bool:
    return bool(_OTLP.search(head) or (b'"attributes"' in head and _SPAN_ID.search(head)))


def _has_bodies(head: bytes) -> bool:
    return bool(_HISTORY.search(head) or (_MODEL.search(head) and _PREFIX.search(head)))


READERS: tuple[Reader, ...] = (
    Reader(lambda head: bool(_HAR.match(head)), har.read),
    Reader(_has_spans, otel.read),
    Reader(_has_bodies, bodies.read),
)
"""A file belongs to the first that recognizes it."""
