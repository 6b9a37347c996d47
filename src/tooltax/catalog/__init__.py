"""Tools exactly as their servers sent them. Nothing here does I/O."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
