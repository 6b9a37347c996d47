from .client_filters import NativeFilter as NativeFilter, idle_filter as idle_filter
from .estimate import PlanEstimator as PlanEstimator, PlanMetrics as PlanMetrics
from .forecast import OWN_PROMPT as OWN_PROMPT
from .granularity import policy_at_granularity as policy_at_granularity
from .planner import Plan as Plan, PlanOptions as PlanOptions, make_plan as make_plan
from .policy_files import PlanFiles as PlanFiles, PlanRequest as PlanRequest, run_plan as run_plan
