from .changes import Change as Change, Difference as Difference
from .comparing import Diff as Diff, GrowthLimit as GrowthLimit, Sizes as Sizes, compare as compare
from .losses import Loss as Loss
from .recall import RecallChange as RecallChange
from .run import (
    IncompleteListing as IncompleteListing,
    Snapshot as Snapshot,
    diff as diff,
    snapshot as snapshot,
)
from .snapshots import keep_apart as keep_apart
