"""Runs on a real model: how many tools can it handle, and did a change help?"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
