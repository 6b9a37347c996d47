from .flatten import (
    SCALARS as SCALARS,
    edit_parameters as edit_parameters,
    flat as flat,
    flat_parameters as flat_parameters,
    flattened as flattened,
    narrowed as narrowed,
    required_parameters as required_parameters,
)
from .normalize import (
    TYPES as TYPES,
    UNFOLDED as UNFOLDED,
    Form as Form,
    Normalizer as Normalizer,
    Parts as Parts,
    TooIntricate as TooIntricate,
    identity as identity,
    is_limit as is_limit,
    unchanged as unchanged,
)
from .reading import (
    choices as choices,
    declarations as declarations,
    effective as effective,
    own_choices as own_choices,
    parameters as parameters,
    union_branches as union_branches,
)
from .refs import (
    RefResolver as RefResolver,
    Trail as Trail,
    follow as follow,
    inlined as inlined,
    ref_path as ref_path,
)
from .traversal import (
    COMBINATORS as COMBINATORS,
    DEFINITION_KEYWORDS as DEFINITION_KEYWORDS,
    SAFE_INTEGER as SAFE_INTEGER,
    Json as Json,
    Path as Path,
    dict_at as dict_at,
    list_at as list_at,
    pointer as pointer,
    properties as properties,
    required as required,
    rewrite as rewrite,
    subschemas as subschemas,
    walk as walk,
)
from .validation import ArgumentCheck as ArgumentCheck, coerce as coerce
