"""One MCP server in front of many. Importing this loads the MCP SDK."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
