from .mergeable import Family as Family, families as families
from .shape import (
    HANDFUL as HANDFUL,
    ServerShape as ServerShape,
    ToolShape as ToolShape,
    is_loose as is_loose,
    server_shape as server_shape,
    tool_shape as tool_shape,
)
from .verbs import (
    Effect as Effect,
    effect_of as effect_of,
    guess_effect as guess_effect,
    is_plain_verb as is_plain_verb,
    main_verb as main_verb,
    may_write as may_write,
    surely_deletes as surely_deletes,
    surely_writes as surely_writes,
)
