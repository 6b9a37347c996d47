"""One MCP connection: transports, eras, login, listing and shutdown.

`list_servers` reads the tools of many servers; `connect` keeps one open for calls.
"""

from typing import TYPE_CHECKING

from tooltax.connect.failures import ConnectError, ConnectionLost, RpcError
from tooltax.connect.hooks import Hooks
from tooltax.connect.secrets import redactor_for
from tooltax.files.lazy import lazy_exports

if TYPE_CHECKING:
    from tooltax.connect.connection import Connection, connect
    from tooltax.connect.listing import list_servers
    from tooltax.connect.registration import Registration
    from tooltax.connect.signin import choose_remote, login, logout

__all__ = [
    "ConnectError",
    "Connection",
    "ConnectionLost",
    "Hooks",
    "Registration",
    "RpcError",
    "choose_remote",
    "connect",
    "list_servers",
    "login",
    "logout",
    "redactor_for",
]

# These need the SDK, which takes half a second to load.
_LOADED_ON_USE = {
    "Connection": "connection",
    "connect": "connection",
    "list_servers": "listing",
    "Registration": "registration",
    "choose_remote": "signin",
    "login": "signin",
    "logout": "signin",
}
__getattr__ = lazy_exports(__name__, _LOADED_ON_USE)
