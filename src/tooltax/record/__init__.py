"""Records the requests that a program makes to models, with no change to the program."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
