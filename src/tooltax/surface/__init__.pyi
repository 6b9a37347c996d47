from .authorization import (
    ELICIT as ELICIT,
    ROUND_FIELDS as ROUND_FIELDS,
    TOOL_CHANGED as TOOL_CHANGED,
    confirmation_question as confirmation_question,
    is_confirmed as is_confirmed,
    needing_consent as needing_consent,
    shows_forms as shows_forms,
    why_unconfirmed as why_unconfirmed,
)
from .brief import brief_definition as brief_definition, brief_definitions as brief_definitions
from .calls import (
    NEXT_BEST as NEXT_BEST,
    REQUIRES_USER as REQUIRES_USER,
    Invocation as Invocation,
    NativeCall as NativeCall,
    Refusal as Refusal,
    Reply as Reply,
    Request as Request,
    ResultRead as ResultRead,
    Search as Search,
    as_object as as_object,
    parse_arguments as parse_arguments,
)
from .definitions import Target as Target, present as present
from .exposed_tool import ACTION as ACTION, ExposedTool as ExposedTool
from .meta.base import (
    CALL_READ_TOOL as CALL_READ_TOOL,
    CALL_WRITE_TOOL as CALL_WRITE_TOOL,
    FIND_TOOLS as FIND_TOOLS,
)
from .meta.find_tools import search_definition as search_definition
from .meta.registry import META_TOOLS as META_TOOLS
from .prose import prose_of as prose_of
from .server_view import ServerView as ServerView, app_only as app_only, shows_pages as shows_pages
from .signatures import (
    listed_line as listed_line,
    one_line_suffices as one_line_suffices,
    signature as signature,
)
from .slimming import (
    dedent as dedent,
    has_null_default as has_null_default,
    idle_bounds as idle_bounds,
    slim as slim,
    unreachable_definitions as unreachable_definitions,
    without_dialect as without_dialect,
    without_repeated_titles as without_repeated_titles,
    without_unreachable_definitions as without_unreachable_definitions,
)
from .surface import Surface as Surface
from .whole_definition import (
    DESCRIBE_TOOL as DESCRIBE_TOOL,
    definition_text as definition_text,
    described as described,
    unchecked_result as unchecked_result,
    unchecked_text as unchecked_text,
    with_definition as with_definition,
    with_note as with_note,
    without_code as without_code,
)
