from .compaction import compact as compact
from .estimate import estimate_tokens as estimate_tokens
from .reading import read_result as read_result
from .setting import (
    CLIPPED_TO as CLIPPED_TO,
    READ_RESULT as READ_RESULT,
    UNKNOWN_CLIENT as UNKNOWN_CLIENT,
    Display as Display,
    ResultsSetting as ResultsSetting,
    parse_setting as parse_setting,
)
from .shaping import Shaped as Shaped, shape_result as shape_result
