from .call_counts import (
    CallCounts as CallCounts,
    read_usage as read_usage,
)
from .files import HISTORY_CLIENTS as HISTORY_CLIENTS
from .loading import Histories as Histories, History as History
from .log import (
    LogReader as LogReader,
    UsageLog as UsageLog,
    prune_logs as prune_logs,
    used_tools as used_tools,
)
from .model import (
    FAST as FAST,
    Cause as Cause,
    ContextItem as ContextItem,
    Definition as Definition,
    Request as Request,
    Session as Session,
)
from .savings import Saving as Saving, read_savings as read_savings
from .traces.wire import (
    client_of as client_of,
    read_response as read_response,
    route_of as route_of,
)
