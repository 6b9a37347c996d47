from .call import Outcome as Outcome, ToolCall as ToolCall, text_result as text_result
from .canonical import digest as digest
from .registry import MAX_TOOLS as MAX_TOOLS, Catalog as Catalog, Server as Server
from .spec import (
    Command as Command,
    Remote as Remote,
    ServerSpec as ServerSpec,
    ToolFilter as ToolFilter,
)
from .tool import (
    KEY_SEPARATOR as KEY_SEPARATOR,
    SELECTOR_NAMES as SELECTOR_NAMES,
    Json as Json,
    Selector as Selector,
    Tool as Tool,
    definition_error as definition_error,
    selectors as selectors,
)
