"""Each provider's APIs, models and constraints, in a folder of its own. Nothing here does I/O."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
