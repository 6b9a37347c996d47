from .client_filters import NativeFilter as NativeFilter, native_filter as native_filter
from .estimate import PlanEstimator as PlanEstimator, PlanMetrics as PlanMetrics
from .granularity import (
    GRANULARITIES as GRANULARITIES,
    policy_at_granularity as policy_at_granularity,
)
from .planner import (
    Plan as Plan,
    PlanOptions as PlanOptions,
    make_plan as make_plan,
    plan_policy as plan_policy,
)
from .policy_files import (
    PlanFiles as PlanFiles,
    edits_at as edits_at,
    estimator_for as estimator_for,
    plan_files as plan_files,
)
from .user_edits import (
    RECORD_HEADING as RECORD_HEADING,
    ListEntry as ListEntry,
    UserEdits as UserEdits,
    as_list as as_list,
    entries_of as entries_of,
    read_edits as read_edits,
)
