from .compaction import compact as compact
from .estimate import estimate_tokens as estimate_tokens
from .reading import READ_RESULT as READ_RESULT, read_result as read_result
from .setting import ResultsSetting as ResultsSetting, parse_setting as parse_setting
from .shaping import (
    UNKNOWN_CLIENT as UNKNOWN_CLIENT,
    Display as Display,
    Shaped as Shaped,
    shape_result as shape_result,
)
