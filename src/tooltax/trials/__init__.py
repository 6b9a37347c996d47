"""Runs against a real model: `sweep` asks how many tools it can handle, `compare` whether a cut
helped. Both use one agent loop, over `tooltax.hosts`.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
