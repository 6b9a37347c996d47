from .findings import (
    SEVERITIES as SEVERITIES,
    Finding as Finding,
    Place as Place,
    Recommendation as Recommendation,
    Review as Review,
    Severity as Severity,
)
from .measurement import ServerMeasure as ServerMeasure, ToolMeasure as ToolMeasure
from .parameters import ParameterTokens as ParameterTokens
from .rules import summary_of as summary_of
from .run import Audit as Audit, audit as audit
from .spending import (
    Spending as Spending,
    client_spending as client_spending,
    spendings as spendings,
)
from .unused import Unused as Unused
from .verdicts import Verdict as Verdict, verdict_on as verdict_on
