"""Counts what a client loads of its servers, directly and through tooltax."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
