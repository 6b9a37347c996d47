from .call_counts import Tally as Tally, read_usage as read_usage
from .history import History as History
from .log import (
    LogReader as LogReader,
    UsageLog as UsageLog,
    prune_logs as prune_logs,
    used_tools as used_tools,
)
from .model import (
    Cause as Cause,
    Definition as Definition,
    Item as Item,
    Request as Request,
    Session as Session,
)
from .savings import Saving as Saving, read_savings as read_savings
from .traces.wire import (
    client_of as client_of,
    read_response as read_response,
    route_of as route_of,
)
