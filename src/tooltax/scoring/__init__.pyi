from .intervals import (
    Estimate as Estimate,
    paired_difference as paired_difference,
    paired_share_difference as paired_share_difference,
    wilson as wilson,
)
from .labels import LabelledQuery as LabelledQuery, read_queries as read_queries
from .recall import (
    RANK_DEPTH as RANK_DEPTH,
    Confusion as Confusion,
    Pick as Pick,
    RankedQuery as RankedQuery,
    Recall as Recall,
    confusions as confusions,
    measure_recall as measure_recall,
    never_win as never_win,
    score_recall as score_recall,
)
