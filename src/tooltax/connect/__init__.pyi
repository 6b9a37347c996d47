from .connection import Connection as Connection, connect as connect
from .failures import (
    ConnectError as ConnectError,
    ConnectionLost as ConnectionLost,
    RpcError as RpcError,
    UnreadableReply as UnreadableReply,
)
from .hooks import LOG_LEVELS as LOG_LEVELS, Hooks as Hooks, OnProgress as OnProgress
from .limits import DEFAULT_TIMEOUT as DEFAULT_TIMEOUT, TOO_LARGE as TOO_LARGE, Tally as Tally
from .lines import (
    EDGE as EDGE,
    from_line as from_line,
    id_at_an_edge as id_at_an_edge,
    to_line as to_line,
)
from .listing import list_servers as list_servers
from .loops import new_loop as new_loop
from .registration import Registration as Registration
from .secrets import redactor_for as redactor_for
from .signin import (
    SECRET_VARIABLE as SECRET_VARIABLE,
    choose_remote as choose_remote,
    login as login,
    logout as logout,
)
from .tokens import logins_folder as logins_folder
