from .api import (
    Api as Api,
    CountRequest as CountRequest,
    Provider as Provider,
    Usage as Usage,
    read_usage as read_usage,
)
from .constraints.checks import OPENAI as OPENAI, TOOL_LIMITS as TOOL_LIMITS
from .constraints.conformance import (
    Repaired as Repaired,
    Violation as Violation,
    repair as repair,
    violations as violations,
)
from .constraints.table import CONSTRAINTS as CONSTRAINTS, Constraint as Constraint, OptIn as OptIn
from .dialect import (
    PDF as PDF,
    Answer as Answer,
    ApiDialect as ApiDialect,
    Media as Media,
    ModelReply as ModelReply,
    Part as Part,
    ProviderSearch as ProviderSearch,
    text_of as text_of,
)
from .endpoint import Endpoint as Endpoint, resolve_endpoint as resolve_endpoint
from .gemini.spec import GEMINI_KEYWORDS as GEMINI_KEYWORDS
from .models import DEFAULT_MODEL as DEFAULT_MODEL, model_profile as model_profile
from .names import fit_names as fit_names
from .profile import Layout as Layout, ModelProfile as ModelProfile
from .prompt import (
    Message as Message,
    Prompt as Prompt,
    UnreadableRequest as UnreadableRequest,
    as_json as as_json,
    read_prompt as read_prompt,
)
from .wire import (
    FUNCTION_GROUPS as FUNCTION_GROUPS,
    SCHEMA_FIELDS as SCHEMA_FIELDS,
    from_wire as from_wire,
    to_wire as to_wire,
    wire_tools as wire_tools,
)
