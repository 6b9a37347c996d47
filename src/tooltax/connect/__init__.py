"""One MCP connection: transports, protocol versions, login, listing and shutdown.

`list_servers` reads the tools of many servers, and `connect` keeps one open for calls. Names from
`connection`, `messages`, `oauth` and `sdk.provisional` load the MCP SDK: call `require_sdk` first.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
