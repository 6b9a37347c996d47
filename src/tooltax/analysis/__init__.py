"""What tools' names and schemas say about their effects, shapes and families."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
