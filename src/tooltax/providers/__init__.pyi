from .api import Api as Api, Provider as Provider
from .checks import OPENAI as OPENAI, TOOL_LIMITS as TOOL_LIMITS
from .conformance import (
    Repaired as Repaired,
    Violation as Violation,
    repair as repair,
    violations as violations,
)
from .constraints import CONSTRAINTS as CONSTRAINTS, Constraint as Constraint, OptIn as OptIn
from .endpoint import Endpoint as Endpoint, resolve_endpoint as resolve_endpoint
from .models import (
    DEFAULT_MODEL as DEFAULT_MODEL,
    Layout as Layout,
    ModelProfile as ModelProfile,
    model_profile as model_profile,
)
from .names import fit_names as fit_names
from .strict import GEMINI_KEYWORDS as GEMINI_KEYWORDS
from .usage import Usage as Usage, read_usage as read_usage
from .wire import (
    FUNCTION_GROUPS as FUNCTION_GROUPS,
    SCHEMA_FIELDS as SCHEMA_FIELDS,
    from_wire as from_wire,
    is_hosted as is_hosted,
    to_wire as to_wire,
    wire_tools as wire_tools,
)
