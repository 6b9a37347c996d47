"""Putting tooltax into a client's config, and taking it out again.

installation = prepare_install(InstallRequest("cursor"))  # starts servers, writes nothing
installation.commit()
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
