from .mergeable import ToolFamily as ToolFamily, families as families
from .shape import (
    FEW_TOKENS as FEW_TOKENS,
    FEW_TOOLS as FEW_TOOLS,
    HANDFUL as HANDFUL,
    ServerShape as ServerShape,
    ToolShape as ToolShape,
    is_loose as is_loose,
    server_shape as server_shape,
    tool_shape as tool_shape,
)
from .similar_tools import find_similar as find_similar, fingerprint as fingerprint
from .verbs import (
    Effect as Effect,
    effect_of as effect_of,
    guess_effect as guess_effect,
    is_plain_verb as is_plain_verb,
    may_write as may_write,
    surely_deletes as surely_deletes,
    surely_writes as surely_writes,
)
