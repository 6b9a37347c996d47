"""Reads each client's config files, and says what the client loads into a request.

    setup = find_setup(CLIENTS["cursor"], Machine.current())    # As it is installed here.
    setup = ClientSetup(CLIENTS["cursor"])                      # With default settings.

All that is known of one client is in its module under `known`. The other modules name no client.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
