"""What real sessions cost, by part, tool and cache miss, and what would save most."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
