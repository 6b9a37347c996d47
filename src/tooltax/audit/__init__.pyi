from .baseline import Baseline as Baseline
from .engine import review as review
from .findings import SEVERITIES as SEVERITIES, Finding as Finding, Place as Place, Review as Review
from .inputs import AuditInput as AuditInput
from .measurement import (
    Measurement as Measurement,
    ServerMeasure as ServerMeasure,
    ToolMeasure as ToolMeasure,
    measure as measure,
)
from .result import Audit as Audit
from .rules import summary_of as summary_of
from .targets import parse_targets as parse_targets
from .unused import Unused as Unused, find_unused as find_unused
