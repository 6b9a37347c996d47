"""The policy, the access decision, and what the model sees. Only `Policy.load` does I/O."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
