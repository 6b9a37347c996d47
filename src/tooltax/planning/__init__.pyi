from .edits import RECORD_HEADING as RECORD_HEADING, Edits as Edits, read_edits as read_edits
from .figures import Bench as Bench, Figures as Figures
from .granularity import GRANULARITIES as GRANULARITIES, recut_policy as recut_policy
from .lists import Entry as Entry, as_list as as_list, entries_of as entries_of
from .native import NativeFilter as NativeFilter, native_filter as native_filter
from .planner import Plan as Plan, Wishes as Wishes, make_plan as make_plan
from .workspace import (
    PlanFiles as PlanFiles,
    direct_part as direct_part,
    edits_at as edits_at,
    fronted_part as fronted_part,
    plan_files as plan_files,
    plan_over_gateway as plan_over_gateway,
    setup_to_plan as setup_to_plan,
)
