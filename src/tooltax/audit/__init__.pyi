from .baseline import Baseline as Baseline
from .findings import SEVERITIES as SEVERITIES, Finding as Finding, Place as Place, Review as Review
from .measurement import (
    FEW_TOKENS as FEW_TOKENS,
    FEW_TOOLS as FEW_TOOLS,
    Measurement as Measurement,
    ServerMeasure as ServerMeasure,
    ToolMeasure as ToolMeasure,
    measure as measure,
)
from .result import Audit as Audit
from .rules import Context as Context, review as review
from .rules.registry import summary_of as summary_of
from .rules.targets import parse_targets as parse_targets
from .unused import Unused as Unused, find_unused as find_unused
