from .confusion import (
    Confusion as Confusion,
    Pick as Pick,
    confusions as confusions,
    never_win as never_win,
)
from .intervals import Estimate as Estimate, bootstrap as bootstrap, wilson as wilson
from .labels import LabelledQuery as LabelledQuery, read_queries as read_queries
from .paired import (
    paired_difference as paired_difference,
    paired_share_difference as paired_share_difference,
)
from .recall import (
    RANK_DEPTH as RANK_DEPTH,
    Outcome as Outcome,
    Recall as Recall,
    score_recall as score_recall,
)
