from .findings import (
    SEVERITIES as SEVERITIES,
    Finding as Finding,
    Place as Place,
    Recommendation as Recommendation,
    Review as Review,
    Severity as Severity,
)
from .measurement import ServerMeasure as ServerMeasure, ToolMeasure as ToolMeasure
from .rules import summary_of as summary_of
from .run import Audit as Audit, audit as audit
from .unused import Unused as Unused, find_unused as find_unused
