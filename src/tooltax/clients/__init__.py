"""Each client's config files, dialect and limits, and what it loads into a request.

setup = find_setup(CLIENTS["cursor"], Machine.current())    # as installed here
setup = ClientSetup(CLIENTS["cursor"])                      # default settings, any catalog
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
