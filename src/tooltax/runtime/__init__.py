"""Finding and calling tools: the `Toolbox`, and the backends that can stand behind it.

`Pool` runs MCP servers, `Functions` the user's own functions, and `DryRunBackend` keeps writes from
either. A plain `Backend(catalog)` can be listed and searched. Warnings go to the `tooltax` logger.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
