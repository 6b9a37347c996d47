"""A relay that stands in for one server, under its name, and changes only what it is told to."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
