"""Deferred tools for programs that call a provider's API themselves. See `Host`.

No provider's SDK is imported: requests are plain data, and responses are data or SDK objects.
Warnings, such as a drop in cache reads, go to the `tooltax` logger.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
