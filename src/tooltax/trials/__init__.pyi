from .compare.conditions import ComparePlan as ComparePlan
from .compare.decision import Decision as Decision
from .compare.run import run_comparison as run_comparison
from .compare.summary import (
    MEASURES as MEASURES,
    Cell as Cell,
    Comparison as Comparison,
    Contrast as Contrast,
)
from .drafting import DRAFTED_QUESTIONS as DRAFTED_QUESTIONS
from .experiment import (
    CostSummary as CostSummary,
    Observer as Observer,
    TrialSettings as TrialSettings,
)
from .runs import Run as Run
from .sweep.questions import SweepPlan as SweepPlan
from .sweep.run import run_sweep as run_sweep
from .sweep.summary import (
    CountResult as CountResult,
    Sweep as Sweep,
    pruned_policy as pruned_policy,
)
from .tasks import Kind as Kind
