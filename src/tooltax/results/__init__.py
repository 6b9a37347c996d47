"""Making tool results smaller: compacting, clipping, and reading back what was clipped."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
