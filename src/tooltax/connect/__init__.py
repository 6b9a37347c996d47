"""One MCP connection: transports, eras, login, listing and shutdown.

`list_servers` reads the tools of many servers; `connect` keeps one open for calls.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
