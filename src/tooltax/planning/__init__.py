"""Plans a policy from a catalog and its usage. `make_plan` does it in one call."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
