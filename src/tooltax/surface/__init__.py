"""What the model sees of a catalog under a policy, and what its calls mean. It does no I/O."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
