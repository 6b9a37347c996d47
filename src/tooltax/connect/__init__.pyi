from .bridge import bridge_to as bridge_to
from .client import connect as connect, list_servers as list_servers, new_loop as new_loop
from .connection import Connection as Connection
from .errors import (
    ConnectError as ConnectError,
    ConnectionLost as ConnectionLost,
    RpcError as RpcError,
    UnreadableReply as UnreadableReply,
)
from .framing import (
    Line as Line,
    LineFramer as LineFramer,
    edges as edges,
    message_id as message_id,
)
from .limits import (
    DEFAULT_TIMEOUT as DEFAULT_TIMEOUT,
    MAX_MESSAGE_BYTES as MAX_MESSAGE_BYTES,
    MAX_PAGES as MAX_PAGES,
    TOO_LARGE as TOO_LARGE,
)
from .messages import from_line as from_line, to_line as to_line
from .oauth import (
    SECRET_VARIABLE as SECRET_VARIABLE,
    Registration as Registration,
    choose_remote as choose_remote,
    lacks_login as lacks_login,
    login as login,
    logout as logout,
)
from .orphans import end_families as end_families
from .sdk import require_sdk as require_sdk
from .sdk.provisional import (
    CallNext as CallNext,
    Context as Context,
    HandlerResult as HandlerResult,
    serve_streams as serve_streams,
    set_middleware as set_middleware,
)
from .secrets import (
    logins_folder as logins_folder,
    mask_keys as mask_keys,
    redactor_for as redactor_for,
)
from .standard_streams import (
    StandardStreams as StandardStreams,
    claim_standard_streams as claim_standard_streams,
)
from .transport import LOG_LEVELS as LOG_LEVELS, Hooks as Hooks, OnProgress as OnProgress
