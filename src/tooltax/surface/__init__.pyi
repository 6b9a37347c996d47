from .calls import NativeCall as NativeCall, Refusal as Refusal, Search as Search
from .meta_tools import (
    CALL_READ_TOOL as CALL_READ_TOOL,
    CALL_WRITE_TOOL as CALL_WRITE_TOOL,
    FIND_TOOLS as FIND_TOOLS,
    META_TOOLS as META_TOOLS,
)
from .offers import ACTION as ACTION
from .presenting import Target as Target, present as present
from .routing import REQUIRES_USER as REQUIRES_USER, needing_consent as needing_consent
from .signatures import (
    listed_line as listed_line,
    one_line_suffices as one_line_suffices,
    signature as signature,
)
from .surface import Surface as Surface
from .trimming import (
    unreachable_definitions as unreachable_definitions,
    without_unreachable_definitions as without_unreachable_definitions,
)
from .view import ServerView as ServerView, app_only as app_only
