from .changes import Change as Change, Difference as Difference
from .comparing import Diff as Diff, Sizes as Sizes, compare as compare
from .gates import GrowthLimit as GrowthLimit, failed_gates as failed_gates, unseen as unseen
from .revision import catalog_at as catalog_at
from .snapshot import (
    keep_apart as keep_apart,
    read_snapshot as read_snapshot,
    snapshot_of as snapshot_of,
)
